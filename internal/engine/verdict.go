package engine

import (
	"fmt"
	"maps"
	"slices"

	"mqbench/backends"
	"mqbench/results"
	"mqbench/workloads"
)

// judge compares what became of the messages with what the target promises.
func (t *trial) judge(r results.Trial) (results.Verdict, string) {
	m, count := r.Messages, results.FormatCount
	exposure, unpromised := t.exposure()
	lost := fmt.Sprintf("lost %s confirmed messages %s", count(m.Lost), exposure)
	switch {
	case m.Corrupt > 0:
		return results.Broken, count(m.Corrupt) + " messages arrived corrupt"
	case m.Misrouted > 0:
		return results.Broken, count(m.Misrouted) + " messages reached a subscription that they were not meant for"
	case m.Lost > 0 && unpromised == "":
		return results.Broken, lost
	case t.faults.outage != "":
		return results.Inconclusive, "the broker did not come back: " + string(t.faults.outage)
	case r.Status != results.OK && r.Status != results.Invalid:
		return results.Inconclusive, ""
	case m.Unseen > 0:
		return results.Inconclusive, fmt.Sprintf("the drain timed out with %s confirmed messages unseen%s", count(m.Unseen), t.because())
	case m.Lost > 0 && t.facedPromisedFault():
		return results.Inconclusive, fmt.Sprintf(
			"lost %s confirmed messages, and the level covers only some of the faults; give each a workload of its own", count(m.Lost))
	case m.Lost > 0:
		return results.NotPromised, lost + "; " + unpromised
	case t.faults.nothingAtRisk():
		return results.Inconclusive, "no confirmed message was waiting when the fault struck, so none was at risk"
	case unpromised != "":
		return results.NotPromised, "lost nothing " + exposure + " this time; " + unpromised
	default:
		return results.Kept, fmt.Sprintf("all %s confirmed messages arrived", count(m.Confirmed))
	}
}

// exposure says what the messages went through and, if the target does not promise to survive all
// of it, why not.
func (t *trial) exposure() (exposure, unpromised string) {
	if len(t.faults.episodes) == 0 {
		return "with no fault", ""
	}
	worst := t.faults.episodes[0].fault
	for _, e := range t.faults.episodes {
		if reason := t.unpromised(e.fault); reason != "" {
			worst, unpromised = e.fault, reason
			break
		}
	}
	return "to the " + string(worst.Kind), unpromised
}

func (t *trial) facedPromisedFault() bool {
	return slices.ContainsFunc(t.faults.episodes, func(e *episode) bool { return t.unpromised(e.fault) == "" })
}

func (t *trial) unpromised(fault workloads.Fault) string {
	level := t.Target.Durability
	oneOfMany := t.Target.Nodes > 1 && fault.Node != workloads.AllNodes
	switch {
	case t.Workload.AckBefore && fault.Kind == workloads.ConsumerCrash:
		return "acknowledging before handling promises at most once"
	case level == backends.None:
		return "the level none promises nothing"
	case level == backends.Written && fault.Kind == workloads.PowerCut && !oneOfMany:
		return "the level written does not promise to survive a power cut"
	default:
		return ""
	}
}

// nothingAtRisk reports whether some kind of fault that could lose messages never met one.
func (f *faultLog) nothingAtRisk() bool {
	atRisk := map[workloads.FaultKind]int64{}
	for _, e := range f.episodes {
		if destroysData(e.fault.Kind) || e.fault.Kind == workloads.ConsumerCrash {
			atRisk[e.fault.Kind] += e.atRisk
		}
	}
	return slices.Contains(slices.Collect(maps.Values(atRisk)), 0)
}
