// Package page lays a summary out as one HTML file that needs nothing else.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"

	"mqbench/reports/summary"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style template.CSS
	//go:embed page.js
	script template.JS
)

type document struct {
	Title, Description, About string
	Topics                    []topic
	// Before and After stand either side of the topics.
	Before, After []section
	Policy        string
	Style         template.CSS
	Script        template.JS
}

type topic struct {
	summary.Topic
	Shown, Folded []summary.Sentence
}

type section struct {
	ID, Title, Guide string
	Parts            []part
}

// part is a heading with whichever kinds of content it has, in this order.
type part struct {
	ID, Title, About string
	Target           *summary.Target
	Verdict          *summary.Cell
	Folded           bool

	Paragraphs []string
	Legend     []key
	Figures    []figure
	// Small figures stand three abreast.
	Small bool
	Table *table
	Code  string
	Parts []part
}

type builder struct {
	*summary.Summary
	colours palette
}

// Write writes the page.
func Write(w io.Writer, s *summary.Summary) error {
	b := &builder{s, newPalette(s.Targets)}
	page, err := template.New("page").Funcs(template.FuncMap{
		"colour": func(target *summary.Target) string { return b.colours[target] },
		"anchor": anchor,
	}).Parse(layout)
	if err != nil {
		return err
	}
	hash := sha256.Sum256([]byte(script))
	d := document{
		Title: s.Title, Description: s.Description, About: s.About, Style: style, Script: script,
		Policy: "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-" +
			base64.StdEncoding.EncodeToString(hash[:]) + "'",
		Before: filled(b.section(s.Differences)),
	}
	if s.Probed {
		d.After = filled(b.section(s.Features), b.trials(), b.setup())
	} else {
		d.After = filled(
			b.section(s.Evaluation), b.section(s.Features), b.section(s.Results), b.section(s.Throughput),
			b.latency(), b.load(), b.sweeps(), b.section(s.Classes), b.section(s.Backlog),
			b.faults(), b.section(s.Safety), b.overTime(), b.section(s.Cost), b.section(s.Thresholds),
			b.trials(), b.setup(),
		)
	}
	for _, t := range s.Topics {
		shown, folded := t.Split()
		d.Topics = append(d.Topics, topic{t, shown, folded})
	}
	return page.Execute(w, d)
}

func filled(sections ...section) []section {
	return slices.DeleteFunc(sections, func(s section) bool { return len(s.Parts) == 0 })
}

func anchor(t *summary.Trial) string { return fmt.Sprint("trial-", t.Number) }

func (b *builder) section(source summary.Section) section {
	s := section{ID: source.ID, Title: source.Title, Guide: source.Guide}
	for _, table := range source.Tables {
		s.Parts = append(s.Parts, b.table(table))
	}
	return s
}

func (b *builder) setup() section {
	s := b.section(b.Setup)
	for _, listing := range b.Listings {
		s.Parts = append(s.Parts, part{Title: listing.Title, Code: listing.Text, Folded: len(b.Runs) > 1})
	}
	return s
}
