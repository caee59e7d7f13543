// Package faults does things to a broker, its disk, its network or its consumers while a trial runs.
// Each fault has a file of its own.
package faults

import (
	"cmp"
	"errors"
	"slices"

	"mqbench/backends"
	"mqbench/workloads"
)

// kind is one kind of fault.
type kind struct {
	needs Needs
	// node is what it strikes in a cluster unless told. It is empty for a fault without a node.
	node   workloads.Node
	strike func(*blow) error
}

var kinds = map[workloads.FaultKind]kind{
	workloads.Kill:           {Needs{Process: true}, workloads.Leader, kill},
	workloads.Restart:        {Needs{Process: true}, workloads.AllNodes, restart},
	workloads.Pause:          {Needs{Process: true}, workloads.Leader, pause},
	workloads.PowerCut:       {Needs{Process: true, Disk: true}, workloads.AllNodes, powerCut},
	workloads.DiskFull:       {Needs{Process: true, Disk: true}, workloads.AllNodes, diskFull},
	workloads.Partition:      {Needs{Process: true}, workloads.Leader, partition},
	workloads.Disconnect:     {Needs{Proxy: true}, "", disconnect},
	workloads.Delay:          {Needs{Proxy: true}, "", delay},
	workloads.ConsumerCrash:  {Needs{}, "", consumerCrash},
	workloads.ConsumerOutage: {Needs{}, "", consumerOutage},
}

// Needs is what faults ask of a broker's launch.
type Needs struct {
	// Process means that the broker's processes are disturbed, so it is fit for no further trial.
	Process     bool
	Disk, Proxy bool
}

// NeedsOf adds up what a workload's faults need.
func NeedsOf(w workloads.Workload) Needs {
	var sum Needs
	for _, fault := range w.Faults {
		needs := kinds[fault.Kind].needs
		sum = Needs{sum.Process || needs.Process, sum.Disk || needs.Disk, sum.Proxy || needs.Proxy}
	}
	return sum
}

// Setting is where faults are to be done.
type Setting struct {
	External, Serverless, Containers bool
	Nodes                            int
	// NoDisk is why there can be no scratch disk, or nil.
	NoDisk error
}

// Aim returns the workload with a node chosen for each fault, or an Unsupported error with the
// reason that a fault cannot be done in this setting.
func (s Setting) Aim(w workloads.Workload) (workloads.Workload, error) {
	w.Faults = slices.Clone(w.Faults)
	for i := range w.Faults {
		fault := &w.Faults[i]
		if reason := s.obstacle(*fault); reason != nil {
			return w, backends.Unsupported("%s %v", fault.Kind, reason)
		}
		if fault.Permanent {
			fault.Node = cmp.Or(fault.Node, workloads.Leader)
		}
		if s.Nodes > 1 {
			fault.Node = cmp.Or(fault.Node, kinds[fault.Kind].node)
		} else {
			fault.Node = ""
		}
	}
	return w, nil
}

func (s Setting) obstacle(fault workloads.Fault) error {
	needs := kinds[fault.Kind].needs
	switch {
	case needs == Needs{}:
		return nil
	case s.Serverless:
		return errors.New("needs a broker, and this backend has none")
	case s.External:
		return errors.New("is done only to brokers that mqbench started")
	case s.Nodes == 1 && (fault.Permanent || fault.Node == workloads.Follower || fault.Kind == workloads.Partition):
		return errors.New("of one node needs a cluster: add --nodes 3")
	case fault.Node == workloads.AllNodes && (fault.Permanent || fault.Kind == workloads.Partition):
		return errors.New("of this kind needs node=leader or node=follower")
	case fault.Kind == workloads.Partition && !s.Containers:
		return errors.New("needs --launcher container")
	case needs.Disk:
		return s.NoDisk
	default:
		return nil
	}
}
