package page

import (
	"math"

	"mqbench/reports/chart"
	"mqbench/reports/summary"
	"mqbench/results"
)

// percentiles are about evenly spaced on an axis of 1/(1-p).
var percentiles = []float64{50, 75, 90, 95, 97.5, 99, 99.5, 99.75, 99.9, 99.95, 99.975, 99.99, 99.995, 99.999, 99.9999}

func rarity(percentile float64) float64 { return 100 / (100 - percentile) }

func (b *builder) latency() section {
	s := b.section(b.Latency)
	byTrial := s.Parts
	s.Parts = nil
	var unranked []part
	for _, w := range b.Workloads {
		if w.HasFaults() {
			continue
		}
		p := part{Title: w.Name, About: w.About(), Folded: len(w.Load.Sweep) > 0 || w.Load.Mode != results.ModeFixed}
		if w.Load.Mode != results.ModeFixed {
			p.Paragraphs = []string{"Each target ran at its own rate, so these latencies are not ranked."}
		}
		p.draw(figure{Title: "End to end", XTitle: "percentile"},
			b.percentileChart(w, func(l results.Latencies) results.Latency { return l.EndToEnd }))
		if len(w.Load.Sweep) == 0 {
			p.draw(figure{Title: "From send to confirm", XTitle: "percentile"},
				b.percentileChart(w, func(l results.Latencies) results.Latency { return l.Confirm }))
		}
		if p.Folded && len(p.Figures) > 0 {
			unranked = append(unranked, p)
		} else {
			s.add(p)
		}
	}
	if len(s.Parts) == 0 && len(unranked) > 0 {
		unranked[0].Folded = false
	}
	s.Parts = append(append(s.Parts, byTrial...), unranked...)
	return s
}

func (b *builder) percentileChart(w *summary.Workload, of func(results.Latencies) results.Latency) chart.Lines {
	names := map[float64]string{}
	lines := chart.Lines{Y: latencyAxis, X: chart.Axis{Log: true, Format: func(x float64) string { return names[x] }}}
	for _, percentile := range percentiles {
		names[rarity(percentile)] = summary.PercentileName(percentile)
	}
	furthest := 0.0
	for _, r := range w.Results {
		points := percentilePoints(of(r.Latency), doubt(r))
		if len(points) > 0 {
			furthest = math.Max(furthest, points[len(points)-1].X)
		}
		lines.Series = append(lines.Series, b.series(r.Target, points))
	}
	for _, percentile := range []float64{50, 90, 99, 99.9, 99.99, 99.999} {
		if x := rarity(percentile); x <= furthest {
			lines.X.Ticks = append(lines.X.Ticks, chart.Tick{Value: x, Label: names[x]})
		}
	}
	return lines
}

// percentilePoints goes as far into the tail as there are messages to tell percentiles apart.
func percentilePoints(l results.Latency, doubt string) []chart.Point {
	var points []chart.Point
	for _, percentile := range percentiles {
		if len(points) > 0 && math.Round(rarity(percentile)) > float64(l.Count) {
			break
		}
		value, ok := l.At(percentile)
		if !ok {
			break
		}
		point := chart.Point{X: rarity(percentile), Y: value, Doubt: doubt}
		if l.Missing > 0 {
			point.Doubt = "some never arrived"
		} else if summary.TooFew(l.Count, percentile) {
			point.Doubt = "few samples"
		}
		points = append(points, point)
	}
	return points
}

// doubt is the word that qualifies a result's figures, if any does.
func doubt(r *summary.Result) string {
	if r.Status == results.OK && r.Verdict != results.Broken && r.Verdict != results.Inconclusive {
		return ""
	}
	return summary.Badge(r.Status, r.Verdict).Text
}
