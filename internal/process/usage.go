package process

import (
	"io/fs"
	"path/filepath"
	"sync"
	"time"

	"github.com/prometheus/procfs"

	"mqbench/backends"
)

// clockTick is the unit of CPU time in /proc on every architecture that Go supports.
const clockTick = 10 * time.Millisecond

// meter adds up what the nodes use, over all their starts. It needs /proc.
type meter struct {
	mu sync.Mutex
	// totals keeps the counters of each guardian's tree, dead ones too.
	totals map[*guardian]backends.Usage
}

func (m *meter) read(nodes []*node) (backends.Usage, error) {
	if _, err := procfs.Self(); err != nil {
		return backends.Usage{}, backends.Unsupported("this system does not show what a process uses")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.totals == nil {
		m.totals = map[*guardian]backends.Usage{}
	}
	var sum backends.Usage
	for _, n := range nodes {
		sum.DataBytes += folderBytes(n.site.Data)
		if g := n.running(); g != nil {
			now, before := treeUsage(g.pid), m.totals[g]
			m.totals[g] = backends.Usage{CPU: max(now.CPU, before.CPU), WrittenBytes: max(now.WrittenBytes, before.WrittenBytes)}
			sum.MemoryBytes += now.MemoryBytes
		}
	}
	for _, total := range m.totals {
		sum.CPU += total.CPU
		sum.WrittenBytes += total.WrittenBytes
	}
	return sum, nil
}

// treeUsage counts exited processes through their parents' counters, and shared memory once.
// Memory leaves out the page cache.
func treeUsage(root int) backends.Usage {
	var usage backends.Usage
	var shared uint64
	for _, p := range descendants(root) {
		proc, err := procfs.NewProc(int(p.Pid))
		if err != nil {
			continue
		}
		// A process that exits now reads as zero, and its parent has its counters next time.
		stat, _ := proc.Stat()
		status, _ := proc.NewStatus()
		io, _ := proc.IO()
		usage.CPU += time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * clockTick
		usage.WrittenBytes += int64(io.WriteBytes)
		usage.MemoryBytes += int64(status.RssAnon)
		shared = max(shared, status.RssShmem)
	}
	usage.MemoryBytes += int64(shared)
	return usage
}

func folderBytes(dir string) int64 {
	var total int64
	// Brokers delete files all the time, so errors are expected.
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				total += diskBytes(info)
			}
		}
		return nil
	})
	return total
}
