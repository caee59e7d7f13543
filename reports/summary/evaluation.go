package summary

import (
	"maps"
	"slices"

	"mqbench/results"
)

// Candidate is a backend that an evaluation judged.
type Candidate struct {
	results.Evaluation
	Target *Target
}

// Candidates returns those of all runs: the ones that meet the needs first, the ones that fail last.
func (s *Summary) Candidates() []Candidate {
	var all []Candidate
	for _, run := range s.Runs {
		for _, e := range run.Evaluation {
			all = append(all, Candidate{e, s.target(run, e.Target, e.Backend)})
		}
	}
	return slices.Concat(
		filter(all, func(c Candidate) bool { return c.Meets }),
		filter(all, Candidate.Undecided),
		filter(all, func(c Candidate) bool { return !c.Meets && !c.Undecided() }),
	)
}

// Undecided reports whether the backend failed no need and yet could not be shown to meet them.
func (c Candidate) Undecided() bool { return !c.Meets && len(c.Reasons) == 0 }

// Verdict is the candidate's in a few words.
func (c Candidate) Verdict() Cell {
	switch {
	case c.Meets:
		return Cell{Text: "meets the needs", Tone: Good, Badge: true}
	case c.Undecided():
		return Cell{Text: "could not be judged", Tone: Warn, Badge: true}
	}
	return Cell{Text: "falls short", Tone: Bad, Badge: true}
}

func (s *Summary) evaluationTopic() Topic {
	topic := Topic{Title: "Verdict", Whole: true}
	candidates := s.Candidates()
	if len(candidates) > 0 && !candidates[0].Meets {
		topic.Tone, topic.Sentences = Bad, []Sentence{say(toned(Bad, "No backend meets the needs."))}
		if slices.ContainsFunc(s.Runs, func(r *Run) bool { return r.Unsettled() }) {
			topic.Tone, topic.Sentences = Warn, []Sentence{say(toned(Warn, "No backend could be shown to meet the needs."))}
		}
	}
	for _, c := range candidates {
		sentence := say(c.Target, " ", toned(c.Verdict().Tone, c.Verdict().Text))
		if c.Meets && c.Headroom > 0 {
			sentence = say(sentence, ", and holds ", strong(c.headroom()), " the rate needed")
		}
		if !c.Meets && len(c.Reasons) > 0 {
			sentence = say(sentence, ": ", clauses(c.Reasons))
		}
		topic.Sentences = append(topic.Sentences, say(sentence, ".", remark(c.evidence(), c.exposure(), c.cost(), c.unjudged())))
	}
	return topic
}

// Answer cuts the summary of an evaluation down to its verdict, and the settings of those that meet the needs.
func (s *Summary) Answer() *Summary {
	answer := &Summary{Title: s.Title, About: s.About, Topics: []Topic{s.evaluationTopic()}, Evaluation: s.Evaluation}
	// The overview comes first, and then a table for each candidate in order.
	answer.Evaluation.Tables = s.Evaluation.Tables[:1+len(filter(s.Candidates(), func(c Candidate) bool { return c.Meets }))]
	return answer
}

func (s *Summary) evaluation() Section {
	section := Section{
		ID: "evaluation", Title: "Evaluation",
		Guide: "Headroom is the highest rate that held, as a multiple of the rate needed. Costs are the broker's, at the rate needed.",
	}
	overview := &Table{Columns: slices.Concat(words("Target", "Verdict"),
		numbers("Headroom", "CPU per message", "Peak memory"), optional(numbers("Written per message", "Peak data")))}
	var adoptions []*Table
	for _, c := range s.Candidates() {
		row := targetRow(c.Target, c.Verdict(), blank, blank, blank, blank, blank)
		if c.Headroom > 0 {
			row.Cells[1] = figure(c.Headroom, func(float64) string { return c.headroom() })
		}
		if c.Cost != nil {
			copy(row.Cells[2:], []Cell{
				figure(c.Cost.CPUMicrosPerMessage, results.FormatMicros), figure(float64(c.Cost.PeakMemoryBytes), results.FormatBytes),
				figure(c.Cost.WrittenBytesPerMessage, results.FormatBytes), figure(float64(c.Cost.PeakDataBytes), results.FormatBytes),
			})
			if c.Cost.WritesUncounted {
				row.Cells[4] = blank
			}
		}
		overview.add("", row)
		if c.Meets || len(c.Met) > 0 {
			adoption := c.adoption()
			adoption.Folded = len(adoptions) > 0
			adoptions = append(adoptions, adoption)
		}
	}
	for _, table := range append([]*Table{overview}, adoptions...) {
		section.add(table)
	}
	return section
}

func (c Candidate) adoption() *Table {
	table := &Table{Title: c.Target.Name, About: "the evidence, and the settings to adopt", Columns: words("Kind", "Detail"), Prose: true}
	for _, reason := range slices.Concat(c.Reasons, c.Met) {
		table.add("", Row{Name: "evidence", Cells: []Cell{{Text: reason}}})
	}
	if c.Adopt == nil {
		return table
	}
	for _, kind := range settingKinds {
		var pairs []string
		for _, key := range slices.Sorted(maps.Keys(kind.of(*c.Adopt))) {
			pairs = append(pairs, key+"="+kind.of(*c.Adopt)[key])
		}
		if len(pairs) > 0 {
			table.add("", Row{Name: kind.name, Cells: []Cell{{Text: join(", ", pairs...)}}})
		}
	}
	return table
}

// Detail gives the reasons, and what could not be judged.
func (c Candidate) Detail() string {
	detail := stop(clauses(c.Reasons))
	if c.Headroom > 0 {
		detail = join(" ", detail, "Headroom: "+c.headroom()+".")
	}
	return join(" ", detail, c.cost(), c.unjudged())
}

func (c Candidate) headroom() string {
	if c.HeadroomAtLeast {
		return "at least " + times(c.Headroom)
	}
	return times(c.Headroom)
}

// evidence says what an undecided backend did show.
func (c Candidate) evidence() string {
	if len(c.Met) == 0 {
		return ""
	}
	return "It met " + plural(len(c.Met), "need") + "."
}

// exposure says what a backend that meets the needs at a weak level can still lose.
func (c Candidate) exposure() string {
	if !c.Meets || c.Emulator {
		return ""
	}
	return map[string]string{
		"written": "At this level a power cut can lose confirmed messages.",
		"none":    "At this level any failure can lose messages.",
	}[c.Target.Promise.Durability]
}

// cost says what the rate needed takes.
func (c Candidate) cost() string {
	switch {
	case c.BillableRequests > 0:
		return "A million messages take " + results.FormatCount(int64(c.BillableRequests)) + " billable requests."
	case c.Cost == nil || !c.Meets || c.CPUCores == 0:
		return ""
	}
	takes := "At the rate needed it takes " + results.FormatNumber(c.CPUCores) + " cores and " +
		results.FormatBytes(float64(c.Cost.PeakMemoryBytes)) + " of memory"
	if c.Cost.WritesUncounted {
		return takes + "."
	}
	return takes + ", and writes " + results.FormatBytes(c.Cost.WrittenBytesPerMessage) + " to disk for each message."
}

func (c Candidate) unjudged() string {
	if len(c.Unjudged) == 0 {
		return ""
	}
	return "Not judged: " + stop(clauses(c.Unjudged))
}
