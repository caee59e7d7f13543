//go:build linux

package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"mqbench/results"
)

const startUpTargetMicros = 50_000

// spread is a median and the range around it.
type spread struct{ median, low, high float64 }

func spreadOf(values []float64) spread {
	sorted, n := slices.Sorted(slices.Values(values)), len(values)
	return spread{(sorted[(n-1)/2] + sorted[n/2]) / 2, sorted[0], sorted[n-1]}
}

// comparison is one figure of both sides. Its ratios are those of turns that ran next to each other.
type comparison struct {
	ours, theirs float64
	ratio        spread
}

func (r row) compare(figure func(turn) float64) comparison {
	var ours, theirs, ratios []float64
	for i := range r.ours {
		a, b := figure(r.ours[i]), figure(r.theirs[i])
		ours, theirs, ratios = append(ours, a), append(theirs, b), append(ratios, a/b)
	}
	return comparison{spreadOf(ours).median, spreadOf(theirs).median, spreadOf(ratios)}
}

func (c comparison) cell(format func(float64) string) string {
	if c.theirs == 0 {
		return format(c.ours) + " / not given"
	}
	return fmt.Sprintf("**%.2f** (%.2f–%.2f)<br>%s / %s", c.ratio.median, c.ratio.low, c.ratio.high, format(c.ours), format(c.theirs))
}

func rateOf(t turn) float64 { return t.rate }
func cpuOf(t turn) float64  { return t.cpuMicros }

// verdict judges the medians of a flat-out load.
func (r row) verdict() string {
	if r.cpuTarget == 0 {
		return "no target"
	}
	var missed []string
	if r.compare(rateOf).ratio.median < 1 {
		missed = append(missed, "throughput ≥ 1")
	}
	if cpu := r.compare(cpuOf).ratio.median; cpu > r.cpuTarget {
		missed = append(missed, fmt.Sprintf("CPU ≤ %g", r.cpuTarget))
	} else if r.cpuGoal > 0 && cpu > r.cpuGoal {
		missed = append(missed, fmt.Sprintf("CPU goal ≤ %g", r.cpuGoal))
	}
	if len(missed) == 0 {
		return "met"
	}
	return "**missed**: " + strings.Join(missed, ", ")
}

// miscounts names each turn in which a side did not send and deliver exactly its load.
func (r row) miscounts() (found []string) {
	check := func(side string, turns []turn) {
		for _, t := range turns {
			if t.sent != r.count || t.delivered != r.count {
				found = append(found, fmt.Sprintf("on %s, %s sent %d and delivered %d of %d", r.backend.Name, side, t.sent, t.delivered, r.count))
			}
		}
	}
	check("mqbench", r.ours)
	check(r.peer, r.theirs)
	return found
}

func printReport(w io.Writer, m results.Machine, rows []row, startUps []float64) {
	line := func(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
	flatOut := line("Backend, level", "Peer", "Size", "Messages a second", "CPU for a message", "Peak memory", "Targets") + strings.Repeat("|---", 7) + "|\n"
	fixed := line("Backend, level", "Peer", "Load", "Median confirm", "p99 confirm") + strings.Repeat("|---", 5) + "|\n"
	var miscounts []string
	for _, r := range rows {
		miscounts = append(miscounts, r.miscounts()...)
		name, size := r.backend.Name+", "+string(r.target.Durability), results.FormatBytes(float64(r.size))
		if r.rate == 0 {
			flatOut += line(name, r.peer, size, r.compare(rateOf).cell(results.FormatNumber), r.compare(cpuOf).cell(results.FormatMicros),
				r.compare(func(t turn) float64 { return t.peakBytes }).cell(results.FormatBytes), r.verdict())
			continue
		}
		typical := r.compare(func(t turn) float64 { return t.typical }).cell(results.FormatMicros)
		if r.meanLatency {
			typical += " (means)"
		}
		fixed += line(name, r.peer, size+" at "+results.FormatRate(float64(r.rate)), typical,
			r.compare(func(t turn) float64 { return t.p99 }).cell(results.FormatMicros))
	}
	counts := "Counts agree: in every turn, each side sent and delivered exactly the messages asked for."
	if len(miscounts) > 0 {
		counts = "Counts **differ**: " + strings.Join(miscounts, "; ") + "."
	}
	startUp, verdict := spreadOf(startUps), "met"
	if startUp.median > startUpTargetMicros {
		verdict = "**missed**"
	}
	fmt.Fprintf(w, "%s, %d cores, %s, Linux %s, %s, %s.\n\n%s\n%s\n%s\n\nStart-up (`mqbench --version`): %s (%s–%s). Target %s: %s.\n",
		m.CPU, m.Cores, results.FormatBytes(float64(m.MemoryBytes)), m.Kernel, m.FileSystem, m.Go, flatOut, fixed, counts,
		results.FormatMicros(startUp.median), results.FormatMicros(startUp.low), results.FormatMicros(startUp.high),
		results.FormatMicros(startUpTargetMicros), verdict)
}
