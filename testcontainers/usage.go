package testcontainers

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sort"
	"strings"
	"sync"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"mqbench/backends"
	"mqbench/backends/meter"
)

// life is one start of a node. Its container's counters begin at zero.
type life struct {
	// root is the container's file system as this machine sees it, or empty if it cannot.
	root string
	// latest holds the highest counters read.
	latest backends.Usage
}

// tally adds up what one node uses, over all its starts.
type tally struct {
	mu        sync.Mutex
	lives     []*life
	starting  bool
	dataBytes int64
	sizer     sizer
}

// end stops the readings before a start, so that none is booked to the wrong life.
func (t *tally) end() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.starting = true
}

func (t *tally) begin(root string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lives, t.starting = append(t.lives, &life{root: root}), false
}

func (t *tally) current() *life {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.lives[len(t.lives)-1]
}

// add books a reading and returns the node's totals. A stopped node reads as zero, and keeps its data.
func (t *tally) add(l *life, now backends.Usage) backends.Usage {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.starting && l == t.lives[len(t.lives)-1] {
		l.latest.CPU, l.latest.WrittenBytes = max(l.latest.CPU, now.CPU), max(l.latest.WrittenBytes, now.WrittenBytes)
	}
	if now.DataBytes > 0 {
		t.dataBytes = now.DataBytes
	}
	total := backends.Usage{MemoryBytes: now.MemoryBytes, DataBytes: t.dataBytes}
	for _, l := range t.lives {
		total.CPU += l.latest.CPU
		total.WrittenBytes += l.latest.WrittenBytes
	}
	return total
}

func (c *cluster) Usage(ctx context.Context) (backends.Usage, error) {
	// Engines before version 25 take up to a second to answer.
	var readers errgroup.Group
	totals := make([]backends.Usage, len(c.nodes))
	for i, n := range c.nodes {
		readers.Go(func() error {
			l := n.tally.current()
			now, err := c.read(ctx, n, l.root)
			totals[i] = n.tally.add(l, now)
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return backends.Usage{}, err
	}
	var sum backends.Usage
	if c.nodes[0].tally.current().root != "" {
		sum.MachineWrittenBytes = meter.MachineWritten()
	} else {
		sum.WritesUncounted = c.engine.info.CgroupVersion != "2"
	}
	for _, total := range totals {
		sum.CPU += total.CPU
		sum.MemoryBytes += total.MemoryBytes
		sum.WrittenBytes += total.WrittenBytes
		sum.DataBytes += total.DataBytes
	}
	return sum, nil
}

// read prefers the container's own /proc, which gives the same figures as the local launcher.
func (c *cluster) read(ctx context.Context, n *node, root string) (usage backends.Usage, err error) {
	if root == "" {
		usage, err = c.engine.stats(ctx, n.id)
		usage.DataBytes = n.tally.sizer.size(ctx, c.engine, n.id)
		return usage, err
	}
	if !belongsTo(root, n.id) {
		return usage, nil
	}
	if proc, err := procfs.NewFS(filepath.Join(root, "proc")); err == nil {
		procs, _ := proc.AllProcs()
		sort.Sort(procs)
		usage = meter.Processes(procs)
	}
	// A walk through the container would keep a folder's file system alive past its unmount.
	if n.hostData != "" {
		usage.DataBytes = meter.FolderBytes(n.hostData)
	} else {
		usage.DataBytes = meter.FolderBytes(filepath.Join(root, volumeDir, dataDir))
	}
	return usage, nil
}

// visibleRoot is the path to a container's file system, if it runs on this machine and this user
// may look inside.
func visibleRoot(id string, pid int) string {
	root := fmt.Sprintf("/proc/%d/root", pid)
	if _, err := os.ReadFile(filepath.Join(root, "proc/1/io")); err != nil || !belongsTo(root, id) {
		return ""
	}
	return root
}

// belongsTo guards against a process ID from another machine, or one that was used again.
func belongsTo(root, id string) bool {
	groups, _ := os.ReadFile(filepath.Join(filepath.Dir(root), "cgroup"))
	return strings.Contains(string(groups), id)
}
