package page

import (
	"maps"
	"slices"
	"strings"

	"mqbench/reports/chart"
	"mqbench/reports/summary"
	"mqbench/results"
)

// pointLimit shares a fixed number of points among all timelines, which bounds the page's size.
func (b *builder) pointLimit() int {
	const budget, linesPerTrial, least, most = 120_000, 16, 20, 600
	return min(max(budget/(linesPerTrial*len(b.Trials)), least), most)
}

func (b *builder) rates(t *summary.Trial, values []int64) []chart.Point {
	return chart.Extremes(values[:activeSteps(t)], t.Series.StepSeconds, b.pointLimit())
}

func (b *builder) peaks(t *summary.Trial, values []int64) []chart.Point {
	return chart.Peaks(values[:activeSteps(t)], t.Series.StepSeconds, b.pointLimit())
}

func (b *builder) gauge(t *summary.Trial, name string) []chart.Point {
	points := chart.Peaks(t.Series.Gauges[name], t.Series.GaugeStepSeconds, b.pointLimit())
	end := max(length(t), t.Seconds)
	return slices.DeleteFunc(points, func(p chart.Point) bool { return p.X > end })
}

// activeSteps leaves out the end of a drain in which nothing moved.
func activeSteps(t *summary.Trial) int {
	s, end := t.Series, t.Seconds
	for _, f := range t.Faults {
		end = max(end, f.AtSeconds+f.OutageSeconds)
	}
	n := len(s.Delivered)
	for n > 1 && float64(n-1)*s.StepSeconds >= end && s.Delivered[n-1]+s.Confirmed[n-1]+s.Delivered[n-2] == 0 {
		n--
	}
	return n
}

func length(t *summary.Trial) float64 { return float64(activeSteps(t)) * t.Series.StepSeconds }

// bands shades each fault, the consumers' hold before it and the rest of its outage. Only the first is labelled.
func bands(t *summary.Trial) []chart.Band {
	var shaded []chart.Band
	for i, f := range t.Faults {
		if f.HoldSeconds > 0 {
			shaded = append(shaded, chart.Band{From: f.AtSeconds - f.HoldSeconds, To: f.AtSeconds, Class: "hold"})
		}
		if f.OutageSeconds > f.ForSeconds && !f.Permanent {
			shaded = append(shaded, chart.Band{From: f.AtSeconds + f.ForSeconds, To: f.AtSeconds + f.OutageSeconds, Class: "outage"})
		}
		band := chart.Band{From: f.AtSeconds, To: f.AtSeconds + f.ForSeconds, Class: "fault"}
		if f.Permanent {
			band.To = length(t)
		}
		if i == 0 {
			band.Label = summary.FaultName(f)
		}
		shaded = append(shaded, band)
	}
	return shaded
}

// gaugeAxis makes a title and an axis from a gauge's name, which ends in its unit.
func gaugeAxis(name string) (string, chart.Axis) {
	titles := map[string]string{
		"broker_cpu_cores": "Broker CPU, cores", "broker_memory_bytes": "Broker memory",
		"broker_written_bytes": "Written to disk a second", "broker_data_bytes": "Data on disk",
	}
	stem, inBytes := strings.CutSuffix(name, "_bytes")
	title, known := titles[name]
	if !known {
		title = strings.ReplaceAll(stem, "_", " ")
		if inBytes {
			title += " size"
		}
	}
	if inBytes {
		return title, bytesAxis
	}
	return title, numberAxis
}

// rateChart shows what was confirmed and delivered in one trial.
func (b *builder) rateChart(t *summary.Trial, deliveredClass string, seconds float64) chart.Lines {
	// The burst that catches up after a fault would flatten the rest.
	ceiling := 0.0
	if len(t.Faults) > 0 && t.Load.Mode == results.ModeFixed {
		ceiling = 3 * t.Load.Rate * max(t.Load.Copies, 1)
	}
	return chart.Lines{X: timeAxis(seconds), Y: numberAxis, Ceiling: ceiling, Bands: bands(t), Series: []chart.Series{
		{Name: "confirmed", Class: "under", Points: b.rates(t, t.Series.Confirmed)},
		{Name: "delivered", Class: deliveredClass, Points: b.rates(t, t.Series.Delivered)},
	}}
}

// faults follows the matrix with a small timeline for each target.
func (b *builder) faults() section {
	const mostOpen = 14
	s := b.section(b.Faults)
	shown := 0
	for _, w := range b.Workloads {
		if !w.HasFaults() {
			continue
		}
		p := part{
			Title: w.Name, Small: true, Folded: shown >= mostOpen,
			About: "Messages a second: delivered in colour, confirmed in grey beneath. A hollow point is off the scale.",
		}
		seconds := 0.0
		for _, r := range w.Results {
			seconds = max(seconds, length(r.Telling()))
		}
		for _, r := range w.Results {
			t := r.Telling()
			f := figure{Title: r.Target.Name, Target: r.Target, Verdict: new(summary.Badge(t.Status, t.Verdict)), About: t.Outline()}
			f.Verdict.Trial = t
			if len(r.Trials) > 1 {
				f.About = trialName(t) + " · " + f.About
			}
			p.draw(f, b.rateChart(t, b.colours[r.Target]+" solid", seconds))
		}
		p.Legend, shown = nil, shown+len(p.Figures)
		s.add(p)
	}
	return s
}

// overTime overlays the targets' timelines for each workload without faults.
func (b *builder) overTime() section {
	const (
		mostOpen = 1
		// A trial this long is about how things change, and gets larger charts.
		longSeconds = 120
	)
	s := section{
		ID: "time", Title: "Over time",
		Guide: "One trial of each target, from the end of warm-up. A steady broker draws level lines. " +
			"Long trials show the peak of each stretch, and for the rate its trough too, so no spike is smoothed away.",
	}
	for _, w := range b.Plain() {
		var trials []*summary.Trial
		seconds, gauges := 0.0, map[string][]float64{}
		for _, r := range w.Results {
			t := r.Telling()
			trials, seconds = append(trials, t), max(seconds, length(t))
			maps.Copy(gauges, t.Series.Gauges)
		}
		p := part{Title: w.Name, About: w.About(), Folded: len(s.Parts) >= mostOpen && seconds < longSeconds, Small: seconds < longSeconds}
		overlay := func(title string, y chart.Axis, points func(*summary.Trial) []chart.Point) {
			lines := chart.Lines{X: timeAxis(seconds), Y: y}
			for _, t := range trials {
				lines.Series = append(lines.Series, b.series(t.Result.Target, points(t)))
			}
			p.draw(figure{Title: title}, lines)
		}
		overlay("Delivered, "+string(results.UnitPerSecond), numberAxis, func(t *summary.Trial) []chart.Point { return b.rates(t, t.Series.Delivered) })
		overlay("p99 latency", latencyAxis, func(t *summary.Trial) []chart.Point { return b.peaks(t, t.Series.P99) })
		overlay("Backlog, messages", numberAxis, func(t *summary.Trial) []chart.Point { return b.peaks(t, t.Series.Backlog) })
		for _, name := range slices.Sorted(maps.Keys(gauges)) {
			title, axis := gaugeAxis(name)
			overlay(title, axis, func(t *summary.Trial) []chart.Point { return b.gauge(t, name) })
		}
		s.add(p)
	}
	return s
}
