package results_test

import (
	"slices"
	"strings"
	"testing"

	"mqbench/results"
	"mqbench/results/resultstest"
)

// threeTrials has one target, whose p99 is near 2.6 ms and whose outage is near 3 s.
func threeTrials(w resultstest.Workload) *results.Run {
	return resultstest.Plan{Targets: []resultstest.Target{{Backend: "q"}}, Workloads: []resultstest.Workload{w}, Repeats: 3}.Run()
}

func judge(t *testing.T, run *results.Run, text string, targets, workloads []string) []results.Judgement {
	t.Helper()
	rule, err := results.ParseRule(text)
	if err != nil {
		t.Fatal(err)
	}
	return run.Judge(rule, targets, workloads)
}

func TestJudge(t *testing.T) {
	type trial = results.Trial
	unchanged := func(*trial) {}
	for _, c := range []struct {
		name, rule string
		second     func(*trial)
		want       results.Outcome
		detail     string
	}{
		{"fast enough", "p99<50ms", unchanged, results.Passed, "ms (over 3 trials)"},
		{"too slow", "p99<1ms", unchanged, results.Breached, "p99 was 2."},
		{"one slow trial is the tail", "p99<50ms", func(t *trial) { t.Latency.EndToEnd = resultstest.Latency(1e5, 20_000) }, results.Breached, "p99 was"},
		{"missing are late", "p99<1h", func(t *trial) { t.Latency.EndToEnd.Missing = 700 }, results.Breached, "700 of 60,700 timed messages never arrived"},
		{"few missing", "p99<50ms", func(t *trial) { t.Latency.EndToEnd.Missing = 5 }, results.Passed, ""},
		{"one missing is the max", "max<1h", func(t *trial) { t.Latency.EndToEnd.Missing = 1 }, results.Breached, "infinite"},
		{"a sample has no max", "max<1h", func(t *trial) { t.Shards = 4 }, results.NoData, "only a sample"},
		{"nothing timed", "p99<50ms", func(t *trial) { t.Latency.EndToEnd = results.Latency{} }, results.NoData, "no message was timed"},
		{"rate by median", "rate>=990", func(t *trial) { t.Rate.Delivered = 5 }, results.Passed, "1,000 msg/s (the median of 3 trials)"},
		{"rate too low", "rate>1k", unchanged, results.Breached, ""},
		{"no loss", "lost==0", unchanged, results.Passed, "lost was 0"},
		{"loss in one trial", "lost==0", func(t *trial) { t.Messages.Lost = 1 }, results.Breached, "lost was 1 in trial 2"},
		{"loss in an invalid trial", "lost==0", func(t *trial) { t.Messages.Lost, t.Status = 1, results.Invalid }, results.Breached, ""},
		{"shortage in a failed trial", "delivered>=10k", func(t *trial) { t.Messages.Delivered, t.Status = 1, results.Failed }, results.NoData, "failed"},
		{"shortage", "delivered>=10k", func(t *trial) { t.Messages.Delivered = 1 }, results.Breached, ""},
		{"unseen", "lost==0", func(t *trial) { t.Messages.Unseen = 10 }, results.NoData, "10 confirmed messages unseen"},
		{"inconclusive", "lost==0", func(t *trial) { t.Verdict = results.Inconclusive }, results.NoData, "inconclusive"},
		{"nothing confirmed", "lost==0", func(t *trial) { t.Messages.Confirmed = 0 }, results.NoData, "no message was confirmed"},
		{"order not judged", "reordered==0", func(t *trial) { t.Messages.OrderJudged = false }, results.NoData, "no order"},
		{"no cost", "cpu<1s", func(t *trial) { t.Cost = nil }, results.NoData, "not measured"},
		{"short outage", "outage<5s", unchanged, results.Passed, "the worst of 3 trials"},
		{"one long outage", "outage<5s", func(t *trial) { t.Faults[0].OutageSeconds = 6 }, results.Breached, "6 s in trial 2"},
		{"endless outage", "outage<1h", func(t *trial) { t.Faults[0].Recovered = false }, results.Breached, "never came back"},
		{"fault not injected", "outage<5s", func(t *trial) { t.Faults = nil }, results.NoData, "no fault"},
		{"no backlog", "rate.drain>1", unchanged, results.NoData, "covers no trial"},
	} {
		run := threeTrials(resultstest.Fault("kill"))
		c.second(&run.Trials[1])
		got := judge(t, run, c.rule, nil, nil)
		if len(got) != 1 || got[0].Outcome != c.want || !strings.Contains(got[0].Detail, c.detail) || got[0].Rule != c.rule {
			t.Errorf("%s: got %+v, want %s with %q", c.name, got, c.want, c.detail)
		}
	}
}

func TestNoThresholdPassesOnAnIncompleteRun(t *testing.T) {
	damage := map[string]func(*results.Run){
		"never run":       func(r *results.Run) { r.Trials = r.Trials[:2] },
		"none run":        func(r *results.Run) { r.Trials = nil },
		"run interrupted": func(r *results.Run) { r.Interrupted = true },
	}
	for _, status := range []results.Status{results.Invalid, results.Failed, results.Skipped, results.Interrupted} {
		damage[string(status)] = func(r *results.Run) { r.Trials[2].Status = status }
	}
	w := resultstest.Fault("kill")
	w.Backlog = true
	for _, metric := range results.Metrics {
		rule := results.Rule{Text: metric.Name, Metric: metric, Operator: "<", Limit: 1e12}
		whole := threeTrials(w)
		if got := whole.Judge(rule, nil, nil); got[0].Outcome != results.Passed {
			t.Errorf("a whole run gives %+v", got)
		}
		for name, apply := range damage {
			run := *whole
			run.Trials = slices.Clone(run.Trials)
			apply(&run)
			if got := run.Judge(rule, nil, nil); len(got) != 1 || got[0].Outcome != results.NoData {
				t.Errorf("%s: got %+v", name, got)
			}
		}
	}
}

func TestJudgeSelects(t *testing.T) {
	run := resultstest.Plan{
		Targets:   []resultstest.Target{{Backend: "q", Label: "q1"}, {Backend: "q", Label: "q2"}, {Backend: "r"}},
		Workloads: append(resultstest.Sweep(resultstest.Fixed(0), "rate", 100, 200), resultstest.Fault("kill")),
	}.Run()
	for _, c := range []struct{ rule, targets, workloads, want string }{
		{"p99<1s", "q", "kill", "q1 kill passed; q2 kill passed"},
		{"p99<1s", "q2", "latency", "q2 latency/rate=100 passed; q2 latency/rate=200 passed"},
		{"outage<9s", "r", "", "r kill passed"},
		{"outage<9s", "r", "latency/rate=100", "r latency/rate=100 no-data"},
		{"p99<1s", "r typo", "kill", "r kill passed; typo  no-data"},
		{"p99<1s", "r", "kill typo", "r kill passed;  typo no-data"},
	} {
		var got []string
		for _, j := range judge(t, run, c.rule, strings.Fields(c.targets), strings.Fields(c.workloads)) {
			got = append(got, j.Target+" "+j.Workload+" "+string(j.Outcome))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%+v gives %q", c, got)
		}
	}
}
