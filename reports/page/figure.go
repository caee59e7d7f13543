package page

import (
	"html/template"
	"slices"
	"strings"

	"mqbench/reports/chart"
	"mqbench/reports/summary"
	"mqbench/results"
)

type figure struct {
	Title, About, XTitle string
	Target               *summary.Target
	Verdict              *summary.Cell
	SVG                  template.HTML
}

// key is an entry of a legend.
type key struct{ Name, Class, Promise string }

// draw adds a chart to the part, and its series to the part's legend, unless it has no data.
func (p *part) draw(f figure, lines chart.Lines) {
	lines.Title = f.Title
	if f.SVG = lines.SVG(); f.SVG == "" {
		return
	}
	p.Figures = append(p.Figures, f)
	for _, series := range lines.Series {
		if k := (key{series.Name, series.Class, series.Note}); len(series.Points) > 0 && !slices.Contains(p.Legend, k) {
			p.Legend = append(p.Legend, k)
		}
	}
}

// add keeps a part if it drew anything.
func (s *section) add(p part) {
	if len(p.Figures) > 0 {
		s.Parts = append(s.Parts, p)
	}
}

func (b *builder) series(target *summary.Target, points []chart.Point) chart.Series {
	series := chart.Series{Name: target.Name, Class: b.colours[target], Points: points}
	mixed := slices.ContainsFunc(b.Targets, func(t *summary.Target) bool { return !t.Emulator && t.Promise != target.Promise })
	if mixed && !target.Emulator && !strings.Contains(target.Label, target.Promise.String()) {
		series.Note = target.Promise.String()
	}
	return series
}

var (
	latencyAxis = chart.Axis{Format: results.FormatMicros, Log: true}
	numberAxis  = chart.Axis{Format: results.FormatNumber}
	bytesAxis   = chart.Axis{Format: results.FormatBytes, Steps: powersOfTwo()}
)

func powersOfTwo() []float64 {
	powers := make([]float64, 50)
	for i := range powers {
		powers[i] = float64(int64(1) << i)
	}
	return powers
}

// timeAxis runs from the start of the measured window, with ticks at round times.
func timeAxis(seconds float64) chart.Axis {
	axis := chart.Axis{Format: summary.Elapsed, Max: seconds}
	if seconds > 500 {
		axis.Steps = []float64{300, 600, 900, 1800, 3600, 2 * 3600, 3 * 3600, 6 * 3600, 12 * 3600, 24 * 3600}
	}
	return axis
}
