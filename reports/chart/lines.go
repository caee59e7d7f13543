package chart

import (
	"cmp"
	"fmt"
	"html"
	"html/template"
	"math"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lines is a line chart.
type Lines struct {
	// Title names the chart to a screen reader.
	Title  string
	X, Y   Axis
	Series []Series
	Bands  []Band
	// Limit, unless 0, is a value of Y to rule across the chart.
	Limit float64
	// Ceiling, unless 0, is the highest Y that is drawn. Points above it stand at it, and keep their text.
	Ceiling float64
}

// Series is one line.
type Series struct {
	// Note follows Name in a legend.
	Name, Note string
	// Class gives the line its colour and dashes.
	Class  string
	Points []Point
	// Dots marks each point.
	Dots bool
}

// Point is a value. One that an axis cannot show, such as NaN, leaves a gap.
type Point struct {
	X, Y float64
	// Low and High, unless equal, are an interval of Y.
	Low, High float64
	// Doubt, if given, says why the point is drawn hollow.
	Doubt string
}

// Band shades a range of X.
type Band struct {
	From, To     float64
	Class, Label string
}

// SVG draws the chart. It is empty if there is no point to show.
func (l Lines) SVG() template.HTML {
	c := &canvas{}
	p := c.newPlot()
	if !l.fit(p) {
		return ""
	}
	for _, band := range l.Bands {
		p.Add(c.element(fmt.Sprintf(`class="band %s"`, band.Class), shade{c, band}))
	}
	p.Add(c.element(`class="grid"`, plotter.NewGrid()))
	if l.Limit > 0 {
		p.Add(c.element(`class="limit"`, line(plotter.XYs{{X: p.X.Min, Y: l.Limit}, {X: p.X.Max, Y: l.Limit}})))
	}
	for _, series := range l.Series {
		p.Add(l.elements(c, series)...)
	}
	c.draw(p)
	//nolint:gosec // Every text in it was escaped.
	return template.HTML(fmt.Sprintf(`<svg class="chart" role="img" aria-label="%s"><svg %s%s</svg>`,
		html.EscapeString(l.Title), c.square(), c.labels.String()))
}

func (l Lines) shows(p Point) bool { return l.X.shows(p.X) && l.Y.shows(p.Y) }

func (l Lines) height(p Point) float64 { return min(p.Y, cmp.Or(l.Ceiling, p.Y)) }

func (l Lines) fit(p *plot.Plot) bool {
	left, right, bottom, top := math.Inf(1), 0.0, math.Inf(1), 0.0
	for _, series := range l.Series {
		for _, point := range series.Points {
			if !l.shows(point) {
				continue
			}
			left, right = min(left, point.X), max(right, point.X)
			bottom, top = min(bottom, l.height(point)), max(top, l.height(point))
			if l.hasInterval(point) {
				bottom, top = min(bottom, point.Low), max(top, point.High)
			}
		}
	}
	if left > right {
		return false
	}
	if l.Limit > 0 {
		bottom, top = min(bottom, l.Limit), max(top, l.Limit)
	}
	l.X.fit(&p.X, left, right, false)
	l.Y.fit(&p.Y, bottom, top, true)
	return true
}

func (l Lines) hasInterval(p Point) bool {
	return p.Low < p.High && l.Y.shows(p.Low) && l.Y.shows(p.High)
}

// elements draws a series. Its line carries the text of each of its points, for the page's script.
func (l Lines) elements(c *canvas, s Series) []plot.Plotter {
	var (
		pieces, whiskers []plot.Plotter
		piece            plotter.XYs
		marked, hollow   plotter.XYs
		tips             []string
	)
	endPiece := func() {
		if len(piece) == 1 {
			pieces, marked = append(pieces, c.dots(piece)), append(marked, piece...)
		} else if len(piece) > 1 {
			pieces = append(pieces, line(piece))
		}
		piece = nil
	}
	for _, point := range s.Points {
		if !l.shows(point) {
			endPiece()
			continue
		}
		xy := plotter.XY{X: point.X, Y: l.height(point)}
		if xy.Y < point.Y {
			point.Doubt = "off the scale"
		}
		piece = append(piece, xy)
		tip := l.X.Format(point.X) + "\t" + l.Y.Format(point.Y)
		if s.Dots || point.Doubt != "" {
			marked = append(marked, xy)
		}
		if point.Doubt != "" {
			hollow, tip = append(hollow, xy), tip+" ("+point.Doubt+")"
		}
		if l.hasInterval(point) {
			whiskers = append(whiskers, line(plotter.XYs{{X: point.X, Y: point.Low}, {X: point.X, Y: point.High}}))
		}
		tips = append(tips, strings.ReplaceAll(tip, "\n", " "))
	}
	endPiece()
	named := func(kind string) string {
		return fmt.Sprintf(`class="%s %s" data-name="%s"`, kind, s.Class, html.EscapeString(s.Name))
	}
	return []plot.Plotter{
		c.element(named("whisker"), whiskers...),
		c.element(named("line")+` data-tips="`+html.EscapeString(strings.Join(tips, "\n"))+`"`, pieces...),
		c.element(named("dot"), c.dots(marked)),
		c.element(named("hole"), c.dots(hollow)),
	}
}

func line(points plotter.XYs) plot.Plotter {
	return &plotter.Line{XYs: points, LineStyle: plotter.DefaultLineStyle}
}

func (c *canvas) dots(points plotter.XYs) plot.Plotter {
	return &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Shape: c}}
}

// shade draws a band, wide enough to see however short it was.
type shade struct {
	canvas *canvas
	band   Band
}

func (s shade) Plot(area draw.Canvas, p *plot.Plot) {
	const leastWidth = 4
	toX, _ := p.Transforms(&area)
	left := min(max(toX(s.band.From), 0), side-leastWidth)
	right := min(max(toX(s.band.To), left+leastWidth), side)
	area.Fill(vg.Rectangle{Min: vg.Point{X: left}, Max: vg.Point{X: right, Y: side}}.Path())
	if s.band.Label != "" {
		s.canvas.label("mark", vg.Point{X: left, Y: side}, s.band.Label)
	}
}
