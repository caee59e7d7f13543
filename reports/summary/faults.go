package summary

import (
	"fmt"
	"slices"
	"strconv"

	"mqbench/results"
)

// faults is the matrix of targets and faults.
func (s *Summary) faults() Section {
	section := Section{
		ID: "faults", Title: "Faults",
		Guide: "Only a confirmed message can be lost. Before a kill or a power cut the consumers hold off (grey), so that " +
			"confirmed messages are at risk when the fault strikes (red). Pale red is the rest of the outage. A verdict links to its trial.",
	}
	workloads := filter(s.Workloads, (*Workload).HasFaults)
	if len(workloads) < 2 {
		return section // The workload's own table says it all.
	}
	table := &Table{Columns: words("Target"), Matrix: true}
	for _, w := range workloads {
		table.Columns = append(table.Columns, words(w.Name)...)
	}
	for _, target := range s.Targets {
		row, ran := targetRow(target), false
		for _, w := range workloads {
			cell := blank
			if r := w.Of(target); r != nil {
				cell, ran = table.faultCell(r), true
			}
			row.Cells = append(row.Cells, cell)
		}
		if ran {
			table.add(target.block(), row)
		}
	}
	section.add(table)
	return section
}

func (t *Table) faultCell(r *Result) Cell {
	cell := r.badge()
	if len(r.faults()) == 0 {
		return cell
	}
	outage := t.metricCell(r, results.MetricOutage)
	cell.Marks, cell.Detail = outage.Marks, lossText(r.Messages)+", out "+outage.Text
	return cell
}

func lossText(m results.Messages) string {
	if m.Unseen > 0 {
		return results.FormatCount(m.Lost) + " lost, " + results.FormatCount(m.Unseen) + " unseen"
	}
	return results.FormatCount(m.Lost) + " lost"
}

// normalCell gives the longest time from a fault until latency and backlog were normal again.
func normalCell(faults ...results.Fault) Cell {
	cell := blank
	for _, fault := range faults {
		if fault.NormalUnjudged {
			continue
		}
		if fault.NormalAfterSeconds == nil {
			return Cell{Text: "not by the end", Tone: Warn}
		}
		if cell.Value == nil || *fault.NormalAfterSeconds > *cell.Value {
			cell = figure(*fault.NormalAfterSeconds, results.FormatSeconds)
		}
	}
	return cell
}

// Outline gives a trial's main figures in a line.
func (t *Trial) Outline() string {
	if t.Messages.Sent == 0 {
		return firstLine(t.Reason)
	}
	if outage, ok := results.MetricOutage.Read(t.Trial); ok {
		cell := new(Table).qualifyOutage(figure(outage, results.FormatSeconds), t.Faults...)
		return lossText(t.Messages) + " · out " + cell.Text
	}
	parts := []string{results.FormatRate(t.Rate.Delivered)}
	if p99, ok := results.MetricP99.Read(t.Trial); ok {
		parts = append(parts, "p99 "+results.FormatMicros(p99))
	}
	return join(" · ", append(parts, lossText(t.Messages))...)
}

// Account explains a trial in sentences, and accounts for its messages.
func (t *Trial) Account() []string {
	var lines []string
	if t.Reason != "" {
		lines = append(lines, fmt.Sprintf("Status %s: %s", t.Status, stop(t.Reason)))
	}
	if t.Finding != "" {
		lines = append(lines, fmt.Sprintf("Verdict %s: %s", t.Verdict, stop(t.Finding)))
	}
	m := t.Messages
	if m.Sent > 0 {
		counts := []string{}
		for _, c := range []struct {
			n    int64
			what string
		}{
			{m.Sent, "sent"}, {m.Confirmed, "confirmed"}, {m.Rejected, "rejected"}, {m.Unknown, "unknown"},
			{m.UnknownArrived, "unknown that arrived"}, {m.Unsent, "never sent"}, {m.Delivered, "delivered"},
			{m.Lost, "lost"}, {m.Unseen, "unseen"}, {m.Duplicated, "duplicated"}, {m.Replayed, "replayed"},
			{m.Reordered, "out of order"}, {m.Corrupt, "corrupt"}, {m.Foreign, "foreign"}, {m.Misrouted, "misrouted"},
			{m.Retried, "retried"}, {m.DeadLettered, "dead-lettered"},
		} {
			if c.n > 0 {
				counts = append(counts, results.FormatCount(c.n)+" "+c.what)
			}
		}
		lines = append(lines, "Messages: "+join(", ", counts...)+".")
	}
	if m.Sent > 0 && m.Delivered == 0 {
		lines = append(lines, "Nothing was delivered, so there is no latency to show.")
	}
	for _, note := range t.Notes {
		lines = append(lines, join(" ", stop(note.Text), stop(note.Remedy)))
	}
	return lines
}

// Tables returns the details of a trial's faults and losses.
func (t *Trial) Tables() []*Table {
	var section Section
	section.add(t.faultTable())
	section.add(t.lossTable())
	return section.Tables
}

func (t *Trial) faultTable() *Table {
	table := &Table{Columns: slices.Concat(words("Fault"),
		numbers("At", "At risk", "Producers out", "Consumers out", "Kept up for", "Client timeout", "Normal after"))}
	for _, f := range t.Faults {
		seconds := func(v float64) Cell { return figure(v, results.FormatSeconds) }
		kept := seconds(f.ForSeconds)
		if f.Permanent {
			kept = Cell{Text: "good"}
		}
		table.add("", Row{Name: FaultName(f), Cells: []Cell{
			figure(f.AtSeconds, Elapsed), countCell(f.AtRisk, ""),
			table.qualifyOutage(seconds(f.ProducerOutageSeconds), f), table.qualifyOutage(seconds(f.ConsumerOutageSeconds), f),
			kept, seconds(f.ClientTimeoutSeconds), normalCell(f),
		}})
	}
	table.note(Footnote{Text: "An outage includes the time for which mqbench kept the fault up, and up to the client timeout if the broker fell silent."})
	return table
}

func (t *Trial) lossTable() *Table {
	const shown = 10
	table := &Table{Columns: slices.Concat(words("Lost range"), numbers("Producer", "Subscription", "First confirmed", "Last confirmed"))}
	moment := func(before *float64) Cell {
		switch {
		case before == nil:
			return blank
		case *before < 0:
			return Cell{Text: results.FormatSeconds(-*before) + " after the fault", Value: before}
		}
		return Cell{Text: results.FormatSeconds(*before) + " before the fault", Value: before}
	}
	for _, loss := range t.Losses[:min(len(t.Losses), shown)] {
		table.add("", Row{Name: fmt.Sprintf("%d–%d", loss.First, loss.Last), Cells: []Cell{
			{Text: strconv.Itoa(loss.Producer)}, {Text: strconv.Itoa(loss.Subscription)},
			moment(loss.FirstBeforeFaultSeconds), moment(loss.LastBeforeFaultSeconds),
		}})
	}
	if len(t.Losses) > shown {
		table.note(Footnote{Text: fmt.Sprintf("results.json has %d more ranges.", len(t.Losses)-shown)})
	}
	return table
}
