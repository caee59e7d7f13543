package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"mqbench/backends"
	"mqbench/backends/sqs"
	"mqbench/internal/runner"
	"mqbench/results"
	"mqbench/workloads"
)

// outline gives the number of trials that will run, and about how long they take.
func outline(lengths []time.Duration) string {
	var total time.Duration
	trials := 0
	for _, length := range lengths {
		if total += length; length > 0 {
			trials++
		}
	}
	return fmt.Sprintf("%s, about %s", plural(trials, "trial"), roughly(total))
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return results.FormatCount(int64(n)) + " " + noun
}

func roughly(d time.Duration) string {
	switch {
	case d < 100*time.Second:
		return fmt.Sprintf("%.0f s", d.Seconds())
	case d < 100*time.Minute:
		return fmt.Sprintf("%.0f min", d.Minutes())
	default:
		return fmt.Sprintf("%.1f h", d.Hours())
	}
}

// writeTable aligns the tab-separated cells of what fill writes.
func writeTable(w io.Writer, fill func(row func(format string, args ...any))) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fill(func(format string, args ...any) { fmt.Fprintln(table, printable(fmt.Sprintf(format, args...))) })
	return table.Flush()
}

func writePlan(w io.Writer, host *runner.Host, plan *runner.Plan) error {
	return writeTable(w, func(row func(string, ...any)) {
		row("Suite %s: %s\n\nTargets", plan.Suite.Name, outline(host.Lengths(plan.Steps())))
		for _, t := range plan.Targets {
			row("  %s\t%s\t%s\t%s", t.Label, t.Promise(), t.Launcher, product(t))
		}
		row("\nWorkloads")
		for _, workload := range plan.Suite.Workloads {
			row("  %s\t%s", workload.Name, describe(workload))
		}
		lines := slices.Concat(obstacles(host, plan), forecasts(host, plan), plan.Suite.Notes)
		for _, left := range plan.LeftOut {
			lines = append(lines, fmt.Sprintf("%s is left out: %s", left.Backend, left.Reason))
		}
		for _, threshold := range plan.Suite.Thresholds {
			scope := cmp.Or(strings.Join(slices.Concat(threshold.Targets, threshold.Workloads), ", "), "all")
			lines = append(lines, fmt.Sprintf("Threshold: %s, for %s", threshold.Rule, scope))
		}
		if len(lines) > 0 {
			row("\n%s", strings.Join(lines, "\n"))
		}
	})
}

func product(t *runner.Target) string {
	if t.Capabilities.Emulator && !strings.Contains(t.Capabilities.Product, "emulator") {
		return t.Capabilities.Product + " (emulator)"
	}
	return t.Capabilities.Product
}

// obstacles names the trials that will not run.
func obstacles(host *runner.Host, plan *runner.Plan) []string {
	var lines []string
	add := func(what string, err error) {
		fate := "cannot run"
		if errors.Is(err, errors.ErrUnsupported) {
			fate = "is skipped"
		}
		lines = append(lines, fmt.Sprintf("%s %s: %v", what, fate, err))
	}
	for _, t := range plan.Targets {
		if t.Obstacle != nil {
			add(t.Label, t.Obstacle)
			continue
		}
		for _, w := range plan.Suite.Workloads {
			if _, err := host.Fit(t, w); err != nil {
				add(t.Label+" on "+w.Name, err)
			}
		}
	}
	return lines
}

// forecasts says how many requests each target on real AWS will be billed for.
func forecasts(host *runner.Host, plan *runner.Plan) []string {
	var lines []string
	for _, t := range plan.Targets {
		if t.Backend.Name != sqs.Backend.Name || t.Obstacle != nil || sqs.RequestLimit(t.Target) == 0 {
			continue
		}
		// Probes and an evaluation choose their loads as they go.
		least, most, open := 0.0, 0.0, len(plan.Suite.Workloads) == 0
		for _, w := range plan.Suite.Workloads {
			if _, err := host.Fit(t, w); err == nil {
				traffic, whole := trafficOf(w)
				low, high := traffic.Requests(t.Target)
				least, most, open = least+low*float64(plan.Suite.Trials), most+high*float64(plan.Suite.Trials), open || !whole
			}
		}
		lines = append(lines, t.Label+" is real AWS: "+forecast(int64(least), int64(most), int64(sqs.RequestLimit(t.Target)), open))
	}
	return lines
}

func withForecasts(headline string, host *runner.Host, plan *runner.Plan) string {
	return strings.Join(append([]string{headline}, forecasts(host, plan)...), "\n")
}

// trafficOf gives what a workload is known to send, and whether that is all.
func trafficOf(w workloads.Workload) (traffic sqs.Traffic, whole bool) {
	load, warmupRate := w.Load(), w.MeanRate()
	if len(w.Steps) > 0 {
		warmupRate = w.Steps[0].From
	}
	messages := warmupRate*w.Warmup.Seconds() + w.MeanRate()*w.Duration.Seconds() + float64(w.Count) + float64(w.Backlog)/float64(w.MeanSize())
	paced := load.Mode == results.ModeFixed || load.Mode == results.ModeMax && w.Count > 0 && w.Warmup == 0
	return sqs.Traffic{
		Messages: messages, MeanBytes: w.MeanSize(), Length: w.Length(), Tuning: w.Tuning(),
		Queues: w.Queues, Producers: load.Producers, Consumers: load.Consumers,
	}, paced && w.Backlog == 0 && !slices.Contains(w.Needs(), backends.Retry)
}

func forecast(least, most, limit int64, open bool) string {
	count := results.FormatCount
	expected := fmt.Sprintf("expect %s to %s billable requests, the fewer the fuller the batches", count(least), count(most))
	switch {
	case open && least == 0:
		expected = "the number of billable requests depends on how fast SQS is"
	case open:
		expected = fmt.Sprintf("expect at least %s billable requests, and more the faster SQS is", count(least))
	}
	switch {
	case least > limit:
		return fmt.Sprintf("%s. --max-requests will stop the run early, at %s.", expected, count(limit))
	case open || most > limit:
		return fmt.Sprintf("%s. --max-requests may stop the run early, at %s.", expected, count(limit))
	}
	return fmt.Sprintf("%s. --max-requests is %s.", expected, count(limit))
}

func describe(w workloads.Workload) string {
	load := w.Load()
	rate := string(load.Mode) + " rate"
	switch load.Mode {
	case results.ModeFixed:
		rate = results.FormatRate(load.Rate)
	case results.ModeSearch:
		rate = "search for " + w.Limit.String()
	}
	length := w.Duration.String()
	if w.Count > 0 {
		length = plural(int(w.Count), "message")
	}
	parts := []string{
		rate, results.FormatBytes(float64(load.SizeBytes)), plural(w.Queues, "queue"),
		plural(load.Producers, "producer"), plural(load.Consumers, "consumer"), fmt.Sprintf("%s after %s of warm-up", length, w.Warmup),
	}
	if w.Backlog > 0 {
		parts = append(parts, "a backlog of "+results.FormatBytes(float64(w.Backlog)))
	}
	for _, fault := range w.Faults {
		parts = append(parts, fault.String())
	}
	return strings.Join(parts, ", ")
}
