package summary

import (
	"fmt"
	"slices"

	"mqbench/results"
)

// doubtTopic says what not to trust, each thing once however many trials it touches.
func (s *Summary) doubtTopic() Topic {
	topic := Topic{Title: "Read with care", Minor: true}
	add := func(parts ...any) { topic.Sentences = append(topic.Sentences, say(parts...)) }
	for _, run := range s.Runs {
		if cut := run.CutShort(); cut != "" {
			add(toned(Warn, join(": ", run.Name, cut)))
		}
	}
	all := s.allResults()
	troubled := filter(all, func(r *Result) bool { return r.trouble() != "" })
	type trouble struct {
		target *Target
		what   string
	}
	for _, same := range partition(troubled, func(r *Result) trouble { return trouble{r.Target, r.trouble()} }) {
		r := same[0]
		why, where := r.Reason, list(workloadsOf(same))
		if r.Status == results.OK {
			why = r.Finding
		}
		if len(same) > 1 {
			where = say(where, ". On ", r.Workload)
		}
		add(r.Target, " ", toned(Warn, r.trouble()), " on ", where, ": ", stop(firstLine(why)))
	}
	for _, r := range all {
		if slices.ContainsFunc(r.faults(), func(f results.Fault) bool { return !f.Recovered }) {
			add(r.Target, " ", toned(Warn, "did not come back"), " on ", r.Workload, ", so its outage is a lower bound.")
		}
	}
	if len(topic.Sentences) > 0 {
		topic.Tone = Warn
	}
	topic.Sentences = append(topic.Sentences, noteSentences(all)...)
	served := filter(all, func(r *Result) bool { return !r.Trials[0].Serverless && r.Status == results.OK })
	if footings := partition(served, (*Result).footing); len(footings) > 1 {
		parts := []any{"The brokers did not run on equal terms, which can matter more than the broker itself"}
		for _, same := range footings {
			parts = append(parts, ". ", list(targetsOf(firstOfEachTarget(same))), ": ", same[0].footing())
		}
		add(append(parts, ".")...)
	}
	if emulators := filter(s.Targets, func(t *Target) bool { return t.Emulator }); len(emulators) > 0 {
		add(list(emulators), ": an emulator says nothing about the speed or the durability of the real service.")
	}
	if unverified := filter(s.Targets, func(t *Target) bool { return t.Unverified }); len(unverified) > 0 {
		add(list(unverified), ": the broker's settings could not be read, so its durability is a claim, and it is not ranked.")
	}
	return topic
}

// footing says where a result's broker ran and with what limits.
func (r *Result) footing() string {
	t := r.Trials[0]
	parts := []string{t.Launcher}
	if t.Launcher == "container" {
		launch := t.Settings.Launch
		parts = append(parts, launch["network"], "CPU limit "+launch["cpu_limit"], "memory limit "+launch["memory_limit"])
	}
	return join(", ", parts...)
}

func firstOfEachTarget(rs []*Result) []*Result {
	var firsts []*Result
	for _, same := range partition(rs, func(r *Result) *Target { return r.Target }) {
		firsts = append(firsts, same[0])
	}
	return firsts
}

// CutShort says that the run did not finish its plan, if so.
func (r *Run) CutShort() string {
	progress := fmt.Sprintf("%d of %s", len(r.Trials), plural(r.Planned, "planned trial"))
	switch {
	case r.Interrupted:
		return "The run was interrupted, with " + progress + " saved."
	case len(r.Trials) < r.Planned:
		return "The run is incomplete: it holds " + progress + "."
	case len(r.Trials)+len(r.Features)+len(r.Evaluation) == 0:
		return "The run holds no trials."
	}
	return ""
}

// trouble says, to follow a target's name, why a result cannot be used. A skip is no trouble.
func (r *Result) trouble() string {
	switch {
	case r.Status == results.Failed:
		return "failed"
	case r.Status == results.Invalid || r.Status == results.Interrupted:
		return "was " + string(r.Status)
	case r.Status == results.OK && r.Verdict == results.Inconclusive:
		return "was inconclusive"
	}
	return ""
}

// noteSentences gives each kind of note once, in the words of the first result that has it.
func noteSentences(all []*Result) []Sentence {
	type noted struct {
		results.Note
		result *Result
	}
	var notes []noted
	for _, r := range all {
		for _, note := range r.Notes {
			notes = append(notes, noted{note, r})
		}
	}
	var sentences []Sentence
	for _, same := range partition(notes, func(n noted) string { return n.Code }) {
		first, touched := same[0], distinct(same, func(n noted) *Result { return n.result })
		sentence := say(first.result.Target, " on ", first.result.Workload, ": ", stop(first.Text))
		if others := touched[1:]; len(others) > 0 {
			sentence = say(sentence, " Likewise ", list(targetsOf(others)), " on ", list(workloadsOf(others)), ".")
		}
		sentences = append(sentences, say(sentence, remark(stop(first.Remedy))))
	}
	return sentences
}

// leftOutTopic names the backends that did not take part, and what was skipped.
func (s *Summary) leftOutTopic() Topic {
	topic := Topic{Title: "Left out", Minor: true}
	for _, run := range s.Runs {
		for _, same := range partition(run.LeftOut, func(l results.LeftOut) string { return l.Reason }) {
			backends := list(distinct(same, func(l results.LeftOut) Span { return strong(l.Backend) }))
			if run.Name != "" {
				backends = say(backends, " in ", run.Name)
			}
			topic.Sentences = append(topic.Sentences, say(backends, ": ", stop(same[0].Reason)))
		}
	}
	skipped := filter(s.allResults(), func(r *Result) bool { return r.Status == results.Skipped })
	for _, same := range partition(skipped, func(r *Result) string { return r.Reason }) {
		topic.Sentences = append(topic.Sentences,
			say(list(targetsOf(same)), " skipped ", list(workloadsOf(same)), ": ", stop(same[0].Reason)))
	}
	return topic
}
