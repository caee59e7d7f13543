package summary

import (
	"fmt"

	"mqbench/results"
)

var (
	fewNote     = Footnote{"†", "Fewer than 10 messages lie beyond this percentile, so it is not reliable."}
	missingNote = Footnote{"‡", "Some messages never arrived (lost, or never confirmed). This covers only those that did."}
	apartNote   = Footnote{"§", "Measured on a scratch disk or through a proxy, so the speed is not ranked."}
	assistNote  = Footnote{"¶", "mqbench did the failover, so the outage is not ranked."}
)

// TooFew reports whether a percentile of so many samples rests on fewer than ten of them.
func TooFew(count int64, percentile float64) bool {
	const least = 9.5 // Ten, once rounded.
	return percentile < 100 && float64(count)*(100-percentile)/100 < least
}

// Badge is the one word for a status and a verdict. A broken promise outweighs any status.
func Badge(status results.Status, verdict results.Verdict) Cell {
	cell := Cell{Badge: true, Text: string(verdict), Tone: Warn}
	switch {
	case verdict == results.Broken:
		cell.Tone = Bad
	case status == results.Failed:
		cell.Text, cell.Tone = string(status), Bad
	case status == results.Skipped:
		cell.Text, cell.Tone = string(status), Muted
	case status != results.OK:
		cell.Text = string(status)
	case verdict == results.Kept:
		cell.Tone = Good
	case verdict == results.NotPromised:
		cell.Text = "not promised"
	}
	return cell
}

func (r *Result) badge() Cell {
	cell := Badge(r.Status, r.Verdict)
	cell.Trial = r.Telling()
	return cell
}

// countCell shows a count of something unwelcome: quiet at zero, and in the given tone otherwise.
func countCell(n int64, tone Tone) Cell {
	if n == 0 {
		tone = Muted
	}
	return Cell{Text: results.FormatCount(n), Value: new(float64(n)), Tone: tone}
}

func (r *Result) lostCell() Cell {
	if r.Verdict == results.Broken {
		return countCell(r.Messages.Lost, Bad)
	}
	return countCell(r.Messages.Lost, Warn)
}

func millis(micros float64) string { return results.FormatNumber(micros / 1000) }

// percentileCell shows a percentile in milliseconds, marked where it deserves doubt.
func (t *Table) percentileCell(l results.Latency, percentile float64) Cell {
	value, ok := l.At(percentile)
	if !ok {
		return blank
	}
	cell := figure(value, millis)
	if TooFew(l.Count, percentile) {
		cell.Marks += t.note(fewNote)
	}
	if l.Missing > 0 {
		cell.Marks += t.note(missingNote)
	}
	return cell
}

// metricCell shows a result's figure with its unit.
func (t *Table) metricCell(r *Result, m results.Metric) Cell {
	value, ok := r.Figure(m)
	if !ok {
		return blank
	}
	cell := figure(value, m.Format)
	if m.Name == results.MetricP99.Name {
		cell.Marks = t.percentileCell(r.Latency.EndToEnd, 99).Marks
	}
	if m.Kind == results.KindOutage {
		return t.qualifyOutage(cell, r.faults()...)
	}
	if r.handicapped() {
		cell.Marks += t.note(apartNote)
	}
	return cell
}

func (t *Table) qualifyOutage(cell Cell, faults ...results.Fault) Cell {
	if len(filter(faults, func(f results.Fault) bool { return !f.Recovered })) > 0 {
		cell.Text, cell.Tone = "≥ "+cell.Text, Bad
	}
	if len(filter(faults, func(f results.Fault) bool { return f.Assisted })) > 0 {
		cell.Marks += t.note(assistNote)
	}
	return cell
}

// handicapped reports whether mqbench's own apparatus was in the path of the messages.
func (r *Result) handicapped() bool {
	return len(filter(r.Trials, func(t *Trial) bool { return t.ScratchDisk || t.Proxy })) > 0
}

// barCell is metricCell with the figure drawn, and its trials if there are several.
func (t *Table) barCell(r *Result, m results.Metric) Cell {
	cell := t.metricCell(r, m)
	if cell.Value == nil {
		return cell
	}
	cell.Bar = &Bar{Value: *cell.Value}
	if e := r.Estimate(m); e.Trials > 1 {
		cell.Bar.Low, cell.Bar.High, cell.Bar.Samples = e.Low, e.High, e.Values
	}
	return cell
}

// intervalCell shows the interval of the median of a result's trials.
func (t *Table) intervalCell(r *Result, m results.Metric, format func(float64) string) Cell {
	e := r.Estimate(m)
	if e.Trials < 2 {
		return blank
	}
	meaning := fmt.Sprintf("With %s, the interval holds the true median with %s%% confidence.",
		plural(e.Trials, "trial"), results.FormatNumber(100*e.Confidence))
	t.note(Footnote{Text: meaning})
	return Cell{Text: format(e.Low) + "–" + format(e.High), Value: &e.Low, Tone: Muted}
}

// PercentileName gives "p99.9".
func PercentileName(percentile float64) string { return fmt.Sprint("p", percentile) }
