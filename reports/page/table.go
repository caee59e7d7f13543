package page

import (
	"html/template"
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
	// A drawn cell has its bar in a cell of its own, before it.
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

func (t *table) Drawn(column int) bool {
	_, drawn := t.scales[column]
	return drawn
}

func (t *table) Width() int { return len(t.Columns) + len(t.scales) }

func (t *table) Cells(row summary.Row) []cell {
	cells := make([]cell, len(row.Cells))
	used := 1
	for i, source := range row.Cells {
		c := cell{Cell: source, Drawn: t.Drawn(i + 1)}
		classes := []string{string(source.Tone)}
		if i == len(row.Cells)-1 && len(row.Cells)+1 < len(t.Columns) {
			c.Drawn, c.Span = false, t.Width()-used
		} else if t.Columns[i+1].Numeric {
			classes = append(classes, "number")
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
