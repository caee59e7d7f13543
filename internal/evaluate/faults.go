package evaluate

import (
	"cmp"
	"slices"

	"mqbench/results"
)

// fault judges one of Survivals, and the outage that it causes.
func (h *hearing) fault(name string) {
	t := h.trial(h.Needs.faultLoad(name))
	if !h.over() && t.Status == results.OK && t.Verdict == results.Inconclusive && !down(t) {
		t = h.trial(h.Needs.faultLoad(name))
	}
	switch {
	case h.over():
	case t.Messages.Lost > 0:
		h.fail("it lost %s confirmed messages to the %s", results.FormatCount(t.Messages.Lost), name)
	case t.Verdict == results.Broken || t.Verdict == results.NotPromised:
		h.fail("%s: %s", name, t.Finding)
	case t.Status == results.OK && down(t):
		h.fail("service had not resumed %s after the %s", results.FormatSeconds(t.Faults[0].OutageSeconds), name)
	case t.Status != results.OK || t.Verdict != results.Kept:
		h.leaveOpen("%s (%s)", name, cmp.Or(t.Reason, t.Finding))
		h.verdict.Incomplete = true
	default:
		h.survive(name, t.Faults[0])
	}
}

func down(t results.Trial) bool {
	return slices.ContainsFunc(t.Faults, func(f results.Fault) bool { return !f.Recovered })
}

func (h *hearing) survive(name string, f results.Fault) {
	outage, longest := results.FormatSeconds(f.OutageSeconds), h.Needs.Outage.Seconds()
	if name == powerCut && h.Needs.survives(kill) && h.cutShowsKill(h.target) {
		name += " (which includes a kill)"
	}
	survived := "it lost none of " + results.FormatCount(f.AtRisk) + " messages at risk to the " + name
	if f.AtRisk == 1 {
		survived = "it kept the one message at risk to the " + name
	}
	switch {
	case f.Assisted:
		h.meet("%s, but mqbench did the failover: you need a tool for that", survived)
		if longest > 0 {
			h.leaveOpen("the outage after the %s, since it elects no leader and mqbench did the failover", name)
		}
	case longest > 0 && f.OutageSeconds > longest:
		h.fail("the %s caused an outage of %s, over the %s allowed", name, outage, results.FormatSeconds(longest))
	default:
		h.meet("%s, with an outage of %s", survived, outage)
	}
}
