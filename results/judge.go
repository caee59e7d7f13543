package results

import (
	"fmt"
	"math"
	"slices"
)

// Judge applies a rule to each target and workload that it covers, and returns at least one
// judgement. A target is named by its label or backend, and a workload by its name or its sweep's
// family. An empty list means all; all workloads, for an outage or a drain rate, means those that
// have one. The caller appends the result to r.Thresholds, once r.Planned and r.Interrupted are final.
func (r *Run) Judge(rule Rule, targets, workloads []string) []Judgement {
	var judgements []Judgement
	var covered []Group
	groups := r.unmergedGroups()
	for _, g := range groups {
		if !selects(targets, g.isTarget) || !selects(workloads, g.isWorkload) ||
			len(workloads) == 0 && !rule.Metric.concerns(g, groups) {
			continue
		}
		covered = append(covered, g)
		outcome, detail := rule.judge(g)
		if shortfall := r.shortfall(); outcome == Passed && shortfall != "" {
			outcome, detail = NoData, shortfall+"; so far, "+detail
		}
		judgements = append(judgements, Judgement{rule.Text, g.Target, g.Workload, outcome, detail})
	}
	for _, target := range targets {
		if !slices.ContainsFunc(covered, func(g Group) bool { return g.isTarget(target) }) {
			judgements = append(judgements, Judgement{rule.Text, target, "", NoData, "it covers no trial of " + target})
		}
	}
	for _, workload := range workloads {
		if !slices.ContainsFunc(covered, func(g Group) bool { return g.isWorkload(workload) }) {
			judgements = append(judgements, Judgement{rule.Text, "", workload, NoData, "it covers no trial of " + workload})
		}
	}
	if len(judgements) == 0 {
		detail := "it covers no trial"
		if len(groups) > 0 {
			detail = explain(detail, rule.Metric.absent)
		}
		judgements = append(judgements, Judgement{Rule: rule.Text, Outcome: NoData, Detail: detail})
	}
	return judgements
}

func selects(names []string, is func(string) bool) bool {
	return len(names) == 0 || slices.ContainsFunc(names, is)
}

func (g Group) isTarget(name string) bool { return name == g.Target || name == g.Backend }

func (g Group) isWorkload(name string) bool {
	return name == g.Workload || name != "" && name == g.Load.Family
}

// concerns reports whether the group's workload is of a kind that has this metric.
func (m Metric) concerns(g Group, all []Group) bool {
	switch m.Name {
	case MetricOutage.Name:
		return g.HasFaults()
	case MetricDrainRate.Name:
		// A trial that failed has no backlog to show, so any target's trial is the evidence.
		return slices.ContainsFunc(all, func(other Group) bool {
			return other.Workload == g.Workload && len(m.values(other.Trials)) > 0
		})
	}
	return true
}

// shortfall says why the run has less than its plan, or nothing.
func (r *Run) shortfall() string {
	switch {
	case r.Interrupted:
		return "the run was interrupted"
	case len(r.Trials) < r.Planned:
		return fmt.Sprintf("only %d of %s ran", len(r.Trials), plural(r.Planned, "planned trial"))
	}
	return ""
}

func (r Rule) judge(g Group) (Outcome, string) {
	switch r.Metric.Kind {
	case KindCount, KindOutage:
		return r.judgeEachTrial(g)
	case KindLatency:
		return r.judgeLatency(g)
	}
	if lack := r.lack(g); lack != "" {
		return NoData, lack
	}
	e := g.Estimate(r.Metric)
	return r.outcome(e.Median), r.figure(e.Median) + among(g, "the median of")
}

// judgeEachTrial lets one trial breach the rule, whatever became of the others: an excess that was
// seen is a fact. A shortage in a trial that did not finish is not.
func (r Rule) judgeEachTrial(g Group) (Outcome, string) {
	var values []float64
	for _, t := range g.Trials {
		v, ok := r.Metric.Read(t)
		if !ok {
			continue
		}
		values = append(values, v)
		where := ""
		if len(g.Trials) > 1 {
			where = fmt.Sprintf(" in trial %d", t.Repeat)
		}
		if !r.holds(v) && (t.Status == OK || v >= r.Limit && r.Operator[0] != '>') {
			return Breached, r.figure(v) + where
		}
		if r.Metric.Kind == KindOutage && t.Status == OK && t.unrecovered() {
			return Breached, "service never came back" + where
		}
	}
	if lack := r.lack(g); lack != "" {
		return NoData, lack
	}
	worst := slices.Max(values)
	if r.Operator[0] == '>' {
		worst = slices.Min(values)
	}
	return Passed, r.figure(worst) + among(g, "the worst of")
}

func (r Rule) judgeLatency(g Group) (Outcome, string) {
	if g.Status != OK {
		return NoData, r.lack(g)
	}
	var parts []Latency
	for _, t := range g.Trials {
		parts = append(parts, r.Metric.latency(t))
	}
	merged := MergeLatency(parts...)
	v, lack := merged.Strict(r.Metric.percentile), r.lack(g)
	switch {
	case math.IsInf(v, 1) && merged.Missing > 0:
		return Breached, fmt.Sprintf("%s is infinite: %s of %s never arrived (lost, or never confirmed)",
			r.Metric.Name, FormatCount(merged.Missing), plural(merged.Count+merged.Missing, "timed message"))
	case lack != "":
		return NoData, lack
	case math.IsInf(v, 1):
		return NoData, "the results hold no histogram"
	case r.Metric.Name == "max" && r.holds(v) && g.any(func(t *Trial) bool { return t.Shards > 1 }):
		return NoData, "shards time only a sample, which may miss the slowest message"
	}
	return r.outcome(v), r.figure(v) + among(g, "over")
}

// lack says why the group's trials cannot pass the rule, or nothing.
func (r Rule) lack(g Group) string {
	counted := r.Metric.Kind == KindCount
	switch {
	case g.Status != OK:
		return explain("a trial "+g.Status.predicate(), g.Reason)
	case len(r.Metric.values(g.Trials)) < len(g.Trials):
		return r.Metric.absent
	case r.Metric.Name == metricLost.Name && g.Messages.Unseen > 0:
		return "the drain was incomplete, with " + plural(g.Messages.Unseen, "confirmed message") + " unseen"
	case counted && g.doubt() != "":
		return "a trial " + g.doubt()
	case r.Metric.Name == metricLost.Name && g.any(func(t *Trial) bool { return t.Messages.Confirmed == 0 }):
		return "no message was confirmed"
	}
	return ""
}

func (r Rule) outcome(v float64) Outcome {
	if r.holds(v) {
		return Passed
	}
	return Breached
}

func (r Rule) figure(v float64) string { return r.Metric.Name + " was " + r.Metric.Format(v) }

func among(g Group, how string) string {
	if len(g.Trials) == 1 {
		return ""
	}
	return " (" + how + " " + plural(len(g.Trials), "trial") + ")"
}
