package summary

import "mqbench/results"

// differences lists the runs and what differs between them.
func (s *Summary) differences() Section {
	section := Section{
		ID: "differences", Title: "What differs",
		Guide: "Figures from different runs are overlaid, not ranked. To test whether one changed, use mqbench compare.",
	}
	if len(s.Runs) == 1 {
		return section
	}
	table := &Table{Columns: words("What"), Prose: true}
	started := Row{Name: "started"}
	var saved []*results.Run
	for _, run := range s.Runs {
		saved = append(saved, run.Run)
		table.Columns = append(table.Columns, words(run.Name)...)
		started.Cells = append(started.Cells, Cell{Text: run.date(), Detail: run.ID})
	}
	table.add("", started)
	for _, difference := range results.Differences(saved...) {
		row, block, tone := Row{Name: difference.Name}, "other differences", Tone("")
		if difference.Scope != "" {
			row.Name += " (" + difference.Scope + ")"
		}
		if difference.Unfair {
			block, tone = "not like for like: the runs did not measure the same thing", Warn
		}
		for _, value := range difference.Values {
			cell := Cell{Text: value, Tone: tone}
			if value == "" {
				cell = blank
			}
			row.Cells = append(row.Cells, cell)
		}
		table.add(block, row)
	}
	if len(table.Blocks) == 1 {
		table.note(Footnote{Text: "The machine, the versions and the settings are the same."})
	}
	section.add(table)
	return section
}
