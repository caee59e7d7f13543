// Package terminal lays a summary out as text.
package terminal

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"mqbench/reports/summary"
)

const (
	defaultWidth = 100
	leastWidth   = 40
	// proseWidth keeps sentences readable in a wide terminal.
	proseWidth = 110
)

type writer struct {
	out   strings.Builder
	width int
	color bool
}

// Write writes the findings and then the tables, in at most width columns.
func Write(out io.Writer, s *summary.Summary, width int, color bool) error {
	w := &writer{width: max(cmp.Or(width, defaultWidth), leastWidth), color: color}
	w.paragraph("", "", styled("mqbench: "+s.Title, bold))
	w.paragraph("", "", styled(s.About, faint))
	w.section(s.Differences)
	for _, topic := range s.Topics {
		w.line(nil)
		w.paragraph("", "", styled(topic.Title, bold+toneStyles[topic.Tone]))
		for _, sentence := range topic.Sentences {
			w.sentence(sentence)
		}
	}
	for _, section := range s.Sections() {
		if s.Probed && len(section.Tables) > 0 {
			// The matrix comes last, where its evidence cannot scroll it away.
			section.Tables = slices.Concat(section.Tables[1:], section.Tables[:1])
		}
		w.section(section)
	}
	_, err := io.WriteString(out, w.out.String())
	return err
}

func (w *writer) section(section summary.Section) {
	for _, table := range section.Tables {
		if table.Minor || table.Visual {
			continue
		}
		w.line(nil)
		w.paragraph("", "", styled(table.Heading(section), bold))
		w.paragraph("", "", styled(table.About, faint))
		start := w.out.Len()
		w.table(table)
		printed := w.out.String()[start:]
		for _, note := range table.Notes {
			if strings.Contains(printed, note.Mark) { // Its column may have given way.
				w.paragraph("", "  ", styled(strings.TrimSpace(note.Mark+" "+note.Text), faint))
			}
		}
	}
}

func (w *writer) sentence(sentence summary.Sentence) {
	var claim, remark text
	for _, span := range sentence {
		style := toneStyles[span.Tone]
		switch {
		case span.Remark:
			remark = styled(strings.TrimSpace(span.Text), faint)
			continue
		case span.Strong || span.Target != nil:
			style += bold
		case span.Aside:
			style += faint
		}
		claim = append(claim, styled(span.Text, style)...)
	}
	w.paragraph("  - ", "    ", claim)
	w.paragraph("    ", "    ", remark)
}

func (w *writer) paragraph(first, rest string, t text) {
	indent := first
	for _, line := range t.wrap(min(w.width, proseWidth) - max(len(first), len(rest))) {
		w.line(append(styled(indent, ""), line...))
		indent = rest
	}
}

func (w *writer) line(t text) {
	style := ""
	for _, c := range t.trimmed() {
		if w.color && c.style != style {
			w.out.WriteString(reset + c.style)
			style = c.style
		}
		w.out.WriteRune(c.r)
	}
	if style != "" {
		w.out.WriteString(reset)
	}
	w.out.WriteByte('\n')
}
