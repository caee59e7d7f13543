package summary

import (
	"slices"

	"mqbench/results"
)

// results is the comparison table of each workload. A sweep gets one table across its points.
func (s *Summary) results() Section {
	section := Section{
		ID: "results", Title: "Results",
		Guide: "Targets are compared only with those that make the same promise. Latency runs from the moment that a " +
			"message was due until its delivery; confirm is the wait for the broker's confirmation, and lag is how late " +
			"messages were sent. Rates are medians of trials; counts and percentiles cover all trials.",
	}
	for _, family := range s.Families() {
		if len(family.Points) > 1 {
			section.add(s.sweepTable(family))
		}
		for _, w := range family.Points {
			table := w.comparison()
			table.Folded = len(family.Points) > 1 || s.evaluated()
			table.Minor = table.Folded
			section.add(table)
		}
	}
	return section
}

// column is a column of a comparison, with the way to fill it.
type column struct {
	title    string
	optional bool
	cell     func(*Result) Cell
}

func (w *Workload) comparison() *Table {
	table := &Table{Title: w.Name, About: w.About(), Columns: words("Target", "Verdict")}
	columns := slices.Concat(w.countColumns(), w.speedColumns(table))
	for _, c := range columns {
		table.Columns = append(table.Columns, Column{Title: c.title, Numeric: true, Optional: c.optional})
	}
	for _, r := range w.Results {
		row := targetRow(r.Target, r.badge())
		if len(r.Measured) == 0 {
			row.Cells = append(row.Cells, Cell{Text: firstLine(r.Reason), Tone: Muted})
		} else {
			for _, c := range columns {
				row.Cells = append(row.Cells, c.cell(r))
			}
		}
		table.add(r.Target.block(), row)
	}
	if w.Load.Mode == results.ModeMax && !w.HasFaults() {
		table.note(Footnote{Text: "Latency at the highest rate is mostly time spent queueing, and is not ranked."})
	}
	return table
}

// countColumns accounts for the messages. The rarer counts appear only where some target has any.
func (w *Workload) countColumns() []column {
	var columns []column
	count := func(title string, tone Tone, always bool, of func(results.Messages) int64) {
		some := slices.ContainsFunc(w.Results, func(r *Result) bool { return of(r.Messages) > 0 })
		if some || always {
			columns = append(columns, column{title, !some || tone == "", func(r *Result) Cell { return countCell(of(r.Messages), tone) }})
		}
	}
	if w.HasFaults() {
		columns = append(columns, column{"At risk", false, func(r *Result) Cell { return countCell(r.atRisk(), "") }})
	}
	columns = append(columns, column{"Lost", false, (*Result).lostCell})
	count("Unseen", Warn, false, func(m results.Messages) int64 { return m.Unseen })
	count("Corrupt", Bad, false, func(m results.Messages) int64 { return m.Corrupt })
	count("Misrouted", Bad, false, func(m results.Messages) int64 { return m.Misrouted })
	count("Dups", Warn, true, func(m results.Messages) int64 { return m.Duplicated })
	count("Out of order", Warn, false, func(m results.Messages) int64 { return m.Reordered })
	count("Unknown sends", "", false, func(m results.Messages) int64 { return m.Unknown })
	count("Of which arrived", "", false, func(m results.Messages) int64 { return m.UnknownArrived })
	count("Rejected", "", false, func(m results.Messages) int64 { return m.Rejected })
	count("Unsent", "", false, func(m results.Messages) int64 { return m.Unsent })
	count("Retried", "", false, func(m results.Messages) int64 { return m.Retried })
	count("Dead letters", "", false, func(m results.Messages) int64 { return m.DeadLettered })
	return columns
}

func (w *Workload) speedColumns(table *Table) []column {
	metric, winners := w.Metric(), w.winners()
	repeated := slices.ContainsFunc(w.Results, func(r *Result) bool { return len(r.Measured) > 1 })
	// ranked marks the winners in a column if it is the workload's metric, and adds its interval.
	ranked := func(c column, m results.Metric, format func(float64) string) []column {
		if m.Name != metric.Name {
			return []column{c}
		}
		columns := []column{{c.title, false, func(r *Result) Cell {
			cell := c.cell(r)
			if cell.Best = slices.Contains(winners, r); cell.Best {
				table.note(Footnote{Text: "Bold: significantly ahead of every other at the same promise."})
			}
			return cell
		}}}
		if repeated {
			columns = append(columns, column{"Interval", false, func(r *Result) Cell { return table.intervalCell(r, m, format) }})
		}
		return columns
	}
	percentile := func(title string, optional bool, p float64, of func(results.Latencies) results.Latency) column {
		return column{title + " ms", optional, func(r *Result) Cell {
			cell := table.percentileCell(of(r.Latency), p)
			if w.Load.Mode == results.ModeMax {
				cell.Tone = Muted
			}
			return cell
		}}
	}
	endToEnd := func(l results.Latencies) results.Latency { return l.EndToEnd }
	rateTitle := "Delivered msg/s"
	if w.rate().Name != results.MetricRate.Name {
		rateTitle = "Confirmed msg/s"
	}
	rate := column{rateTitle, true, func(r *Result) Cell {
		cell := table.metricCell(r, w.rate())
		if cell.Value != nil {
			cell.Text = results.FormatNumber(*cell.Value)
		}
		return cell
	}}
	if w.HasFaults() {
		outage := column{"Outage", false, func(r *Result) Cell { return table.metricCell(r, metric) }}
		return append(ranked(outage, metric, results.FormatSeconds),
			column{"Normal after", true, func(r *Result) Cell { return normalCell(r.faults()...) }},
			rate, percentile("p99", true, 99, endToEnd))
	}
	var drain []column
	if metric.Name == results.MetricDrainRate.Name {
		drain = ranked(column{"Drained at", false, func(r *Result) Cell { return table.metricCell(r, metric) }}, metric, results.FormatNumber)
	}
	return slices.Concat(
		drain,
		ranked(rate, w.rate(), results.FormatNumber),
		[]column{percentile("p50", w.Load.Mode == results.ModeMax, 50, endToEnd)},
		ranked(percentile("p99", false, 99, endToEnd), results.MetricP99, millis),
		[]column{
			percentile("p99.9", true, 99.9, endToEnd), percentile("max", true, 100, endToEnd),
			percentile("Confirm p99", true, 99, func(l results.Latencies) results.Latency { return l.Confirm }),
			percentile("Lag p99", true, 99, func(l results.Latencies) results.Latency { return l.ScheduleLag }),
		},
	)
}

// sweepTable has a column for each point, with the figure by which that point is ranked.
func (s *Summary) sweepTable(family Family) *Table {
	titles := distinct(family.Points, func(w *Workload) string { return w.Metric().Title })
	table := &Table{Title: family.Name, About: list(titles).String() + " at each point of the sweep", Columns: words("Target")}
	winners := map[*Workload][]*Result{}
	for _, w := range family.Points {
		table.Columns, winners[w] = append(table.Columns, numbers(w.point())...), w.winners()
	}
	for _, target := range s.Targets {
		row, ran := targetRow(target), false
		for _, w := range family.Points {
			cell := blank
			if r := w.Of(target); r != nil {
				if cell, ran = r.badge(), true; r.Status == results.OK && r.Verdict == results.Kept {
					cell = table.metricCell(r, w.Metric())
					cell.Best = slices.Contains(winners[w], r)
				}
			}
			row.Cells = append(row.Cells, cell)
		}
		if ran {
			table.add(target.block(), row)
		}
	}
	return table
}
