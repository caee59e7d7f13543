package terminal

import (
	"slices"
	"strings"

	"mqbench/reports/summary"
)

const (
	gap          = 2
	headingLines = 2
)

// grid is a table's cells as lines of text, and the width of each column.
type grid struct {
	table  *summary.Table
	widths []int
	// marks is the room after each column's figures for footnote marks, which keeps digits aligned.
	marks []int
}

func (w *writer) table(table *summary.Table) {
	g := measure(table, w.width)
	for i, columns := range g.fit(w.width) {
		if i > 0 {
			w.line(nil)
		}
		w.row(g, columns, g.headings())
		w.line(styled(strings.Repeat("─", g.width(columns)), faint))
		for _, block := range table.Blocks {
			w.paragraph("", "", styled(block.Title, faint))
			for _, row := range block.Rows {
				w.row(g, columns, g.cells(row))
			}
		}
	}
}

func measure(table *summary.Table, limit int) grid {
	g := grid{table, make([]int, len(table.Columns)), make([]int, len(table.Columns))}
	var rows []summary.Row
	for _, block := range table.Blocks {
		rows = append(rows, block.Rows...)
	}
	for _, row := range rows {
		for i, cell := range row.Cells {
			if table.Columns[i+1].Numeric {
				g.marks[i+1] = max(g.marks[i+1], styled(cell.Marks, "").width())
			}
		}
	}
	for _, row := range rows {
		cells := g.cells(row)
		if len(cells) < len(g.widths) {
			cells = cells[:len(cells)-1]
		}
		for i, lines := range cells {
			for _, line := range lines {
				g.widths[i] = max(g.widths[i], line.width())
			}
		}
	}
	for i, column := range table.Columns {
		for word := range strings.FieldsSeq(column.Title) {
			g.widths[i] = max(g.widths[i], styled(word, "").width()+g.marks[i])
		}
		g.widths[i] = max(g.widths[i], 1)
		for len(styled(column.Title, "").wrap(g.widths[i]-g.marks[i])) > headingLines {
			g.widths[i]++
		}
	}
	g.widths[0] = min(g.widths[0], limit/3)
	for i := range g.widths[1:] {
		g.widths[i+1] = min(g.widths[i+1], limit-gap-g.widths[0])
	}
	return g
}

func (g grid) headings() [][]text {
	headings := make([][]text, len(g.widths))
	for i, column := range g.table.Columns {
		for _, line := range styled(column.Title, bold).wrap(g.widths[i] - g.marks[i]) {
			headings[i] = append(headings[i], append(line, spaces(g.marks[i])...))
		}
	}
	return headings
}

func (g grid) cells(row summary.Row) [][]text {
	cells := [][]text{{styled(row.Name, "")}}
	for i, cell := range row.Cells {
		style := toneStyles[cell.Tone]
		if cell.Best || cell.Tone == summary.Bad {
			style += bold
		}
		marks := styled(cell.Marks, toneStyles[summary.Warn])
		lines := []text{slices.Concat(styled(cell.Text, style), marks, spaces(g.marks[i+1]-marks.width()))}
		if cell.Detail != "" {
			lines = append(lines, append(styled(cell.Detail, faint), spaces(g.marks[i+1])...))
		}
		cells = append(cells, lines)
	}
	return cells
}

func (g grid) width(columns []int) int {
	total := -gap
	for _, i := range columns {
		total += g.widths[i] + gap
	}
	return total
}

// fit chooses the columns to print. Optional ones give way first; then prose wraps; and what is
// still too wide is printed in several parts, each with the rows' names.
func (g grid) fit(limit int) [][]int {
	const leastProse = 16
	columns := make([]int, len(g.widths))
	for i := range columns {
		columns[i] = i
	}
	for i := len(columns) - 1; i > 0 && g.width(columns) > limit; i-- {
		if g.table.Columns[i].Optional {
			columns = slices.Delete(columns, i, i+1)
		}
	}
	for g.table.Prose && g.width(columns) > limit && slices.Max(g.widths) > leastProse {
		g.widths[slices.Index(g.widths, slices.Max(g.widths))]--
	}
	parts := [][]int{{0}}
	for _, i := range columns[1:] {
		if g.width(parts[len(parts)-1])+gap+g.widths[i] > limit {
			parts = append(parts, []int{0})
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], i)
	}
	return parts
}

func (w *writer) row(g grid, columns []int, cells [][]text) {
	var lines []text
	left := 0
	for _, i := range columns {
		if i >= len(cells) {
			break
		}
		width, numeric := g.widths[i], g.table.Columns[i].Numeric
		if i == len(cells)-1 && len(cells) < len(g.widths) {
			width, numeric = w.width-left, false
		}
		for n, line := range wrapAll(cells[i], width) {
			if n == len(lines) {
				lines = append(lines, nil)
			}
			indent := left - lines[n].width()
			if numeric {
				indent += width - line.width()
			}
			lines[n] = slices.Concat(lines[n], spaces(indent), line)
		}
		left += width + gap
	}
	for _, line := range lines {
		w.line(line)
	}
}

func wrapAll(lines []text, width int) []text {
	var wrapped []text
	for _, line := range lines {
		if line.width() <= width {
			wrapped = append(wrapped, line)
		} else {
			wrapped = append(wrapped, line.wrap(width)...)
		}
	}
	return wrapped
}
