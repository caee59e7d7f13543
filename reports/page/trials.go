package page

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mqbench/reports/chart"
	"mqbench/reports/summary"
)

// manyTrials is the number above which a trial's own charts leave out its gauges.
const manyTrials = 100

// trials has every trial, folded under its workload.
func (b *builder) trials() section {
	s := section{ID: "trials", Title: "Trials", Guide: "Each trial's verdict, messages, timeline, faults and logs."}
	for _, w := range b.Workloads {
		p := part{Title: w.Name, About: w.About(), Folded: true}
		for _, r := range w.Results {
			for _, t := range r.Trials {
				p.Parts = append(p.Parts, b.trial(t))
			}
		}
		s.Parts = append(s.Parts, p)
	}
	return s
}

func trialName(t *summary.Trial) string { return fmt.Sprint("trial ", t.Repeat) }

func (b *builder) trial(t *summary.Trial) part {
	target := t.Result.Target
	p := part{
		ID: anchor(t), Title: target.Name, Target: target, Verdict: new(summary.Badge(t.Status, t.Verdict)),
		About: trialName(t) + " · " + t.Outline(), Folded: true, Small: true, Paragraphs: t.Account(),
	}
	colour, x := b.colours[target]+" solid", timeAxis(length(t))
	p.draw(figure{Title: "Messages a second", About: "delivered in colour, confirmed in grey"}, b.rateChart(t, colour, length(t)))
	p.draw(figure{Title: "Latency", About: "p99 in colour, p50 thin, max dotted"}, chart.Lines{X: x, Y: latencyAxis, Bands: bands(t), Series: []chart.Series{
		{Name: "p99", Class: colour, Points: b.peaks(t, t.Series.P99)},
		{Name: "p50", Class: "second", Points: b.peaks(t, t.Series.P50)},
		{Name: "max", Class: "third", Points: b.peaks(t, t.Series.Max)},
	}})
	single := func(f figure, y chart.Axis, points []chart.Point) {
		p.draw(f, chart.Lines{X: x, Y: y, Bands: bands(t), Series: []chart.Series{{Name: f.Title, Class: colour, Points: points}}})
	}
	single(figure{Title: "Backlog", About: "messages waiting"}, numberAxis, b.peaks(t, t.Series.Backlog))
	if len(b.Trials) <= manyTrials {
		for _, name := range slices.Sorted(maps.Keys(t.Series.Gauges)) {
			title, axis := gaugeAxis(name)
			single(figure{Title: title}, axis, b.gauge(t, name))
		}
	}
	p.Legend = nil
	for _, table := range t.Tables() {
		p.Parts = append(p.Parts, b.table(table))
	}
	for i, log := range t.Logs {
		p.Parts = append(p.Parts, part{Title: fmt.Sprint("Log of node ", i+1), Folded: true, Code: b.endOf(log, len(t.Logs))})
	}
	return p
}

// endOf cuts a log to its share of the page.
func (b *builder) endOf(log string, nodes int) string {
	const budget = 1 << 20
	share := budget / (len(b.Trials) * nodes)
	if len(log) <= share {
		return log
	}
	return "(results.json has more)\n…" + strings.ToValidUTF8(log[len(log)-share:], "")
}
