// Package chart draws gonum plots as small inline SVG that a style sheet colours and sizes.
//
// Shapes are drawn on a square of whole units that the page stretches to any size, and text is
// placed by percentages outside that square, so that it keeps its size on a phone.
package chart

import (
	"fmt"
	"html"
	"image"
	"image/color"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// side is the width and the height of the square.
const side = 1000

// canvas is a vg.Canvas that keeps geometry and leaves colour, width and dashes to the style sheet.
type canvas struct {
	shapes, labels strings.Builder
	// path is the data of the element being drawn.
	path      []byte
	invisible bool
}

func (c *canvas) SetLineWidth(width vg.Length)         { c.invisible = width <= 0 }
func (*canvas) SetLineDash([]vg.Length, vg.Length)     {}
func (*canvas) SetColor(color.Color)                   {}
func (*canvas) Rotate(float64)                         {}
func (*canvas) Translate(vg.Point)                     {}
func (*canvas) Scale(_, _ float64)                     {}
func (*canvas) Push()                                  {}
func (*canvas) Pop()                                   {}
func (*canvas) FillString(font.Face, vg.Point, string) {}
func (*canvas) DrawImage(vg.Rectangle, image.Image)    {}

func (c *canvas) Stroke(path vg.Path) {
	if !c.invisible {
		c.Fill(path)
	}
}

// Fill appends a polyline in relative steps, which are shorter to write than positions.
func (c *canvas) Fill(path vg.Path) {
	var lastX, lastY int64
	for i, part := range path {
		x, y := int64(math.Round(float64(part.Pos.X))), side-int64(math.Round(float64(part.Pos.Y)))
		switch {
		case part.Type == vg.CloseComp:
			c.path = append(c.path, 'z')
		case i == 0:
			c.pair('M', x, y)
		case i == 1:
			c.pair('l', x-lastX, y-lastY)
		default:
			c.pair(' ', x-lastX, y-lastY)
		}
		lastX, lastY = x, y
	}
}

func (c *canvas) pair(prefix byte, x, y int64) {
	c.path = strconv.AppendInt(append(c.path, prefix), x, 10)
	c.path = strconv.AppendInt(append(c.path, ' '), y, 10)
}

// label writes text at a point of the square. The style sheet aligns it by its class.
func (c *canvas) label(class string, at vg.Point, content string) {
	fmt.Fprintf(&c.labels, `<text class="%s" x="%.4g%%" y="%.4g%%">%s</text>`,
		class, math.Round(float64(at.X))*100/side, math.Round(float64(side-at.Y))*100/side, html.EscapeString(content))
}

// DrawGlyph makes the canvas a draw.GlyphDrawer. A dot is a stroke of almost no length with round
// ends, because a circle would stretch with the square.
func (c *canvas) DrawGlyph(_ *draw.Canvas, _ draw.GlyphStyle, at vg.Point) {
	c.Fill(vg.Path{{Type: vg.MoveComp, Pos: at}})
	c.path = append(c.path, "h.01"...)
}

func (c *canvas) square() string {
	return fmt.Sprintf(`viewBox="0 0 %d %d" preserveAspectRatio="none">%s</svg>`, side, side, c.shapes.String())
}

// newPlot returns a plot whose data fills the whole square.
func (c *canvas) newPlot() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.Legend.TextStyle.Handler = tickLabels{}
	for class, axis := range map[string]*plot.Axis{"x": &p.X, "y": &p.Y} {
		axis.Padding, axis.Width, axis.Tick.Length = 0, 0, 0
		axis.Tick.Label.Handler = tickLabels{c, class}
		axis.Tick.Marker = plot.ConstantTicks(nil)
	}
	return p
}

func (c *canvas) draw(p *plot.Plot) { p.Draw(draw.NewCanvas(c, side, side)) }

// element draws its parts as one path. It hides their glyph boxes, which would shrink the data area.
type element struct {
	canvas     *canvas
	attributes string
	parts      []plot.Plotter
}

func (c *canvas) element(attributes string, parts ...plot.Plotter) element {
	return element{c, attributes, parts}
}

func (e element) Plot(area draw.Canvas, p *plot.Plot) {
	for _, part := range e.parts {
		part.Plot(area, p)
	}
	if len(e.canvas.path) > 0 {
		fmt.Fprintf(&e.canvas.shapes, `<path %s d="%s"/>`, e.attributes, e.canvas.path)
	}
	e.canvas.path = e.canvas.path[:0]
}

// tickLabels is a text.Handler whose text takes no room: the page leaves a margin for it.
type tickLabels struct {
	canvas *canvas
	class  string
}

func (tickLabels) Cache() *font.Cache                                     { return font.DefaultCache }
func (tickLabels) Extents(font.Font) font.Extents                         { return font.Extents{} }
func (tickLabels) Lines(content string) []string                          { return []string{content} }
func (tickLabels) Box(string, font.Font) (width, height, depth vg.Length) { return 0, 0, 0 }

func (t tickLabels) Draw(_ vg.Canvas, content string, _ text.Style, at vg.Point) {
	t.canvas.label(t.class, at, content)
}
