package summary

import (
	"fmt"
	"slices"

	"mqbench/results"
)

// speedTopic says who is fastest at the same promise, by how much and how surely.
func (s *Summary) speedTopic() Topic {
	topic := Topic{Title: "Speed"}
	if s.evaluated() {
		return topic
	}
	for _, family := range s.Families() {
		points := filter(family.Points, func(w *Workload) bool { return !w.HasFaults() })
		var contests []contest
		for _, w := range points {
			contests = append(contests, w.contests()...)
		}
		for _, series := range partition(contests, func(c contest) league { return c.leader().league() }) {
			lead := say(strong(family.Name), ", at ", join(" in ", series[0].leader().Promise.String(), series[0].leader().Target.Run.Name), ": ")
			if len(points) == 1 {
				topic.Sentences = append(topic.Sentences, say(lead, series[0].sentence()))
			} else {
				topic.Sentences = append(topic.Sentences, say(lead, sweepSentence(series)))
			}
		}
		if len(contests) == 0 && len(points) > 0 {
			if sentence := points[len(points)-1].uncontested(); sentence != nil {
				topic.Sentences = append(topic.Sentences, sentence)
			}
		}
	}
	return topic
}

// achieved says what a result's figure was: "a p99 latency of 2 ms".
func achieved(r *Result, m results.Metric) Sentence {
	value, _ := r.Figure(m)
	text := strong(m.Format(value))
	switch m.Name {
	case results.MetricP99.Name:
		return say("a p99 latency of ", text)
	case results.MetricDrainRate.Name:
		return say("a backlog drained at ", text)
	}
	return say(text)
}

func (c contest) sentence() Sentence {
	leader, second := c.leader(), c.entrants[1]
	value, _ := second.Figure(c.metric)
	next := say(second.Target, " at ", c.metric.Format(value))
	switch {
	case c.won():
		ratio, interval := advantage(c.against(second), c.metric)
		margin := say(strong(ratio), " the rate of ", second.Target)
		if !c.metric.HigherIsBetter {
			margin = say("the next, ", second.Target, ", takes ", strong(ratio), " as long")
		}
		return say(leader.Target, " is fastest, with ", achieved(leader, c.metric), ": ", margin,
			aside(fmt.Sprintf(" (95%% interval %s, %s)", interval, plural(c.fewestTrials(), "trial"))), ".")
	case !c.tested() || c.thin():
		return say(leader.Target, " was ahead with ", achieved(leader, c.metric), ", then ", next, ". ", aside(c.caveat()))
	}
	rivals := c.rivals()
	remedy := fmt.Sprintf("Over %s the difference is within the noise.", plural(c.fewestTrials(), "trial"))
	if needed := c.against(rivals[0]).Needed; needed > 0 {
		remedy += fmt.Sprintf(" About %d might settle it.", needed)
	}
	return say("no winner. ", leader.Target, ", with ", achieved(leader, c.metric), ", cannot be told from ",
		list(targetsOf(rivals)), ". ", aside(remedy))
}

// caveat says why being ahead is not yet winning.
func (c contest) caveat() string {
	switch {
	case c.thin():
		return "So few messages prove nothing about p99: run longer."
	case c.fewestTrials() == 1:
		return "One trial proves nothing yet: use --trials 5."
	}
	return "So few trials prove nothing yet: use --trials 5."
}

// advantage gives a contrast as a factor in the leader's favour, and its interval.
func advantage(c results.Contrast, m results.Metric) (ratio, interval string) {
	if !m.HigherIsBetter {
		c.Ratio, c.Low, c.High = 1/c.Ratio, 1/c.High, 1/c.Low
	}
	return times(c.Ratio), results.FormatNumber(c.Low) + "–" + times(c.High)
}

func times(ratio float64) string { return results.FormatNumber(ratio) + "×" }

// sweepSentence says who led at which points of a sweep.
func sweepSentence(series []contest) Sentence {
	type outcome struct {
		target *Target
		verb   string
	}
	outcomeOf := func(c contest) outcome {
		switch {
		case c.won():
			return outcome{c.leader().Target, " is fastest at "}
		case !c.tested() || c.thin():
			return outcome{c.leader().Target, " was ahead at "}
		}
		return outcome{nil, "there is no winner at "}
	}
	var sentence Sentence
	for i, contests := range partition(series, outcomeOf) {
		if i > 0 {
			sentence = say(sentence, "; ")
		}
		o := outcomeOf(contests[0])
		if o.target != nil {
			sentence = say(sentence, o.target)
		}
		sentence = say(sentence, o.verb, list(distinct(contests, func(c contest) string { return c.workload.point() })))
	}
	if i := slices.IndexFunc(series, func(c contest) bool { return !c.tested() || c.thin() }); i >= 0 {
		return say(sentence, ". ", aside(series[i].caveat()))
	}
	return say(sentence, ".")
}

// uncontested gives the figures of a workload on which no two targets may be ranked.
func (w *Workload) uncontested() Sentence {
	m := w.Metric()
	var figures []Sentence
	for _, r := range w.Results {
		if _, ok := r.Figure(m); ok && r.Status == results.OK {
			figures = append(figures, say(r.Target, " had ", achieved(r, m)))
		}
	}
	if len(figures) == 0 {
		return nil
	}
	sentence := say(strong(w.Name), ": ", list(figures), ".")
	if len(figures) > 1 {
		sentence = say(sentence, aside(" They are not ranked: only real brokers that make the same promise in the same run are."))
	}
	return sentence
}

func targetsOf(rs []*Result) []*Target {
	return distinct(rs, func(r *Result) *Target { return r.Target })
}

func workloadsOf(rs []*Result) []string {
	return distinct(rs, func(r *Result) string { return r.Workload })
}
