package summary

import (
	"cmp"
	"fmt"
	"slices"

	"mqbench/results"
)

var documentedNote = Footnote{"°", "Documented, not observed: the broker has no such feature, so nothing was run."}

var answerCells = map[results.Answer]Cell{
	results.Yes:       {Text: "yes", Tone: Good, Badge: true},
	results.Partly:    {Text: "partly", Tone: Warn, Badge: true},
	results.No:        {Text: "no", Tone: Bad, Badge: true},
	results.NotTested: {Text: "not tested", Tone: Muted},
}

// Feature is a cell of the feature matrix.
type Feature struct {
	results.FeatureCell
	Target *Target
}

// FeatureCells returns those of all runs.
func (s *Summary) FeatureCells() []Feature {
	var features []Feature
	for _, run := range s.Runs {
		for _, cell := range run.Features {
			features = append(features, Feature{cell, s.target(run, cell.Target, cell.Backend)})
		}
	}
	return features
}

func (t *Table) answerCell(f Feature) Cell {
	cell := answerCells[f.Answer]
	cell.Text = join(", ", cmp.Or(cell.Text, string(f.Answer)), f.Figure)
	if f.Documented {
		return Cell{Text: cell.Text, Tone: Muted, Marks: t.note(documentedNote)}
	}
	return cell
}

func (s *Summary) features() Section {
	section := Section{
		ID: "features", Title: "Features",
		Guide: "Each coloured answer comes from a short experiment on the running broker. The evidence and the setting needed follow the matrix.",
	}
	features := s.FeatureCells()
	targets := distinct(features, func(f Feature) *Target { return f.Target })
	matrix := &Table{Columns: words("Feature"), Matrix: true}
	for _, target := range targets {
		matrix.Columns = append(matrix.Columns, Column{Title: target.Name, Target: target})
	}
	var evidence []*Table
	for _, group := range partition(features, func(f Feature) string { return f.Group }) {
		table := &Table{Title: group[0].Group, About: "evidence", Columns: words("Target", "Answer", "Evidence"), Prose: true, Folded: true}
		for _, answers := range partition(group, func(f Feature) string { return f.Feature }) {
			row := Row{Name: answers[0].Feature, Cells: slices.Repeat([]Cell{blank}, len(targets))}
			for _, f := range answers {
				row.Cells[slices.Index(targets, f.Target)] = matrix.answerCell(f)
				detail := Cell{Text: f.Evidence}
				if f.Setting != "" {
					detail.Detail = "Setting: " + f.Setting
				}
				table.add(join(": ", answers[0].Feature, answers[0].Question), targetRow(f.Target, table.answerCell(f), detail))
			}
			matrix.add(group[0].Group, row)
		}
		evidence = append(evidence, table)
	}
	section.add(matrix)
	section.Tables = append(section.Tables, evidence...)
	return section
}

// featureTopic says how many of the features each target showed.
func (s *Summary) featureTopic() Topic {
	topic := Topic{Title: "Features"}
	features := s.FeatureCells()
	if len(features) == 0 || s.evaluated() {
		return topic
	}
	var counts []Sentence
	for _, own := range partition(features, func(f Feature) *Target { return f.Target }) {
		answered := filter(own, func(f Feature) bool { return f.Answer != results.NotTested })
		yes := filter(own, func(f Feature) bool { return f.Answer == results.Yes })
		counts = append(counts, say(own[0].Target, " ", strong(fmt.Sprint(len(yes))), " of ", len(answered)))
	}
	topic.Sentences = []Sentence{say("Questions answered yes: ", list(counts), ".",
		remark("A count is no ranking: look up the features that you need in the matrix."))}
	failed := filter(features, func(f Feature) bool { return f.Failed })
	for _, own := range partition(failed, func(f Feature) *Target { return f.Target }) {
		topic.Tone = Warn
		topic.Sentences = append(topic.Sentences, say(own[0].Target, ": ", toned(Warn, plural(len(own), "probe")+" failed"),
			". ", own[0].Feature, ": ", stop(firstLine(own[0].Evidence))))
	}
	return topic
}

// Detail gives the evidence and the setting needed.
func (f Feature) Detail() string {
	if f.Setting == "" {
		return f.Evidence
	}
	return join(" ", stop(f.Evidence), "Setting: "+f.Setting)
}
