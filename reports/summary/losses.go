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
	for _, w := range s.Workloads {
		if losers := filter(w.Results, func(r *Result) bool { return r.Verdict != results.Broken && r.Messages.Lost > 0 }); len(losers) > 0 {
			topic.Sentences = append(topic.Sentences, excusedSentence(w, losers))
		}
	}
	for _, w := range filter(s.Workloads, (*Workload).HasFaults) {
		if survivors := filter(w.Results, (*Result).intact); len(survivors) > 0 {
			topic.Sentences = append(topic.Sentences, survivalSentence(w, survivors))
		}
	}
	if sentence := calmSentence(filter(all, func(r *Result) bool { return !r.HasFaults() && len(r.Measured) > 0 && r.Load.Consumers > 0 })); sentence != nil {
		topic.Sentences = append(topic.Sentences, sentence)
	}
	return topic
}

// intact reports whether every trial ran to a verdict and lost nothing.
func (r *Result) intact() bool {
	return len(r.Measured) > 0 && r.Messages.Lost+r.Messages.Unseen == 0 && (r.Verdict == results.Kept || r.Verdict == results.NotPromised)
}

func (r *Result) overTrials() string {
	if len(r.Trials) == 1 {
		return ""
	}
	return "Counts are totals of " + plural(len(r.Trials), "trial") + "."
}

// cause says what a workload did to the messages: "to “kill”".
func (r *Result) cause() string {
	if !r.HasFaults() {
		return "with no fault, on “" + r.Workload + "”"
	}
	kinds := list(r.faultKinds()).String()
	if kinds == r.Workload {
		return "to “" + kinds + "”"
	}
	return "to " + kinds + " on “" + r.Workload + "”"
}

func (r *Result) brokenSentence() Sentence {
	lead := say(r.Target, " ", toned(Bad, "broke its promise"), " (", r.Promise, ")")
	if r.Messages.Lost == 0 {
		return say(lead, " on “", r.Workload, "”: ", stop(r.Finding))
	}
	return say(lead, ": it lost ", strong(results.FormatCount(r.Messages.Lost)), " confirmed messages ", r.cause(), ".", remark(r.overTrials()))
}

// excusedSentence covers one workload's losses that broke no promise.
func excusedSentence(w *Workload, losers []*Result) Sentence {
	lost := func(r *Result) Span { return toned(Warn, results.FormatCount(r.Messages.Lost)) }
	sentence := say(losers[0].Target, " lost ", lost(losers[0]), " confirmed messages ", losers[0].cause(), ".")
	if len(losers) > mostNamed {
		byLoss := func(a, b *Result) int { return cmp.Compare(a.Messages.Lost, b.Messages.Lost) }
		span := distinct([]*Result{slices.MinFunc(losers, byLoss), slices.MaxFunc(losers, byLoss)}, func(r *Result) string { return lost(r).Text })
		sentence = say(w.who(losers), " each lost ", toned(Warn, join(" to ", span...)), " confirmed messages ", losers[0].cause(), ".")
	} else if len(losers) > 1 {
		var parts []Sentence
		for _, r := range losers {
			parts = append(parts, say(r.Target, " (", lost(r), ")"))
		}
		sentence = say(len(losers), " targets lost confirmed messages ", losers[0].cause(), ": ", list(parts), ".")
	}
	excuse := "That breaks no promise: the durability level does not cover this fault."
	if slices.ContainsFunc(losers, func(r *Result) bool { return r.Verdict != results.NotPromised }) {
		excuse = ""
	}
	return say(sentence, remark(excuse, losers[0].overTrials()))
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

func survivalSentence(w *Workload, survivors []*Result) Sentence {
	sentence := say(w.who(survivors), " lost ", toned(Good, "nothing"), " ", survivors[0].cause(), ".")
	least := slices.MinFunc(survivors, func(a, b *Result) int { return cmp.Compare(a.atRisk(), b.atRisk()) }).atRisk()
	risk := ""
	switch {
	case least > 0 && len(survivors) == 1:
		risk = results.FormatCount(least) + " messages were at risk."
	case least > 0:
		risk = "Each had at least " + results.FormatCount(least) + " messages at risk."
	}
	var outages []float64
	for _, r := range survivors {
		if outage, ok := r.Figure(results.MetricOutage); ok && r.Unranked(results.MetricOutage) == "" {
			outages = append(outages, outage)
		}
	}
	if len(outages) < len(survivors) {
		return say(sentence, remark(risk))
	}
	span := distinct([]float64{slices.Min(outages), slices.Max(outages)}, results.FormatSeconds)
	return say(sentence, remark(risk, "The outage lasted "+join(" to ", span...)+"."))
}

// mostNamed is how many targets a sentence names one by one.
const mostNamed = 6

// who names the targets of some results, or counts them by promise if they are many.
func (w *Workload) who(some []*Result) Sentence {
	if len(some) <= mostNamed {
		return list(targetsOf(some))
	}
	var parts []Sentence
	brokers := filter(some, func(r *Result) bool { return r.Target.apart() == 0 })
	for _, same := range partition(brokers, func(r *Result) results.Promise { return r.Promise }) {
		peers := filter(w.measured(), func(r *Result) bool { return r.Target.apart() == 0 && r.Promise == same[0].Promise })
		parts = append(parts, say(len(same), " of ", len(peers), " targets at ", strong(same[0].Promise.String())))
	}
	for _, r := range filter(some, func(r *Result) bool { return r.Target.apart() != 0 }) {
		parts = append(parts, say(r.Target))
	}
	return list(parts)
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
		return say("Without faults, every confirmed message arrived, but that is not shown for ",
			list(targetsOf(filter(calm, func(r *Result) bool { return !r.intact() }))), ".")
	}
	return say("Without faults, all ", results.FormatCount(confirmed), " confirmed messages arrived.")
}
