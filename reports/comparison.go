package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"mqbench/reports/export"
	"mqbench/reports/summary"
	"mqbench/reports/terminal"
	"mqbench/results"
)

// comparisonWidth is wide enough that a figure and its ruling stay on one line.
const comparisonWidth = 160

// Comparison writes how a new run stands to its baseline, as text or as Markdown.
func Comparison(w io.Writer, c results.Comparison, markdown bool) error {
	s := &summary.Summary{
		Title: "comparison with the baseline",
		About: fmt.Sprintf("Figures tested: %d of %d. Tolerance: %s%%.",
			c.Tested, len(c.Changes), results.FormatNumber(100*c.Tolerance)),
		Differences: runDifferences(c.Differences),
		Topics:      comparisonTopics(c),
		Results:     changeSection(c.Changes),
		Setup:       rulingKey(),
	}
	if markdown {
		return export.Markdown(w, s)
	}
	return terminal.Write(w, s, comparisonWidth, false)
}

func comparisonTopics(c results.Comparison) []summary.Topic {
	var unclear []string
	for _, change := range c.Changes {
		if change.Ruling == results.Unclear && change.Worse() {
			unclear = append(unclear, change.String()+"; "+trialsNeeded(change))
		}
	}
	title, reasons := "Failed", c.Reasons
	switch {
	case c.Exit == results.ExitIncomplete:
		title = "Not passed, for lack of evidence"
	case c.Exit == results.ExitOK && len(unclear) > 0:
		title, reasons = "Passed, with doubts", []string{"no regression is significant, but the trials are too noisy to rule one out"}
	case c.Exit == results.ExitOK:
		title, reasons = "Passed", []string{"no figure is worse than the baseline by more than the tolerance"}
	}
	return slices.Concat(topicOf(title, reasons), topicOf("Worse, but not significantly", unclear), topicOf("Remarks", c.Remarks))
}

// topicOf returns one topic, or none if there is nothing to say.
func topicOf(title string, lines []string) []summary.Topic {
	if len(lines) == 0 {
		return nil
	}
	topic := summary.Topic{Title: title}
	for _, line := range lines {
		topic.Sentences = append(topic.Sentences, summary.Sentence{{Text: line}})
	}
	return []summary.Topic{topic}
}

func trialsNeeded(c results.Change) string {
	if c.Needed == 0 {
		return "needs steadier trials"
	}
	return fmt.Sprintf("needs %d trials", c.Needed)
}

func runDifferences(differences []results.Difference) summary.Section {
	if len(differences) == 0 {
		return summary.Section{}
	}
	var rows []summary.Row
	for _, d := range differences {
		name := d.Name
		if d.Unfair {
			name += " †"
		}
		rows = append(rows, summary.Row{Name: name, Cells: []summary.Cell{
			{Text: d.Values[0]}, {Text: d.Values[1]}, {Text: cmp.Or(d.Scope, "all")},
		}})
	}
	table := &summary.Table{
		Columns: []summary.Column{{}, {Title: "baseline"}, {Title: "new"}, {Title: "for"}},
		Blocks:  []summary.Block{{Rows: rows}}, Prose: true,
	}
	if differences[0].Unfair {
		table.Notes = []summary.Footnote{{Mark: "†", Text: "The runs did not measure the same thing, and this may explain a change."}}
	}
	return summary.Section{Title: "What differs", Tables: []*summary.Table{table}}
}

func changeSection(changes []results.Change) summary.Section {
	if len(changes) == 0 {
		return summary.Section{}
	}
	table := &summary.Table{
		Columns: []summary.Column{
			{Title: "target"}, {Title: "metric"}, {Title: "baseline", Numeric: true}, {Title: "new", Numeric: true},
			{Title: "trials", Numeric: true}, {Title: "change", Numeric: true}, {Title: "95% interval", Numeric: true},
			{Title: "ruling"},
		},
		Notes: []summary.Footnote{{Text: "Figures are medians. A change compares geometric means, and its ruling " +
			"allows for the number of figures tested, which its interval does not."}},
	}
	for _, c := range changes {
		i := slices.IndexFunc(table.Blocks, func(b summary.Block) bool { return b.Title == c.Workload })
		if i < 0 {
			i, table.Blocks = len(table.Blocks), append(table.Blocks, summary.Block{Title: c.Workload})
		}
		table.Blocks[i].Rows = append(table.Blocks[i].Rows, changeRow(c))
	}
	return summary.Section{Title: "Changes", Tables: []*summary.Table{table}}
}

func changeRow(c results.Change) summary.Row {
	interval, ruling := "–", summary.Cell{Text: string(c.Ruling)}
	if c.Tested {
		interval = c.Interval()
	}
	switch c.Ruling {
	case results.Regressed:
		ruling.Tone = summary.Bad
	case results.Unclear:
		ruling.Text += ": " + trialsNeeded(c)
	}
	return summary.Row{Name: c.Label(), Cells: []summary.Cell{
		{Text: c.Metric.Name}, {Text: c.Metric.Format(c.Base.Median)}, {Text: c.Metric.Format(c.Next.Median)},
		{Text: fmt.Sprintf("%d+%d", c.Base.Trials, c.Next.Trials)}, {Text: results.FormatChange(c.Ratio)}, {Text: interval}, ruling,
	}}
}

func rulingKey() summary.Section {
	row := func(ruling results.Ruling, meaning string) summary.Row {
		return summary.Row{Name: string(ruling), Cells: []summary.Cell{{Text: meaning}}}
	}
	return summary.Section{Title: "What the rulings mean", Tables: []*summary.Table{{
		Columns: []summary.Column{{Title: "ruling"}, {Title: "meaning"}}, Prose: true,
		Blocks: []summary.Block{{Rows: []summary.Row{
			row(results.Regressed, "Significant, and worse by more than the tolerance. Fails."),
			row(results.TooFewTrials, "The trials can neither show a regression nor rule one out. Does not pass."),
			row(results.Unclear, "Past the tolerance, but it may be noise. Passes."),
			row(results.Tolerated, "Passes."),
			row(results.Improved, "Significant, and better by more than the tolerance. Passes."),
		}}},
	}}}
}
