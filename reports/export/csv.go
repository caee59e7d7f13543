package export

import (
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"

	"mqbench/reports/summary"
	"mqbench/results"
)

var unitSuffixes = map[results.Unit]string{
	results.UnitMicros: "_us", results.UnitSeconds: "_seconds", results.UnitPerSecond: "_per_second",
	results.UnitBytes: "_bytes", results.UnitBytesPerSecond: "_per_second",
}

var csvColumns = []string{
	"record", "run", "target", "backend", "emulator", "subject", "outcome", "detail",
	"trial", "status", "launcher", "durability", "nodes", "unverified", "serverless", "scratch_disk", "proxy",
	"mode", "size_bytes", "producers", "consumers", "faults", "seconds", "at_risk", "unknown_arrived",
	"latency_samples", "latency_missing", "notes",
}

// CSV writes one row for each trial, with every metric, and then one for each threshold, feature
// and evaluated backend. The first column says which a row is.
func CSV(w io.Writer, s *summary.Summary) error {
	header := slices.Clone(csvColumns)
	for _, m := range results.Metrics {
		header = append(header, strings.NewReplacer("p99.9", "p999", ".", "_", "-", "_").Replace(m.Name)+unitSuffixes[m.Unit])
	}
	rows := [][]string{header}
	add := func(record string, target *summary.Target, fields ...string) {
		row := append([]string{record, target.Run.ID, target.Name, target.Backend, strconv.FormatBool(target.Emulator)}, fields...)
		for i := range row {
			row[i] = defuse(row[i])
		}
		rows = append(rows, append(row, make([]string, len(header)-len(row))...))
	}
	for _, t := range s.Trials {
		add("trial", t.Result.Target, trialFields(t)...)
	}
	for _, j := range s.Judgements() {
		add("threshold", j.Target, strings.TrimSuffix(j.Rule+" on "+j.Workload, " on "), string(j.Outcome), j.Detail)
	}
	for _, f := range s.FeatureCells() {
		add(map[bool]string{false: "observed-feature", true: "documented-feature"}[f.Documented],
			f.Target, f.Group+": "+f.Feature, string(f.Answer), f.Detail())
	}
	for _, c := range s.Candidates() {
		add("evaluation", c.Target, "needs", c.Verdict().Text, c.Detail())
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func trialFields(t *summary.Trial) []string {
	var notes []string
	for _, note := range t.Notes {
		notes = append(notes, note.Code)
	}
	var atRisk int64
	for _, fault := range t.Faults {
		atRisk += fault.AtRisk
	}
	count := func(n int64) string { return strconv.FormatInt(n, 10) }
	outcome := string(t.Verdict)
	if t.Status == results.Skipped {
		outcome = string(t.Status)
	}
	fields := []string{
		t.Workload, outcome, strings.TrimSpace(t.Reason + " " + t.Finding),
		strconv.Itoa(t.Repeat), string(t.Status), t.Launcher, t.Durability, strconv.Itoa(t.Nodes),
		strconv.FormatBool(t.Unverified), strconv.FormatBool(t.Serverless), strconv.FormatBool(t.ScratchDisk), strconv.FormatBool(t.Proxy),
		string(t.Load.Mode), strconv.Itoa(t.Load.SizeBytes), strconv.Itoa(t.Load.Producers), strconv.Itoa(t.Load.Consumers),
		strings.Join(t.Load.Faults, "; "), exact(t.Seconds), count(atRisk), count(t.Messages.UnknownArrived),
		count(t.Latency.EndToEnd.Count), count(t.Latency.EndToEnd.Missing), strings.Join(notes, "; "),
	}
	for _, m := range results.Metrics {
		field := ""
		if value, ok := m.Read(t.Trial); ok {
			field = exact(value)
		}
		fields = append(fields, field)
	}
	return fields
}

func exact(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

// defuse keeps a spreadsheet from taking text for a formula. Some split cells at semicolons
// whatever the quoting, so what follows one counts as a start too.
func defuse(field string) string {
	pieces := strings.Split(summary.Plain(field), ";")
	for i, piece := range pieces {
		if strings.IndexAny(strings.TrimLeft(piece, ` "`), "=+-@＝＋－＠") == 0 {
			pieces[i] = "'" + piece
		}
	}
	return strings.Join(pieces, ";")
}
