package process

import (
	"sync"

	"github.com/prometheus/procfs"

	"mqbench/backends"
	"mqbench/backends/meter"
)

// tally adds up what the nodes use, over all their starts. It needs /proc.
type tally struct {
	mu sync.Mutex
	// totals keeps the counters of each guardian's tree, dead ones too.
	totals map[*guardian]backends.Usage
}

func (m *tally) read(nodes []*node) (backends.Usage, error) {
	if _, err := procfs.Self(); err != nil {
		return backends.Usage{}, backends.Unsupported("this system does not show what a process uses")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.totals == nil {
		m.totals = map[*guardian]backends.Usage{}
	}
	sum := backends.Usage{MachineWrittenBytes: meter.MachineWritten()}
	for _, n := range nodes {
		sum.DataBytes += meter.FolderBytes(n.site.Data)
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

func treeUsage(root int) backends.Usage {
	var procs []procfs.Proc
	for _, p := range descendants(root) {
		if proc, err := procfs.NewProc(int(p.Pid)); err == nil {
			procs = append(procs, proc)
		}
	}
	return meter.Processes(procs)
}
