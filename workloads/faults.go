package workloads

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"
)

// maxOccurrences bounds a workload's faults, repeats included.
const maxOccurrences = 10_000

func (f *Fault) complete() {
	switch {
	case f.Permanent || f.Kind == ConsumerCrash:
	case f.Kind == Kill || f.Kind == Restart || f.Kind == PowerCut:
		f.For = cmp.Or(f.For, time.Second)
	default:
		f.For = cmp.Or(f.For, 3*time.Second)
	}
	if f.Kind == Delay {
		f.Latency = cmp.Or(f.Latency, 50*time.Millisecond)
	}
}

// String writes the fault as --fault takes it.
func (f Fault) String() string {
	text := string(f.Kind) + "@" + formatDuration(f.At)
	add := func(given bool, key, value string) {
		if given {
			text += "," + key + "=" + value
		}
	}
	add(f.Permanent, "for", "ever")
	add(f.For > 0, "for", formatDuration(f.For))
	add(f.Node != "", "node", string(f.Node))
	add(f.Latency > 0, "latency", formatDuration(f.Latency))
	add(f.Every > 0, "every", formatDuration(f.Every))
	add(f.Jitter > 0, "jitter", formatDuration(f.Jitter))
	return text
}

// label says what happens, but not when.
func (f Fault) label() string {
	label := string(f.Kind)
	if f.Node != "" {
		label += " " + string(f.Node)
	}
	if f.Permanent {
		label += " for good"
	}
	return label
}

// Timeline returns each occurrence of each fault in order of time, with Every and Jitter applied
// and zeroed. The seed changes when they come, but not how many there are.
func (w Workload) Timeline(seed uint64) []Fault {
	random := rand.New(rand.NewPCG(seed, 0))
	timeline := w.occurrences()
	for i := range timeline {
		f := &timeline[i]
		f.At += time.Duration(random.Int64N(f.Jitter.Milliseconds()+1)) * time.Millisecond
		f.Every, f.Jitter = 0, 0
	}
	return timeline
}

// occurrences repeats the faults for as long as even the latest start lies inside the window.
func (w Workload) occurrences() []Fault {
	var all []Fault
	for _, f := range w.Faults {
		for ; f.At+f.Jitter < w.Duration && len(all) <= maxOccurrences; f.At += f.Every {
			all = append(all, f)
			if f.Every == 0 {
				break
			}
		}
	}
	slices.SortStableFunc(all, func(a, b Fault) int { return cmp.Compare(a.At, b.At) })
	return all
}

func (w Workload) checkFaults() error {
	if len(w.Faults) == 0 {
		return nil
	}
	switch {
	case w.Rate.Search:
		return conflict("faults", "rate", "faults do not mix with rate: search")
	case w.Count > 0:
		return conflict("faults", "count", "faults do not mix with count; give a duration")
	case w.Backlog > 0:
		return conflict("faults", "backlog", "faults do not mix with backlog")
	}
	for _, f := range w.Faults {
		if problem := f.problem(); problem != "" {
			return refuse("faults", "%s: %s", f, problem)
		}
		if f.At+f.Jitter >= w.Duration {
			return conflict("faults", "duration", "the fault %s must start inside the measured window, and duration is %s; "+
				"give a longer duration or an earlier fault", f, formatDuration(w.Duration))
		}
		if w.Consumers == 0 && (f.Kind == ConsumerCrash || f.Kind == ConsumerOutage) {
			return conflict("faults", "consumers", "%s needs consumers", f.Kind)
		}
	}
	all := w.occurrences()
	if len(all) > maxOccurrences {
		return refuse("faults", "over the limit of %d, repeats included", maxOccurrences)
	}
	for i, next := range all[1:] {
		if f := all[i]; f.Permanent || next.At < f.At+f.Jitter+max(f.For, 1) {
			return refuse("faults", "%s overlaps %s", f, next)
		}
	}
	return nil
}

// problem says which of the fault's settings does not suit its kind.
func (f Fault) problem() string {
	switch {
	case f.Permanent && f.Kind != Kill && f.Kind != PowerCut:
		return "only a kill or a power cut can last for ever"
	case f.Permanent && (f.Node == AllNodes || f.Every > 0 || f.For > 0):
		return "a fault that lasts for ever strikes one node, once"
	case f.Latency > 0 && f.Kind != Delay:
		return "only a delay has a latency"
	case f.Node != "" && slices.Contains([]FaultKind{Disconnect, Delay, ConsumerCrash, ConsumerOutage}, f.Kind):
		return "it strikes clients, so it has no node"
	case f.Kind == Partition && f.Node == AllNodes:
		return "a partition cuts off the leader or a follower"
	}
	return ""
}
