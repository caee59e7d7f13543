package page

import (
	"cmp"
	"slices"
	"strings"

	"mqbench/reports/chart"
	"mqbench/reports/summary"
	"mqbench/results"
)

// load shows latency against load, from searches and from sweeps of the rate.
func (b *builder) load() section {
	s := section{
		ID: "load", Title: "Latency against load",
		Guide: "Latency stays flat until a broker nears its limit, then climbs: a later bend is better. " +
			"A hollow point is a rate that did not hold. A search shows one trial's tries, and its limit as a dashed line.",
	}
	for _, w := range b.Workloads {
		s.add(b.search(w))
	}
	for _, family := range b.Families() {
		if axis := sweptAxis(family); axis == "rate" {
			s.add(b.sweep(family, axis))
		}
	}
	return s
}

func (b *builder) sweeps() section {
	s := section{
		ID: "sweeps", Title: "Sweeps",
		Guide: "How each target responds as one parameter changes. A whisker is the interval of the median trial, " +
			"and a hollow point comes from trials that were not all good.",
	}
	for _, family := range b.Families() {
		if axis := sweptAxis(family); axis != "" && axis != "rate" {
			s.add(b.sweep(family, axis))
		}
	}
	return s
}

// search draws every try of each target's telling trial.
func (b *builder) search(w *summary.Workload) part {
	p := part{Title: w.Name, About: w.About(), Folded: len(w.Load.Sweep) > 0}
	for _, percentile := range []float64{99, 50} {
		lines := chart.Lines{X: chart.Axis{Format: results.FormatNumber, Log: true}, Y: latencyAxis}
		for _, r := range w.Results {
			search := r.Telling().Search
			if search == nil {
				continue
			}
			if search.Percentile == percentile {
				lines.Limit = float64(search.LimitMicros)
			}
			var points []chart.Point
			for _, try := range search.Points {
				point := chart.Point{X: try.Offered, Y: float64(try.P99)}
				if percentile == 50 {
					point.Y = float64(try.P50)
				}
				if !try.Held {
					point.Doubt = cmp.Or(try.Reason, "did not hold")
				}
				points = append(points, point)
			}
			lines.Series = append(lines.Series, b.dotted(r.Target, points))
		}
		p.draw(figure{Title: summary.PercentileName(percentile) + " latency", XTitle: "offered msg/s"}, lines)
	}
	return p
}

func (b *builder) dotted(target *summary.Target, points []chart.Point) chart.Series {
	slices.SortStableFunc(points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
	series := b.series(target, points)
	series.Dots = true
	return series
}

// sweptAxis names the parameter with the most numeric values, or none if no line could be drawn.
func sweptAxis(family summary.Family) string {
	values := map[string][]float64{}
	best, most := "", 1
	for _, w := range family.Points {
		for _, v := range w.Load.Sweep {
			if v.Number == nil || slices.Contains(values[v.Name], *v.Number) {
				continue
			}
			if values[v.Name] = append(values[v.Name], *v.Number); len(values[v.Name]) > most {
				best, most = v.Name, len(values[v.Name])
			}
		}
	}
	return best
}

// sweepPoint is a workload and where it stands on the swept axis.
type sweepPoint struct {
	*summary.Workload
	tick chart.Tick
}

// sweep draws a family along one parameter, once for each combination of the others.
func (b *builder) sweep(family summary.Family, axis string) part {
	var panels []string
	points := map[string][]sweepPoint{}
	for _, w := range family.Points {
		var others []string
		var tick *chart.Tick
		for _, v := range w.Load.Sweep {
			if v.Name != axis {
				others = append(others, v.Name+" "+v.Text)
			} else if v.Number != nil {
				tick = &chart.Tick{Value: *v.Number, Label: v.Text}
			}
		}
		if panel := strings.Join(others, ", "); tick != nil {
			if points[panel] == nil {
				panels = append(panels, panel)
			}
			points[panel] = append(points[panel], sweepPoint{w, *tick})
		}
	}
	p := part{Title: family.Name}
	for _, panel := range panels {
		metrics := []results.Metric{points[panel][0].Metric()}
		if axis == "rate" {
			metrics = append(metrics, results.MetricRate)
		} else if axis == "size" && metrics[0].Name == results.MetricRate.Name {
			metrics = append(metrics, results.MetricByteRate)
		}
		for _, m := range metrics {
			f := figure{Title: m.Title, About: panel, XTitle: axis}
			if m.Unit == results.UnitPerSecond {
				f.Title += ", " + string(m.Unit)
			}
			if axis == "rate" {
				f.XTitle = "offered msg/s"
			}
			p.draw(f, b.sweepChart(points[panel], m))
		}
	}
	return p
}

func (b *builder) sweepChart(points []sweepPoint, m results.Metric) chart.Lines {
	slices.SortStableFunc(points, func(a, b sweepPoint) int { return cmp.Compare(a.tick.Value, b.tick.Value) })
	labels := map[float64]string{}
	var ticks []chart.Tick
	for _, point := range points {
		labels[point.tick.Value], ticks = point.tick.Label, append(ticks, point.tick)
	}
	first, last := ticks[0].Value, ticks[len(ticks)-1].Value
	lines := chart.Lines{
		X: chart.Axis{Format: func(x float64) string { return labels[x] }, Ticks: chart.Thin(ticks), Log: first > 0 && last >= 8*first},
		Y: chart.Axis{Format: m.Format, Log: true},
	}
	switch m.Unit {
	case results.UnitPerSecond:
		lines.Y.Format = results.FormatNumber
	case results.UnitBytesPerSecond:
		lines.Y = chart.Axis{Format: m.Format, Steps: bytesAxis.Steps}
	}
	for _, target := range b.Targets {
		var line []chart.Point
		for _, point := range points {
			r := point.Of(target)
			if r == nil {
				continue
			}
			if value, ok := r.Figure(m); ok {
				e := r.Estimate(m)
				line = append(line, chart.Point{X: point.tick.Value, Y: value, Low: e.Low, High: e.High, Doubt: doubt(r)})
			}
		}
		lines.Series = append(lines.Series, b.dotted(target, line))
	}
	return lines
}
