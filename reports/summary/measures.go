package summary

import (
	"slices"

	"mqbench/results"
)

// measured returns the results that have figures.
func (w *Workload) measured() []*Result {
	return filter(w.Results, func(r *Result) bool { return len(r.Measured) > 0 })
}

// Plain returns the workloads that have no faults and are no point of a sweep.
func (s *Summary) Plain() []*Workload {
	var plain []*Workload
	for _, family := range s.Families() {
		if w := family.Points[0]; len(family.Points) == 1 && !w.HasFaults() {
			plain = append(plain, w)
		}
	}
	return plain
}

// doubtful marks a cell whose trials are not all good.
func (r *Result) doubtful(cell Cell) Cell {
	if badge := r.badge(); badge.Tone != Good && r.Verdict != results.NotPromised || r.Status != results.OK {
		cell.Detail, cell.Tone = badge.Text, badge.Tone
	}
	return cell
}

// barTable draws one metric for each target.
func (w *Workload) barTable(m results.Metric) *Table {
	table := &Table{Title: w.Name, About: w.About(), Visual: true, Columns: slices.Concat(words("Target"), numbers(quantity(m)))}
	winners := w.winners()
	for _, r := range w.measured() {
		cell := r.doubtful(table.barCell(r, m))
		cell.Best = m.Name == w.Metric().Name && slices.Contains(winners, r)
		table.add(r.Target.block(), targetRow(r.Target, cell))
	}
	return table
}

func (s *Summary) throughput() Section {
	section := Section{
		ID: "throughput", Title: "Throughput",
		Guide: "Messages delivered a second with a steady backlog: longer is better. With repeated trials the bar is " +
			"their median, each dot is a trial, and the whisker is the median's interval.",
	}
	for _, w := range s.Plain() {
		if w.Load.Mode != results.ModeFixed {
			section.add(w.barTable(w.rate()))
		}
	}
	return section
}

func (s *Summary) latency() Section {
	section := Section{
		ID: "latency", Title: "Latency",
		Guide: "The time within which each share of the messages arrived: lower is better, and a line that climbs on the " +
			"right has a slow tail. Both axes are logarithmic. A hollow point rests on fewer than 10 messages, or on a trial that was not good.",
	}
	for _, w := range s.Plain() {
		if w.Load.Mode == results.ModeFixed && slices.ContainsFunc(w.Results, func(r *Result) bool { return len(r.Measured) > 1 }) {
			table := w.barTable(results.MetricP99)
			table.Title, table.About = w.Name+": p99 by trial", "The bar covers all trials. Each dot is one, and the whisker is the interval of their median."
			section.add(table)
		}
	}
	return section
}

func (s *Summary) classes() Section {
	section := Section{
		ID: "classes", Title: "Classes",
		Guide: "End-to-end latency of each class of message. A quick or urgent class that waits as long as the others is held up by them.",
	}
	for _, w := range s.Workloads {
		table := &Table{
			Title: w.Name, About: w.About(),
			Columns: slices.Concat(words("Target", "Promise"), optional(numbers("Messages")), numbers("p50 ms", "p99 ms", "max ms")),
		}
		for _, r := range w.Results {
			for _, class := range r.Classes {
				p99 := r.doubtful(table.percentileCell(class.Latency, 99))
				if p99.Value != nil {
					p99.Bar = &Bar{Value: *p99.Value}
				}
				table.add("class "+class.Name, targetRow(r.Target, r.Target.promiseCell(), countCell(class.Latency.Count, ""),
					table.percentileCell(class.Latency, 50), p99, table.percentileCell(class.Latency, 100)))
			}
		}
		section.add(table)
	}
	return section
}

func (t *Target) promiseCell() Cell {
	if t.Serverless {
		return Cell{Text: t.Promise.String() + ", no server", Tone: Muted}
	}
	return Cell{Text: t.Promise.String(), Tone: Muted}
}

func (s *Summary) backlog() Section {
	section := Section{
		ID: "backlog", Title: "Backlog",
		Guide: "The queue is filled, then drained while producers go on. A good broker drains fast without slowing them: " +
			"compare the time to confirm a send before the backlog and during the drain.",
	}
	for _, w := range s.Workloads {
		table := &Table{Title: w.Name, About: w.About(), Columns: slices.Concat(
			words("Target"), optional(numbers("Backlog")),
			numbers("Drain rate", "Slowest drain", "Confirm p99 before ms", "While draining ms"))}
		winners := w.winners()
		for _, r := range w.Results {
			var (
				bytes, seconds float64
				during         []results.Latency
				unfinished     bool
			)
			for _, t := range r.Measured {
				if b := t.Backlog; b != nil {
					bytes, seconds = max(bytes, float64(b.Bytes)), max(seconds, b.DrainSeconds)
					during, unfinished = append(during, b.ConfirmWhileDraining), unfinished || !b.Drained
				}
			}
			if len(during) == 0 {
				continue
			}
			rate, drain := r.doubtful(table.barCell(r, results.MetricDrainRate)), figure(seconds, results.FormatSeconds)
			rate.Best = slices.Contains(winners, r)
			if unfinished {
				drain.Detail, drain.Tone = "did not drain", Bad
			}
			table.add(r.Target.block(), targetRow(r.Target, figure(bytes, results.FormatBytes), rate, drain,
				table.percentileCell(r.Latency.Confirm, 99), table.percentileCell(results.MergeLatency(during...), 99)))
		}
		section.add(table)
	}
	return section
}

func (s *Summary) cost() Section {
	section := Section{
		ID: "cost", Title: "Broker cost",
		Guide: "What all of a broker's nodes used while it was measured: shorter is cheaper. At a low rate the cost of " +
			"being idle weighs on each message, so the cost at the highest rate says more about capacity.",
	}
	workloads := filter(s.Workloads, func(w *Workload) bool { return !w.HasFaults() })
	// One table stays open: that of the first workload at full speed, if there is one.
	open := max(0, slices.IndexFunc(workloads, func(w *Workload) bool { return w.Load.Mode != results.ModeFixed }))
	for i, w := range workloads {
		table := &Table{
			Title: w.Name, About: w.About(), Folded: i != open, Minor: i != open || s.evaluated(),
			Columns: slices.Concat(words("Target"), numbers("CPU per message", "Written per message", "Peak memory", "Peak data")),
		}
		for _, r := range w.Results {
			if _, ok := r.Figure(results.MetricCPU); ok {
				table.add(r.Target.block(), targetRow(r.Target, r.doubtful(table.barCell(r, results.MetricCPU)),
					table.metricCell(r, results.MetricWritten), table.metricCell(r, results.MetricMemory), table.metricCell(r, results.MetricDisk)))
			}
		}
		section.add(table)
	}
	if i := slices.IndexFunc(section.Tables, func(t *Table) bool { return !t.Folded }); i > 0 {
		first := section.Tables[i]
		section.Tables = slices.Insert(slices.Delete(section.Tables, i, i+1), 0, first)
	}
	return section
}
