package results_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/HdrHistogram/hdrhistogram-go"

	"mqbench/results"
	"mqbench/results/resultstest"
)

func loadText(t *testing.T, text string) (*results.Run, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "some.json")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return results.LoadRun(path)
}

func TestBadFileGetsOneClearError(t *testing.T) {
	with := func(edit func(*results.Trial)) string {
		run := resultstest.Plan{Targets: resultstest.Targets()[:1]}.Run()
		edit(&run.Trials[0])
		_, text := save(t, run)
		return text
	}
	good := with(func(*results.Trial) {})
	vast := hdrhistogram.New(1, 1<<60, 3)
	if err := vast.RecordValue(1 << 40); err != nil {
		t.Fatal(err)
	}
	for i, c := range []struct{ text, want string }{
		{"", "is damaged, or is not"},
		{"<html>", "is damaged, or is not"},
		{good[:len(good)/2], "unexpected end"},
		{good + good, "is damaged"},
		{strings.Repeat("[", 100_000), "is damaged"},
		{"null", "no valid format_version"},
		{"[1]", "no valid format_version"},
		{`{"name": "other tool"}`, "no valid format_version"},
		{`{"format_version": 1}`, "it has no trials"},
		{`{"trials": {"new": "shape"}, "format_version": 2}`, "version 2, and this mqbench reads up to 1"},
		{`{"started_at": "a new kind of time", "format_version": 2}`, "version 2"},
		{`{"format_version": 1, "trials": [{"nodes": "three"}]}`, "nodes cannot be the string"},
		{`{"format_version": 1, "trials": [null]}`, "trial 1: no backend"},
		{`{"format_version": 1, "trials": [], "thresholds": [{}]}`, "unknown outcome"},
		{`{"format_version": 1, "trials": [` + strings.Repeat("{},", 100_000) + `{}]}`, "more entries"},
		{`{"format_version": 1, "trials": [{"faults": [` + strings.Repeat("0,", 3_000_000) + `0]}]}`, "more entries"},
		{with(func(t *results.Trial) { t.Status = "fine" }), `unknown status "fine"`},
		{with(func(t *results.Trial) { t.Verdict = "" }), "unknown verdict"},
		{with(func(t *results.Trial) { t.Messages.Lost = -1 }), "messages holds the impossible figure -1"},
		{with(func(t *results.Trial) { t.Cost.CPUSeconds = 1e300 }), "impossible figure"},
		{with(func(t *results.Trial) { t.Series.P99 = nil }), "differ in length"},
		{with(func(t *results.Trial) { t.Series.StepSeconds = 0 }), "no step_seconds"},
		{with(func(t *results.Trial) { t.Latency.Confirm.Encoded = "AAAA" }), "damaged histogram"},
		{with(func(t *results.Trial) { t.Latency.Confirm.Count++ }), "its count says"},
		{with(func(t *results.Trial) { t.Classes = []results.Class{{Latency: results.NewLatency(vast, 0)}} }), "range or precision"},
	} {
		_, err := loadText(t, c.text)
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "some.json") || strings.Contains(err.Error(), "\n") {
			t.Errorf("case %d: got %v, want one line with the file's name and %q", i, err, c.want)
		}
	}
	if _, err := results.LoadRun(t.TempDir()); err == nil || !strings.Contains(err.Error(), "results.json does not exist") {
		t.Errorf("an empty folder gives %v", err)
	}
}

func TestUnknownFieldsAreIgnored(t *testing.T) {
	run, err := loadText(t, `{"format_version": 1, "later": [1], "trials": [{"backend": "q", "status": "ok", "verdict": "kept"}]}`)
	if err != nil || run.Groups()[0].Target != "q" {
		t.Errorf("got %+v, %v", run, err)
	}
}
