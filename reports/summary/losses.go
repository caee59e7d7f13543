package summary

import (
	"cmp"
	"slices"

	"mqbench/results"
)

// lossTopic says who lost messages and to what, and who was put at risk and lost none.
func (s *Summary) lossTopic() Topic {
	topic := Topic{Title: "Lost messages"}
	all := s.allResults()
	for _, r := range filter(all, func(r *Result) bool { return r.Verdict == results.Broken }) {
		topic.Tone = Bad
		topic.Sentences = append(topic.Sentences, r.brokenSentence())
	}
	excused := filter(all, func(r *Result) bool { return r.Verdict != results.Broken && r.Messages.Lost > 0 })
	for _, losers := range partition(excused, func(r *Result) string { return r.Workload }) {
		var parts []Sentence
		for _, r := range losers {
			parts = append(parts, say(r.Target, " lost ", toned(Warn, results.FormatCount(r.Messages.Lost))))
		}
		remark := " That breaks no promise: the level does not cover it."
		if slices.ContainsFunc(losers, func(r *Result) bool { return r.Verdict != results.NotPromised }) {
			remark = ""
		}
		topic.Sentences = append(topic.Sentences,
			say(strong(losers[0].Workload), ": ", list(parts), " confirmed messages", losers[0].overTrials(), ".", aside(remark)))
	}
	for _, w := range filter(s.Workloads, (*Workload).HasFaults) {
		if survivors := filter(w.Results, (*Result).intact); len(survivors) > 0 {
			topic.Sentences = append(topic.Sentences, survivalSentence(survivors))
		}
	}
	if sentence := calmSentence(filter(all, func(r *Result) bool { return !r.HasFaults() && len(r.Measured) > 0 })); sentence != nil {
		topic.Sentences = append(topic.Sentences, sentence)
	}
	return topic
}

// intact reports whether every trial ran to a verdict and lost nothing.
func (r *Result) intact() bool {
	return len(r.Measured) > 0 && r.Messages.Lost == 0 && (r.Verdict == results.Kept || r.Verdict == results.NotPromised)
}

func (r *Result) overTrials() string {
	if len(r.Trials) == 1 {
		return ""
	}
	return " over " + plural(len(r.Trials), "trial")
}

func (r *Result) brokenSentence() Sentence {
	lead := say(strong(r.Workload), ": ", r.Target, " ", toned(Bad, "broke its promise"), " (", r.Promise, "). ")
	if r.Messages.Lost == 0 {
		return say(lead, stop(r.Finding))
	}
	cause := " with no fault"
	if r.HasFaults() {
		cause = " to " + list(r.faultKinds()).String()
	}
	return say(lead, "It lost ", strong(results.FormatCount(r.Messages.Lost)), " confirmed messages", cause, r.overTrials(), ".")
}

func (r *Result) faults() []results.Fault {
	var faults []results.Fault
	for _, t := range r.Trials {
		faults = append(faults, t.Faults...)
	}
	return faults
}

func (r *Result) faultKinds() []string {
	if kinds := distinct(r.faults(), FaultName); len(kinds) > 0 {
		return kinds
	}
	return r.Load.Faults
}

// FaultName gives "kill" or "kill leader".
func FaultName(f results.Fault) string { return join(" ", f.Kind, f.Node) }

func (r *Result) atRisk() (total int64) {
	for _, fault := range r.faults() {
		total += fault.AtRisk
	}
	return total
}

func survivalSentence(survivors []*Result) Sentence {
	sentence := say(strong(survivors[0].Workload), ": ", list(targetsOf(survivors)), " lost ", toned(Good, "nothing"))
	least := slices.MinFunc(survivors, func(a, b *Result) int { return cmp.Compare(a.atRisk(), b.atRisk()) }).atRisk()
	switch {
	case least > 0 && len(survivors) == 1:
		sentence = say(sentence, " of the ", results.FormatCount(least), " messages at risk")
	case least > 0:
		sentence = say(sentence, ", each with at least ", results.FormatCount(least), " messages at risk")
	}
	var outages []float64
	for _, r := range survivors {
		if outage, ok := r.Figure(results.MetricOutage); ok && r.Unranked(results.MetricOutage) == "" {
			outages = append(outages, outage)
		}
	}
	if len(outages) < len(survivors) {
		return say(sentence, ".")
	}
	span := distinct([]float64{slices.Min(outages), slices.Max(outages)}, results.FormatSeconds)
	return say(sentence, ". Service stopped for ", join(" to ", span...), ".")
}

// calmSentence covers the results without faults in which everything arrived.
func calmSentence(calm []*Result) Sentence {
	intact := filter(calm, (*Result).intact)
	var confirmed int64
	for _, r := range intact {
		confirmed += r.Messages.Confirmed
	}
	switch {
	case confirmed == 0:
		return nil
	case len(intact) < len(calm):
		return say("Without faults, every confirmed message arrived in ", len(intact), " of ", len(calm), " results.")
	}
	return say("Without faults, all ", results.FormatCount(confirmed), " confirmed messages arrived.")
}
