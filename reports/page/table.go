package page

import (
	"html/template"
	"slices"
	"strconv"
	"strings"

	"mqbench/reports/chart"
	"mqbench/reports/summary"
)

// table is a summary's table with what the template needs to lay it out.
type table struct {
	*summary.Table
	colours palette
	// scales has the largest value of each column that is drawn as bars.
	scales map[int]float64
}

type cell struct {
	summary.Cell
	Class, Sort string
	Span        int
	// A drawn cell has its bar in a cell of its own, after it.
	Drawn  bool
	Colour string
	SVG    template.HTML
}

func (b *builder) table(source *summary.Table) part {
	t := &table{source, b.colours, map[int]float64{}}
	for _, block := range source.Blocks {
		for _, row := range block.Rows {
			for i, c := range row.Cells {
				if c.Bar != nil {
					t.scales[i+1] = max(t.scales[i+1], chart.Bar(*c.Bar).Extent())
				}
			}
		}
	}
	return part{Title: source.Title, About: source.About, Folded: source.Folded, Table: t}
}

func (t *table) Class() string {
	switch {
	case t.Matrix:
		return "wide"
	case t.Prose:
		return "prose"
	}
	return "sortable"
}

func (t *table) drawn(column int) bool {
	_, drawn := t.scales[column]
	return drawn
}

// columnClass lets a phone drop optional columns that would push the main figure out of view.
func (t *table) columnClass(i int) string {
	needed := func(c summary.Column) bool { return !c.Optional }
	switch {
	case t.Columns[i].Optional && slices.ContainsFunc(t.Columns[i:], needed):
		return "number spare"
	case t.Columns[i].Numeric:
		return "number"
	}
	return ""
}

type heading struct {
	summary.Column
	Class, Unit string
	Drawn       bool
}

func (t *table) Headings() []heading {
	headings := make([]heading, len(t.Columns))
	for i, column := range t.Columns {
		h := heading{Column: column, Class: t.columnClass(i), Drawn: t.drawn(i)}
		for _, unit := range []string{"ms", "msg/s"} {
			if title, found := strings.CutSuffix(column.Title, " "+unit); found {
				h.Title, h.Unit = title, unit
			}
		}
		headings[i] = h
	}
	return headings
}

// Lead splits a block's title before its explanation.
func (*table) Lead(title string) []string {
	lead, _, _ := strings.Cut(title, ": ")
	return []string{lead, title[len(lead):]}
}

func (t *table) Width() int { return len(t.Columns) + len(t.scales) }

func (t *table) Cells(row summary.Row) []cell {
	cells := make([]cell, len(row.Cells))
	used := 1
	for i, source := range row.Cells {
		c := cell{Cell: source, Drawn: t.drawn(i + 1)}
		classes := []string{string(source.Tone)}
		if i == len(row.Cells)-1 && len(row.Cells)+1 < len(t.Columns) {
			c.Drawn, c.Span = false, t.Width()-used
		} else {
			classes = append(classes, t.columnClass(i+1))
		}
		if source.Best {
			classes = append(classes, "best")
		}
		if source.Value != nil {
			c.Sort = strconv.FormatFloat(*source.Value, 'f', -1, 32)
		}
		if used++; c.Drawn {
			used++
		}
		if source.Bar != nil {
			c.Colour, c.SVG = t.colours[row.Target], chart.Bar(*source.Bar).SVG(t.scales[i+1])
		}
		c.Class = strings.TrimSpace(strings.Join(classes, " "))
		cells[i] = c
	}
	return cells
}
