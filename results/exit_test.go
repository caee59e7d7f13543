package results_test

import (
	"strings"
	"testing"

	"mqbench/results"
	"mqbench/results/resultstest"
)

func TestExit(t *testing.T) {
	type run = results.Run
	status := func(s results.Status) func(*run) {
		return func(r *run) { resultstest.Abandon(&r.Trials[0], s, "why") }
	}
	verdict := func(v results.Verdict) func(*run) { return func(r *run) { r.Trials[1].Verdict = v } }
	threshold := func(o results.Outcome) func(*run) {
		return func(r *run) { r.Thresholds = append(r.Thresholds, results.Judgement{Rule: "p99<1s", Outcome: o}) }
	}
	meets := func(m bool) func(*run) {
		return func(r *run) {
			r.Evaluation = append(r.Evaluation, results.Evaluation{Meets: m, Reasons: []string{"why"}})
		}
	}
	unjudged := func(incomplete bool) func(*run) {
		return func(r *run) { r.Evaluation = append(r.Evaluation, results.Evaluation{Incomplete: incomplete}) }
	}
	interrupt := func(r *run) { r.Interrupted = true }
	edits := func(all ...func(*run)) []func(*run) { return all }
	for i, c := range []struct {
		edits  []func(*run)
		code   int
		reason string
	}{
		{edits(threshold(results.Passed), verdict(results.NotPromised)), 0, ""},
		{edits(status(results.Skipped)), 0, ""},
		{edits(status(results.Skipped), verdict(results.Inconclusive)), 1, "q on latency was inconclusive"},
		{edits(status(results.Failed)), 1, "q on latency failed: why"},
		{edits(status(results.Invalid)), 1, "was invalid"},
		{edits(func(r *run) { r.Planned++ }), 1, "only 3 of 4 planned trials"},
		{edits(threshold(results.NoData)), 1, "p99<1s has no data"},
		{edits(threshold(results.NoData), threshold(results.Breached)), 3, "p99<1s was breached"},
		{edits(status(results.Failed), verdict(results.Broken)), 3, "broke its promise"},
		{edits(status(results.Interrupted)), 130, "interrupted"},
		{edits(verdict(results.Broken), interrupt), 130, "interrupted"},
		{edits(meets(false), meets(true), status(results.Failed), verdict(results.Broken)), 0, ""},
		{edits(meets(false)), 3, "no backend meets"},
		{edits(unjudged(false)), 1, "not all could be judged"},
		{edits(unjudged(false), meets(false)), 3, "no backend meets"},
		{edits(unjudged(true), meets(false)), 1, "not all could be judged"},
		{edits(unjudged(true), meets(true)), 0, ""},
		{edits(meets(true), interrupt), 130, "interrupted"},
	} {
		r := threeTrials(resultstest.Fixed(100))
		for _, edit := range c.edits {
			edit(r)
		}
		code, reasons := r.Exit()
		if code != c.code || (code == 0) != (len(reasons) == 0) || code != 0 && !strings.Contains(reasons[0], c.reason) {
			t.Errorf("case %d: exit %d for %q, want %d for %q", i, code, reasons, c.code, c.reason)
		}
	}
}
