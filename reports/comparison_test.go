package reports_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"mqbench/reports"
	"mqbench/results"
	"mqbench/results/resultstest"
)

func comparisonOf(t *testing.T, base, next *results.Run, markdown bool) string {
	t.Helper()
	c, err := results.Compare(base, next, results.CompareOptions{Tolerance: results.DefaultTolerance, AllowDifferent: true})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := reports.Comparison(&out, c, markdown); err != nil {
		t.Fatal(err)
	}
	t.Log("\n" + out.String())
	return out.String()
}

func TestComparisonSaysWhatChanged(t *testing.T) {
	plan := resultstest.Plan{
		Seed: 1, Repeats: 5, Targets: resultstest.Targets()[4:],
		Workloads: []resultstest.Workload{resultstest.Fixed(1000), resultstest.Max(), resultstest.Fault("kill")},
	}
	base := plan.Run()
	plan.Seed++
	unchanged := plan.Run()
	plan.Targets[0].Latency = 400 * time.Microsecond
	slower := plan.Run()
	slower.Machine.CPU = "Other CPU"
	plan.Repeats = 1
	once := plan.Run()
	noisy := *base
	noisy.Trials = append([]results.Trial(nil), base.Trials...)
	noisy.Trials[0].Latency.EndToEnd.P99 *= 3
	for _, c := range []struct {
		next *results.Run
		want string
	}{
		{unchanged, `Passed\W+no figure is worse.*sqlite on kill was skipped.*sqs \(emulator\)\W+p50.*within tolerance`},
		{slower, `CPU †.*Example CPU.*Other CPU.*Failed.*regression in nats on latency: p50.*µs.*5\+5.*% to \+.*regressed`},
		{once, `Not passed.*each run needs 5.*5\+1.*too few trials`},
		{&noisy, `Passed, with doubts.*Worse, but not significantly.*nats on latency: p99.*unclear`},
	} {
		for _, markdown := range []bool{false, true} {
			if !regexp.MustCompile("(?s)" + c.want).MatchString(comparisonOf(t, base, c.next, markdown)) {
				t.Errorf("with markdown %v, the comparison does not match %s", markdown, c.want)
			}
		}
	}
}

func TestComparisonKeepsLabelsAsText(t *testing.T) {
	const label = "<img src=x>|\x1b[2J"
	w := resultstest.Max()
	w.Name = label
	plan := resultstest.Plan{Repeats: 3, Targets: []resultstest.Target{{Backend: label}}, Workloads: []resultstest.Workload{w}}
	base := plan.Run()
	plan.Targets[0].Capacity = 100
	next := plan.Run()
	next.Machine.CPU = label
	if out := comparisonOf(t, base, next, true); strings.Contains(out, "<img") || !strings.Contains(out, `&gt;\|`) {
		t.Error("a label became Markdown")
	}
	if strings.Contains(comparisonOf(t, base, next, false), "\x1b") {
		t.Error("a label reached the terminal as a control sequence")
	}
}
