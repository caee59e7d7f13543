package results_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"mqbench/results"
	"mqbench/results/resultstest"
)

func compare(t *testing.T, base, next *results.Run) results.Comparison {
	t.Helper()
	c, err := results.Compare(base, next, results.CompareOptions{Tolerance: results.DefaultTolerance})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// suite runs the targets a and b on latency, throughput and a kill.
func suite(seed uint64, repeats int) *results.Run {
	return resultstest.Plan{
		Seed: seed, Repeats: repeats, Noise: 0.01, Targets: []resultstest.Target{{Backend: "a"}, {Backend: "b"}},
		Workloads: []resultstest.Workload{resultstest.Fixed(1000), resultstest.Max(), resultstest.Fault("kill")},
	}.Run()
}

// edited copies a run and edits target a's trials of one workload, or of all.
func edited(run *results.Run, workload string, edit func(*results.Trial)) *results.Run {
	out := *run
	out.Trials = slices.Clone(run.Trials)
	for i := range out.Trials {
		if t := &out.Trials[i]; t.Target == "a" && (workload == "" || t.Workload == workload) {
			t.Faults = slices.Clone(t.Faults)
			edit(t)
		}
	}
	return &out
}

func TestCompareExit(t *testing.T) {
	type trial = results.Trial
	base, next := suite(1, 5), suite(2, 5)
	skip := func(t *trial) { resultstest.Abandon(t, results.Skipped, "no such feature") }
	fail := func(t *trial) { resultstest.Abandon(t, results.Failed, "no broker") }
	broken := func(t *trial) { t.Verdict = results.Broken }
	rate := func(factor float64) func(*trial) { return func(t *trial) { t.Rate.Delivered *= factor } }
	partial, cutShort := *next, *next
	partial.Trials, partial.Planned = next.Trials[:20], 20
	cutShort.Trials = next.Trials[:29]
	for _, c := range []struct {
		name       string
		base, next *results.Run
		exit       int
		reason     string
	}{
		{"unchanged", base, next, 0, ""},
		{"itself", base, base, 0, ""},
		{"slower", base, edited(next, "throughput", rate(0.7)), 3, "regression in a on throughput: delivered rate changed by -"},
		{"faster", base, edited(next, "throughput", rate(1.5)), 0, ""},
		{"significant but tolerated", base, edited(next, "throughput", rate(0.93)), 0, ""},
		{"longer tail", base, edited(next, "latency", func(t *trial) { t.Latency.EndToEnd.P99 *= 2 }), 3, "p99 latency"},
		{"latency at max", base, edited(next, "throughput", func(t *trial) { t.Latency.EndToEnd.P99 *= 2 }), 0, ""},
		{"longer outage", base, edited(next, "kill", func(t *trial) { t.Faults[0].OutageSeconds *= 2 }), 3, "outage"},
		{"no recovery", base, edited(next, "kill", func(t *trial) { t.Faults[0].Recovered = false }), 1, "never recovered"},
		{"newly broken", base, edited(next, "kill", broken), 3, "newly broke its promise"},
		{"always broken", edited(base, "kill", broken), edited(next, "kill", broken), 0, ""},
		{"inconclusive", base, edited(next, "kill", func(t *trial) { t.Verdict = results.Inconclusive }), 1, "inconclusive"},
		{"no deliveries", base, edited(next, "latency", func(t *trial) { t.Latency = results.Latencies{} }), 1, "has no p50"},
		{"failed", base, edited(next, "latency", fail), 1, "in the new run, a on latency failed: no broker"},
		{"failed baseline", edited(base, "latency", fail), next, 1, "in the baseline, a on latency failed"},
		{"newly skipped", base, edited(next, "kill", skip), 1, "skipped in the new run"},
		{"always skipped", edited(base, "kill", skip), edited(next, "kill", skip), 0, ""},
		{"missing", base, &partial, 1, "a on kill is missing"},
		{"added", &partial, base, 0, ""},
		{"cut short", base, &cutShort, 1, "only 29 of 30 planned trials"},
		{"empty", &results.Run{Machine: base.Machine}, next, 1, "no figure"},
		{"one trial", suite(1, 1), edited(suite(2, 1), "throughput", rate(0.1)), 1, "each run needs 5"},
		{"one trial in the baseline", suite(1, 1), next, 1, "one has only 1"},
		{"three steady trials", suite(1, 3), suite(2, 3), 0, ""},
		{"three trials convict", suite(1, 3), edited(suite(2, 3), "throughput", rate(0.5)), 3, "regression"},
		{"three noisy trials", suite(1, 3), edited(suite(2, 3), "throughput", func(t *trial) { t.Rate.Delivered *= float64(t.Repeat) / 2 }), 1, "needs 5"},
	} {
		got := compare(t, c.base, c.next)
		if got.Exit != c.exit || (c.exit == 0) != (len(got.Reasons) == 0) || !strings.Contains(strings.Join(got.Reasons, "\n"), c.reason) {
			t.Errorf("%s: exit %d for %q, want %d for %q", c.name, got.Exit, got.Reasons, c.exit, c.reason)
		}
	}
}

func TestUnclearChangeSaysHowManyTrialsWouldSettleIt(t *testing.T) {
	next := edited(suite(2, 5), "throughput", func(t *results.Trial) { t.Rate.Delivered *= 0.5 + 0.1*float64(t.Repeat) })
	c := compare(t, suite(1, 5), next)
	i := slices.IndexFunc(c.Changes, func(c results.Change) bool { return c.Ruling == results.Unclear })
	if c.Exit != 0 || c.Tested != 8 || i < 0 || c.Changes[i].Needed <= 5 {
		t.Errorf("exit %d, %d tested, changes %+v", c.Exit, c.Tested, c.Changes)
	}
}

func TestCompareRefusesUnfairDifferences(t *testing.T) {
	type trial = results.Trial
	base := suite(1, 5)
	otherCPU, otherKernel := *base, *base
	otherCPU.Machine.CPU, otherKernel.Machine.Kernel = "Other CPU", "7.0"
	for want, c := range map[string]struct {
		next   *results.Run
		unfair bool
	}{
		"CPU: Example CPU against Other CPU":           {&otherCPU, true},
		"kernel: 6.8.0 against 7.0":                    {&otherKernel, false},
		"broker version (a): 1.0 against 2.0":          {edited(base, "", func(t *trial) { t.Broker.Version = "2.0" }), false},
		"durability (a): synced against none":          {edited(base, "", func(t *trial) { t.Durability = "none" }), true},
		"option linger (a on kill): not set against 5": {edited(base, "kill", func(t *trial) { t.Settings.Options = map[string]string{"linger": "5"} }), true},
		"launch setting image (a): not set against q:2": {edited(base, "", func(t *trial) {
			t.Settings.Launch = map[string]string{"network": "loopback", "image": "q:2"}
		}), false},
		"launch setting cpu_limit (a): not set against 1": {edited(base, "", func(t *trial) {
			t.Settings.Launch = map[string]string{"network": "loopback", "cpu_limit": "1"}
		}), true},
	} {
		_, err := results.Compare(base, c.next, results.CompareOptions{})
		if (err != nil) != c.unfair || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", want, err)
		}
		allowed, err := results.Compare(base, c.next, results.CompareOptions{AllowDifferent: true})
		if err != nil || len(allowed.Differences) != 1 || allowed.Differences[0].String() != want {
			t.Errorf("%s: allowed, got %v, %v", want, allowed.Differences, err)
		}
	}
	if _, err := results.Compare(base, threeTrials(resultstest.Max()), results.CompareOptions{}); err == nil {
		t.Error("compared runs that share nothing")
	}
}

func TestDifferencesAmongThreeRuns(t *testing.T) {
	run := func(w resultstest.Workload) *results.Run {
		return resultstest.Plan{Targets: resultstest.Targets()[:2], Workloads: []resultstest.Workload{w, resultstest.Max()}}.Run()
	}
	runs := []*results.Run{run(resultstest.Fixed(100)), run(resultstest.Search()), run(resultstest.Fixed(200))}
	runs[1].Version = "9"
	want := []results.Difference{
		{Name: "workload setting rate", Scope: "latency", Values: []string{"100", "", "200"}, Unfair: true},
		{Name: "mqbench version", Values: []string{"0.0.0", "9", "0.0.0"}},
	}
	if got := results.Differences(runs...); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := results.Differences(runs[0]); len(got) != 0 {
		t.Errorf("one run differs from itself: %v", got)
	}
}
