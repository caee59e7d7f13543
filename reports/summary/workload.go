package summary

import (
	"cmp"
	"fmt"
	"slices"

	"mqbench/results"
)

// HasFaults reports whether the workload plans a fault.
func (w *Workload) HasFaults() bool {
	return slices.ContainsFunc(w.Results, func(r *Result) bool { return r.HasFaults() })
}

// Metric is the figure by which the workload tells targets apart.
func (w *Workload) Metric() results.Metric {
	switch {
	case w.HasFaults():
		return results.MetricOutage
	case slices.ContainsFunc(w.Results, func(r *Result) bool { return r.Estimate(results.MetricDrainRate).Trials > 0 }):
		return results.MetricDrainRate
	case w.Load.Mode == results.ModeFixed:
		return results.MetricP99
	}
	return w.rate()
}

// rate is what was delivered or, where nobody consumes, what was confirmed.
func (w *Workload) rate() results.Metric {
	if w.Load.Consumers == 0 && w.Load.Producers > 0 {
		return results.MetricConfirmedRate
	}
	return results.MetricRate
}

// Of returns a target's result, or nil.
func (w *Workload) Of(target *Target) *Result {
	if i := slices.IndexFunc(w.Results, func(r *Result) bool { return r.Target == target }); i >= 0 {
		return w.Results[i]
	}
	return nil
}

// About describes the load in a line.
func (w *Workload) About() string {
	load := w.Load
	rate := results.FormatRate(load.Rate)
	switch load.Mode {
	case results.ModeMax:
		rate = "as fast as each can sustain"
	case results.ModeSearch:
		rate = "the highest rate that holds " + w.limit()
	}
	parts := []string{rate, results.FormatBytes(float64(load.SizeBytes)), plural(load.Producers, "producer"), plural(load.Consumers, "consumer")}
	if load.Copies > 1 {
		parts = append(parts, results.FormatNumber(load.Copies)+" copies of each message")
	}
	if len(load.Faults) > 0 {
		parts = append(parts, "with "+list(distinct(load.Faults, func(f string) string { return f })).String())
	}
	trials, seconds := 0, 0.0
	for _, r := range w.Results {
		trials = max(trials, len(r.Trials))
		for _, t := range r.Measured {
			seconds = max(seconds, t.Seconds)
		}
	}
	if seconds > 0 {
		parts = append(parts, plural(trials, "trial")+" of "+Elapsed(seconds))
	}
	if len(distinct(w.Results, func(r *Result) string { return outline(r.Load) })) > 1 {
		parts = append(parts, "the load differs between runs")
	}
	return join(" · ", parts...)
}

func outline(l results.Load) string {
	return fmt.Sprint(l.Mode, l.Rate, l.SizeBytes, l.Producers, l.Consumers, l.Copies, l.Faults)
}

// limit says what the workload's searches had to hold.
func (w *Workload) limit() string {
	for _, r := range w.Results {
		for _, t := range r.Trials {
			if t.Search != nil {
				return fmt.Sprintf("p%v under %s", t.Search.Percentile, results.FormatMicros(float64(t.Search.LimitMicros)))
			}
		}
	}
	return "a latency limit"
}

// Elapsed writes a time on a timeline.
func Elapsed(seconds float64) string {
	switch {
	case seconds >= 2*3600:
		return results.FormatNumber(seconds/3600) + " h"
	case seconds >= 300:
		return results.FormatNumber(seconds/60) + " min"
	}
	return results.FormatNumber(seconds) + " s"
}

// Family is a workload, or the points of its sweep.
type Family struct {
	Name   string
	Points []*Workload
}

// Families returns the workloads with each sweep's points together.
func (s *Summary) Families() []Family {
	var families []Family
	for _, points := range partition(s.Workloads, (*Workload).family) {
		families = append(families, Family{points[0].family(), points})
	}
	return families
}

func (w *Workload) family() string {
	if len(w.Load.Sweep) == 0 {
		return w.Name
	}
	return cmp.Or(w.Load.Family, w.Name)
}

// point names a workload within its sweep.
func (w *Workload) point() string {
	var values []string
	for _, value := range w.Load.Sweep {
		values = append(values, value.Name+" "+value.Text)
	}
	return cmp.Or(join(", ", values...), w.Name)
}
