package testcontainers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"mqbench/backends"
)

// sizeEvery spaces out the measuring of a distant node's data, which starts a process beside the broker.
const sizeEvery = 5 * time.Second

// stats asks the engine for a container's counters.
func (e *Engine) stats(ctx context.Context, id string) (backends.Usage, error) {
	answer, err := e.api.ContainerStats(ctx, id, client.ContainerStatsOptions{})
	if err != nil {
		return backends.Usage{}, err
	}
	defer answer.Body.Close()
	return decodeStats(answer.Body)
}

func decodeStats(body io.Reader) (backends.Usage, error) {
	var stats container.StatsResponse
	// A container that stops during the request gives no answer.
	if err := json.NewDecoder(body).Decode(&stats); err != nil && !errors.Is(err, io.EOF) {
		return backends.Usage{}, fmt.Errorf("reading the container's usage: %w", err)
	}
	// Memory leaves out the page cache. The first two names are cgroup v1's, the others v2's.
	memory := stats.MemoryStats.Stats
	usage := backends.Usage{
		CPU:         time.Duration(stats.CPUStats.CPUUsage.TotalUsage),
		MemoryBytes: int64(max(memory["total_rss"]+memory["total_shmem"], memory["anon"]+memory["shmem"])),
	}
	if len(memory) == 0 { // Podman gives only the sum.
		usage.MemoryBytes = int64(stats.MemoryStats.Usage)
	}
	// Stacked devices each count the same write. Cgroup v1, which says "Write", misses buffered
	// writes, and no figure is better than a low one.
	for _, device := range stats.BlkioStats.IoServiceBytesRecursive {
		if device.Op == "write" {
			usage.WrittenBytes = max(usage.WrittenBytes, int64(device.Value))
		}
	}
	return usage, nil
}

// sizer measures the data of a node that this machine cannot see into.
type sizer struct {
	mu   sync.Mutex
	last time.Time
}

// size is zero if it is too soon to measure again, the node is stopped or paused, or the image has no du.
func (s *sizer) size(ctx context.Context, e *Engine, id string) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.last) < sizeEvery {
		return 0
	}
	s.last = time.Now()
	ctx, cancel := context.WithTimeout(ctx, sizeEvery)
	defer cancel()
	du, err := e.api.ExecCreate(ctx, id, client.ExecCreateOptions{
		Cmd: []string{"du", "-sk", path.Join(volumeDir, dataDir)}, AttachStdout: true,
	})
	if err != nil {
		return 0
	}
	stream, err := e.api.ExecAttach(ctx, du.ID, client.ExecAttachOptions{})
	if err != nil {
		return 0
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, stream.Close)()
	var output strings.Builder
	_, _ = stdcopy.StdCopy(&output, io.Discard, stream.Reader)
	var kibibytes int64
	_, _ = fmt.Sscan(output.String(), &kibibytes)
	return kibibytes << 10
}
