package chart

import (
	"html/template"

	"gonum.org/v1/plot/plotter"
)

// Bar is one horizontal bar from zero, for a table's cell.
type Bar struct {
	Value float64
	// Low and High, unless equal, are the interval of Value.
	Low, High float64
	// Samples are drawn as dots.
	Samples []float64
}

// Extent is the largest value that the bar shows.
func (b Bar) Extent() float64 {
	extent := max(b.Value, b.High)
	for _, sample := range b.Samples {
		extent = max(extent, sample)
	}
	return extent
}

// SVG draws the bar on a scale that ends at full.
func (b Bar) SVG(full float64) template.HTML {
	if full <= 0 {
		return ""
	}
	c := &canvas{}
	p := c.newPlot()
	p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = 0, full, -1, 1
	if b.Value > 0 {
		p.Add(c.element(`class="fill"`, line(plotter.XYs{{}, {X: b.Value}})))
	}
	if b.Low < b.High {
		const tip = 0.7
		p.Add(c.element(`class="whisker"`, line(plotter.XYs{{X: b.Low}, {X: b.High}}),
			line(plotter.XYs{{X: b.Low, Y: -tip}, {X: b.Low, Y: tip}}),
			line(plotter.XYs{{X: b.High, Y: -tip}, {X: b.High, Y: tip}})))
	}
	samples := make(plotter.XYs, len(b.Samples))
	for i, sample := range b.Samples {
		samples[i].X = sample
	}
	p.Add(c.element(`class="dot"`, c.dots(samples)))
	c.draw(p)
	return template.HTML(`<svg class="bar" aria-hidden="true" ` + c.square()) //nolint:gosec // It holds numbers only.
}
