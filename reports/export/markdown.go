// Package export writes a summary in the formats that other tools read.
package export

import (
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"

	"mqbench/reports/summary"
)

// Markdown writes the findings and tables for a pull request or a job summary.
func Markdown(w io.Writer, s *summary.Summary) error {
	var out strings.Builder
	fmt.Fprintf(&out, "## mqbench: %s\n\n%s\n", escape(s.Title), escape(s.About))
	markdownSection(&out, s.Differences)
	for _, topic := range s.Topics {
		fmt.Fprintf(&out, "\n**%s**\n\n", topic.Title)
		shown, folded := topic.Split()
		markdownList(&out, shown)
		if len(folded) > 0 {
			fold(&out, fmt.Sprintf("%d more", len(folded)), func() { markdownList(&out, folded) })
		}
	}
	for _, section := range s.Sections() {
		markdownSection(&out, section)
	}
	fold(&out, s.Setup.Title, func() {
		for _, table := range s.Setup.Tables {
			if !table.Minor {
				markdownTable(&out, table)
			}
		}
		for _, listing := range s.Listings {
			fmt.Fprintf(&out, "\n**%s**\n\n", escape(listing.Title))
			// An indented block has no fence that its content could close.
			for line := range strings.SplitSeq(strings.TrimRight(listing.Text, "\n"), "\n") {
				fmt.Fprintf(&out, "    %s\n", summary.Plain(line))
			}
		}
	})
	_, err := io.WriteString(w, out.String())
	return err
}

func fold(out *strings.Builder, title string, content func()) {
	fmt.Fprintf(out, "\n<details><summary>%s</summary>\n\n", html.EscapeString(unlink(title)))
	content()
	out.WriteString("\n</details>\n")
}

func markdownList(out *strings.Builder, sentences []summary.Sentence) {
	for _, sentence := range sentences {
		out.WriteString("- ")
		for _, span := range sentence {
			out.WriteString(emphasise(escape(span.Text), span.Strong || span.Target != nil))
		}
		out.WriteString("\n")
	}
}

func markdownSection(out *strings.Builder, section summary.Section) {
	tables := slices.DeleteFunc(slices.Clone(section.Tables), func(t *summary.Table) bool { return t.Visual })
	if len(tables) > 0 {
		fmt.Fprintf(out, "\n### %s\n", section.Title)
	}
	for _, table := range tables {
		if table.Folded {
			fold(out, table.Title, func() { markdownTable(out, table) })
		} else {
			markdownTable(out, table)
		}
	}
}

func markdownTable(out *strings.Builder, table *summary.Table) {
	if caption := emphasise(escape(table.Title), true) + " " + escape(table.About); caption != " " {
		fmt.Fprintf(out, "\n%s\n", strings.TrimSpace(caption))
	}
	line := func(cells ...string) {
		cells = append(cells, make([]string, len(table.Columns)-len(cells))...)
		fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
	}
	var titles, alignments []string
	for _, column := range table.Columns {
		alignment := ":--"
		if column.Numeric {
			alignment = "--:"
		}
		titles, alignments = append(titles, escape(column.Title)), append(alignments, alignment)
	}
	out.WriteString("\n")
	line(titles...)
	line(alignments...)
	for _, block := range table.Blocks {
		if block.Title != "" {
			line("_" + escape(block.Title) + "_")
		}
		for _, row := range block.Rows {
			cells := []string{escape(row.Name)}
			for _, cell := range row.Cells {
				text := emphasise(escape(cell.Text), cell.Best || cell.Tone == summary.Bad) + escape(cell.Marks)
				if cell.Detail != "" {
					text += "<br>" + escape(cell.Detail)
				}
				cells = append(cells, text)
			}
			line(cells...)
		}
	}
	for _, note := range table.Notes {
		fmt.Fprintf(out, "\n<sub>%s</sub>\n", escape(strings.TrimSpace(note.Mark+" "+note.Text)))
	}
}

func emphasise(text string, strong bool) string {
	if !strong || text == "" {
		return text
	}
	return "**" + text + "**"
}

var escaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`, "#", `\#`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;",
)

// escape keeps text from becoming markup.
func escape(text string) string { return escaper.Replace(unlink(text)) }

var linkStart = regexp.MustCompile(`(?i)(\B@|#|:/|\bwww)([\w/.])`)

// unlink keeps text from becoming a link, a mention or a reference to an issue. Backslashes do not
// stop those; a word joiner, which has no width, does.
func unlink(text string) string { return linkStart.ReplaceAllString(summary.Plain(text), "$1\u2060$2") }
