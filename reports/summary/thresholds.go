package summary

import (
	"cmp"
	"fmt"

	"mqbench/results"
)

var outcomeCells = map[results.Outcome]Cell{
	results.Passed:   {Text: "passed", Tone: Good, Badge: true},
	results.Breached: {Text: "breached", Tone: Bad, Badge: true},
	results.NoData:   {Text: "no data", Tone: Warn, Badge: true},
}

// thresholdTopic names each rule that did not pass, and counts the rest.
func (s *Summary) thresholdTopic() Topic {
	topic := Topic{Title: "Thresholds"}
	for _, run := range s.Runs {
		for _, outcome := range []results.Outcome{results.Breached, results.NoData} {
			failed := filter(run.Thresholds, func(j results.Judgement) bool { return j.Outcome == outcome })
			for _, same := range partition(failed, func(j results.Judgement) string { return j.Rule }) {
				if topic.Tone != Bad {
					topic.Tone = outcomeCells[outcome].Tone
				}
				topic.Sentences = append(topic.Sentences, s.failedRule(run, same))
			}
		}
		passed := filter(run.Thresholds, func(j results.Judgement) bool { return j.Outcome == results.Passed })
		if len(passed) > 0 {
			count := join(": ", run.Name, fmt.Sprintf("%d of %s ", len(passed), plural(len(run.Thresholds), "check")))
			sentence := say(count, toned(Good, "passed"))
			if len(passed) == len(run.Thresholds) {
				sentence = say(sentence, ": ", list(distinct(passed, func(j results.Judgement) string { return j.Rule })))
			}
			topic.Sentences = append(topic.Sentences, say(sentence, "."))
		}
	}
	return topic
}

func (s *Summary) failedRule(run *Run, judgements []results.Judgement) Sentence {
	var cases []Sentence
	for _, j := range judgements {
		who := say(join(" on ", j.Target, j.Workload))
		if target := s.find(run, j.Target); target != nil {
			who = say(target, " on ", j.Workload)
		} else if who.String() == "" {
			who = say("any trial")
		}
		cases = append(cases, say(who, aside(" ("+firstLine(j.Detail)+")")))
	}
	if judgements[0].Outcome == results.Breached {
		return say(strong(judgements[0].Rule), " was ", toned(Bad, "breached"), " by ", list(cases), ".")
	}
	return say(strong(judgements[0].Rule), " did not pass: it has ", toned(Warn, "no data"), " from ", list(cases), ".")
}

func (s *Summary) thresholds() Section {
	section := Section{ID: "thresholds", Title: "Thresholds", Guide: "Each rule, for each target and workload that it covers. A rule with no data never passes."}
	table := &Table{Columns: words("Target", "Outcome", "Workload", "Figure"), Prose: true, Minor: true}
	for _, j := range s.Judgements() {
		table.add(j.Rule, targetRow(j.Target, outcomeCells[j.Outcome], Cell{Text: j.Workload}, Cell{Text: j.Detail}))
	}
	section.add(table)
	return section
}

// Judgement is a threshold's outcome. Target is nameless if the rule covered no trial.
type Judgement struct {
	results.Judgement
	Target *Target
}

// Judgements returns those of all runs.
func (s *Summary) Judgements() []Judgement {
	var all []Judgement
	for _, run := range s.Runs {
		for _, j := range run.Thresholds {
			all = append(all, Judgement{j, cmp.Or(s.find(run, j.Target), &Target{Name: j.Target, Run: run})})
		}
	}
	return all
}
