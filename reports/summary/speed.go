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
	var all [][]contest
	var uncontested []Sentence
	for _, family := range s.Families() {
		points := filter(family.Points, func(w *Workload) bool { return !w.HasFaults() })
		var contests []contest
		for _, w := range points {
			contests = append(contests, w.contests()...)
		}
		all = append(all, partition(contests, func(c contest) league { return c.leader().league() })...)
		if len(contests) == 0 && len(points) > 0 {
			uncontested = append(uncontested, points[len(points)-1].uncontested())
		}
	}
	// The strongest promise comes first, because the rest may be folded away.
	slices.SortStableFunc(all, func(a, b []contest) int { return compareBlocks(a[0].leader().Target, b[0].leader().Target) })
	for _, series := range all {
		if len(series) == 1 {
			topic.Sentences = append(topic.Sentences, series[0].sentence())
		} else {
			topic.Sentences = append(topic.Sentences, sweepSentence(series))
		}
	}
	topic.Sentences = append(topic.Sentences, filter(uncontested, func(s Sentence) bool { return s != nil })...)
	return topic
}

// quantity names what a contest is about.
func quantity(m results.Metric) string {
	if m.Name == results.MetricRate.Name {
		return "throughput"
	}
	return m.Title
}

func (r *Result) formatted(m results.Metric) string {
	value, _ := r.Figure(m)
	return m.Format(value)
}

func (c contest) sentence() Sentence {
	leader, second := c.leader(), c.entrants[1]
	best, field := strong(leader.formatted(c.metric)), c.field(c.workload.Name)
	switch {
	case c.won():
		ratio, interval := advantage(c.against(second), c.metric)
		claim := say(" has the highest ", quantity(c.metric), ", ", best, ": ", strong(ratio), " that of ", second.Target, ".")
		if !c.metric.HigherIsBetter {
			claim = say(" has the lowest ", quantity(c.metric), ", ", best, ": the next, ", second.Target, ", takes ", strong(ratio), " as long.")
		}
		return say(leader.Target, claim,
			remark(field, fmt.Sprintf("95%% interval %s over %s.", interval, plural(c.fewestTrials(), "trial")), c.sidelined()))
	case !c.tested() || c.thin():
		return say(leader.Target, " was ahead on ", quantity(c.metric), " with ", best, ", then ", second.Target, " with ",
			second.formatted(c.metric), ".", remark(field, c.caveat(), c.sidelined()))
	}
	rivals := c.rivals()
	remedy := fmt.Sprintf("Over %s the difference is too small or too noisy to call.", plural(c.fewestTrials(), "trial"))
	if needed := c.against(rivals[0]).Needed; needed > 0 {
		remedy += fmt.Sprintf(" About %d might settle it.", needed)
	}
	return say("No winner on ", quantity(c.metric), ": ", leader.Target, ", with ", best, ", cannot be told from ",
		list(targetsOf(rivals)), ".", remark(field, remedy, c.sidelined()))
}

// field says who took part, and in what.
func (c contest) field(workload string) string {
	leader := c.leader()
	return fmt.Sprintf("On %s, among targets at level %s.", join(" in ", "“"+workload+"”", leader.Target.Run.Name), leader.Promise)
}

// sidelined names those that make the same promise and could not be ranked.
func (c contest) sidelined() string {
	var names []string
	for _, r := range c.workload.Results {
		if r.league() == c.leader().league() && r.Target.apart() == 0 && !slices.Contains(c.entrants, r) {
			names = append(names, r.Target.Label+" ("+r.unranked(c.metric)+")")
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "Not ranked: " + list(names).String() + "."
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
	sentence := say("On ", list(distinct(series, func(c contest) string { return quantity(c.metric) })), ", ")
	for i, contests := range partition(series, outcomeOf) {
		if i > 0 {
			sentence = say(sentence, "; ")
		}
		o := outcomeOf(contests[0])
		if o.target != nil {
			sentence = say(sentence, o.target)
		}
		where := list(distinct(contests, func(c contest) string { return c.workload.point() }))
		if len(contests) == len(series) && len(series) > 3 {
			where = say("all ", len(series), " points that were ranked")
		}
		sentence = say(sentence, o.verb, where)
	}
	parts := []string{series[0].field(series[0].workload.family())}
	if i := slices.IndexFunc(series, func(c contest) bool { return !c.tested() || c.thin() }); i >= 0 {
		parts = append(parts, series[i].caveat())
	}
	return say(sentence, ".", remark(parts...))
}

// uncontested gives the figures of a workload on which no two targets may be ranked.
func (w *Workload) uncontested() Sentence {
	m := w.Metric()
	var figures []Sentence
	for _, r := range w.Results {
		if _, ok := r.Figure(m); ok && r.Status == results.OK && r.Verdict == results.Kept {
			figures = append(figures, say(strong(r.formatted(m)), " for ", r.Target))
		}
	}
	if len(figures) == 0 {
		return nil
	}
	where := "On “" + w.Name + "”: " + w.About() + "."
	if len(figures) > 1 {
		where = "On “" + w.Name + "”. Not ranked: only real servers with the same promise in the same run are, so never SQLite or an emulator."
	}
	return say("The ", quantity(m), " was ", list(figures), ".", remark(where))
}

func targetsOf(rs []*Result) []*Target {
	return distinct(rs, func(r *Result) *Target { return r.Target })
}

func workloadsOf(rs []*Result) []string {
	return distinct(rs, func(r *Result) string { return r.Workload })
}
