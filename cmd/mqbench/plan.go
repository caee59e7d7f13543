package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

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
		lines := append(obstacles(host, plan), plan.Suite.Notes...)
		for _, left := range plan.LeftOut {
			lines = append(lines, fmt.Sprintf("%s is left out: %s", left.Backend, left.Reason))
		}
		for _, threshold := range plan.Suite.Thresholds {
			lines = append(lines, "Threshold: "+threshold.Rule)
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
