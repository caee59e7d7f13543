package process

import (
	"slices"

	"github.com/shirou/gopsutil/v4/process"
)

// descendants lists the processes below the given ones, parents first. Process groups would not do:
// PostgreSQL and Erlang start sessions of their own.
func descendants(roots ...int) []*process.Process {
	pids, _ := process.Pids()
	children := map[int32][]*process.Process{}
	for _, pid := range pids {
		p := &process.Process{Pid: pid}
		if parent, err := p.Ppid(); err == nil {
			children[parent] = append(children[parent], p)
		}
	}
	var found []*process.Process
	for _, root := range roots {
		found = append(found, children[int32(root)]...)
	}
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].Pid]...)
	}
	return found
}

// freezeDescendants stops every process below root, those forked meanwhile included.
func freezeDescendants(root int) []*process.Process {
	var frozen []*process.Process
	for more := true; more; {
		more = false
		for _, p := range descendants(root) {
			if !slices.ContainsFunc(frozen, func(f *process.Process) bool { return f.Pid == p.Pid }) {
				_ = p.Suspend() // It may have exited.
				frozen, more = append(frozen, p), true
			}
		}
	}
	return frozen
}

// killDescendants freezes first, so that no process gets to react to the death of another.
func killDescendants(root int) {
	for _, p := range freezeDescendants(root) {
		_ = p.Kill()
	}
}
