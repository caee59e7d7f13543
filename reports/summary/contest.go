package summary

import (
	"cmp"
	"slices"

	"mqbench/results"
)

// contest is the results of one run and promise that may be ranked on a workload, best first.
type contest struct {
	workload *Workload
	metric   results.Metric
	entrants []*Result
}

// unranked says why the result may not be ranked by the metric, if it may not.
func (r *Result) unranked(m results.Metric) string {
	if reason := r.Unranked(m); reason != "" {
		return reason
	}
	if value, ok := r.Figure(m); !ok || value == 0 {
		return "no figure"
	}
	if m.Kind == results.KindLatency && r.Latency.EndToEnd.Missing > 0 {
		return "messages missing"
	}
	return ""
}

// compareSpeed puts the better first, and those that may not be ranked last.
func compareSpeed(a, b *Result, m results.Metric) int {
	key := func(r *Result) []float64 {
		value, ok := r.Figure(m)
		if m.HigherIsBetter {
			value = -value
		}
		switch {
		case !ok:
			return []float64{2}
		case r.unranked(m) != "":
			return []float64{1, value}
		}
		return []float64{0, value}
	}
	return slices.Compare(key(a), key(b))
}

type league struct {
	run     *Run
	promise results.Promise
}

func (r *Result) league() league { return league{r.Target.Run, r.Promise} }

// contests returns those with at least two entrants.
func (w *Workload) contests() []contest {
	var contests []contest
	m := w.Metric()
	ranked := filter(w.Results, func(r *Result) bool { return r.unranked(m) == "" })
	for _, entrants := range partition(ranked, (*Result).league) {
		if len(entrants) > 1 {
			slices.SortStableFunc(entrants, func(a, b *Result) int { return compareSpeed(a, b, m) })
			contests = append(contests, contest{w, m, entrants})
		}
	}
	return contests
}

func (c contest) leader() *Result { return c.entrants[0] }

func (c contest) against(rival *Result) results.Contrast {
	return results.Differ(c.leader().Group, rival.Group, c.metric)
}

// tested reports whether every entrant has enough trials to be told from the leader.
func (c contest) tested() bool {
	return !slices.ContainsFunc(c.entrants[1:], func(r *Result) bool { return !c.against(r).Tested })
}

// rivals returns the entrants that the leader has not been shown to beat.
func (c contest) rivals() []*Result {
	return filter(c.entrants[1:], func(r *Result) bool {
		contrast := c.against(r)
		return !contrast.Significant || !contrast.Better
	})
}

// thin reports whether an entrant has too few samples for the percentile that is ranked.
func (c contest) thin() bool {
	return c.metric.Kind == results.KindLatency &&
		slices.ContainsFunc(c.entrants, func(r *Result) bool { return TooFew(r.Latency.EndToEnd.Count, 99) })
}

func (c contest) won() bool { return len(c.rivals()) == 0 && !c.thin() }

func (w *Workload) winners() []*Result {
	return distinct(filter(w.contests(), contest.won), contest.leader)
}

func (c contest) fewestTrials() int {
	return len(slices.MinFunc(c.entrants, func(a, b *Result) int { return cmp.Compare(len(a.Measured), len(b.Measured)) }).Measured)
}
