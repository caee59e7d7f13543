package runner

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/disk"

	"mqbench/internal/pace"
	"mqbench/results"
)

// diskReserve is the free space at which a run stops. A fast broker writes it in about a second.
const diskReserve = 1 << 30

// checkDisk refuses a disk that is nearly full or, if it is to hold a broker's data, no real disk.
func (h *Host) checkDisk(holdsData bool) error {
	if kind := fileSystem(h.space.Dir); holdsData && (kind == "tmpfs" || kind == "ramfs") {
		return fmt.Errorf("%s is in memory (%s), where a sync costs nothing: set MQBENCH_CACHE to a folder on a disk",
			filepath.Dir(h.space.Dir), kind)
	}
	return checkSpace(h.space.Dir)
}

func checkSpace(dir string) error {
	if usage, err := disk.Usage(dir); err == nil && usage.Free < diskReserve {
		return fmt.Errorf("the disk that holds %s is nearly full (%s free): free some space; MQBENCH_CACHE moves local brokers to another disk",
			dir, results.FormatBytes(float64(usage.Free)))
	}
	return nil
}

// guardDisk returns a context that fails before the broker fills the disk.
func guardDisk(ctx context.Context, dirs ...string) (context.Context, func()) {
	ctx, fail := context.WithCancelCause(ctx)
	go func() {
		for pace.Sleep(ctx, 200*time.Millisecond) == nil {
			for _, dir := range dirs {
				if err := checkSpace(dir); err != nil {
					fail(err)
				}
			}
		}
	}()
	return ctx, func() { fail(nil) }
}

// fileSystem returns the type of the file system that holds a folder, or nothing.
func fileSystem(dir string) string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	mounts, _ := disk.Partitions(true)
	var best disk.PartitionStat
	for _, mount := range mounts {
		prefix := strings.TrimSuffix(mount.Mountpoint, string(filepath.Separator)) + string(filepath.Separator)
		if strings.HasPrefix(dir+string(filepath.Separator), prefix) && len(mount.Mountpoint) >= len(best.Mountpoint) {
			best = mount
		}
	}
	return best.Fstype
}
