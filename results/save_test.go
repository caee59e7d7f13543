package results_test

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"mqbench/results"
	"mqbench/results/resultstest"
)

// everything is a run with each kind of workload.
func everything() *results.Run {
	jobs := resultstest.Fixed(500)
	jobs.Name, jobs.Classes, jobs.Backlog = `jobs "[1,2]" {}\`, []string{"fast", "slow"}, true
	workloads := append(resultstest.Sweep(resultstest.Fixed(0), "rate", 1000, 5000),
		jobs, resultstest.Max(), resultstest.Search(), resultstest.Fault("kill"))
	return resultstest.Plan{Seed: 1, Workloads: workloads, Targets: resultstest.Targets()[4:]}.Run()
}

func save(t testing.TB, run *results.Run) (dir, text string) {
	t.Helper()
	dir = t.TempDir()
	if err := run.Save(dir); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(filepath.Join(dir, results.FileName))
	if err != nil {
		t.Fatal(err)
	}
	return dir, string(data)
}

func TestSavedRunLoadsUnchanged(t *testing.T) {
	run := everything()
	dir, _ := save(t, run)
	for _, path := range []string{dir, filepath.Join(dir, results.FileName)} {
		loaded, err := results.LoadRun(path)
		if err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(loaded, run) {
			t.Errorf("the run loaded from %s differs from the one saved", path)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 1 {
		t.Errorf("the folder holds %v, want only the results", entries)
	}
}

func TestSavedFileIsPlain(t *testing.T) {
	run := resultstest.Plan{Targets: resultstest.Targets()[:1], Workloads: []resultstest.Workload{resultstest.Soak(time.Hour)}}.Run()
	trial := &run.Trials[0]
	trial.Rate.Offered, trial.Cost.CPUMicrosPerMessage = math.NaN(), math.Inf(1)
	trial.Series.Gauges["broker_cpu_cores"][3] = math.NaN()
	run.Thresholds = []results.Judgement{{Rule: "p99<50ms", Outcome: results.Passed}}
	_, text := save(t, run)
	for _, want := range []string{`"faults": []`, `"offered": 0,`, `"rule": "p99<50ms"`, "\n  \"format_version\": 1,\n"} {
		if !strings.Contains(text, want) {
			t.Errorf("the file lacks %s", want)
		}
	}
	if lines := strings.Count(text, "\n"); lines > 300 {
		t.Errorf("one trial takes %d lines", lines)
	}
	if _, empty := save(t, &results.Run{}); !strings.Contains(empty, `"trials": []`) || strings.Contains(empty, "null") {
		t.Errorf("an empty run is saved as %s", empty)
	}
}

func TestFailedSaveKeepsTheOldFile(t *testing.T) {
	run := everything()
	dir, _ := save(t, run)
	if err := os.Mkdir(filepath.Join(dir, ".results.json.partial"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := new(results.Run).Save(dir); err == nil {
		t.Fatal("saved without a place to write")
	}
	if loaded, err := results.LoadRun(dir); err != nil || len(loaded.Trials) != len(run.Trials) {
		t.Errorf("the earlier results are gone: %v", err)
	}
}

func BenchmarkLoadTwelveHours(b *testing.B) {
	soak := []resultstest.Workload{resultstest.Soak(12 * time.Hour)}
	dir, text := save(b, resultstest.Plan{Targets: resultstest.Targets()[:1], Workloads: soak}.Run())
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := results.LoadRun(dir); err != nil {
			b.Fatal(err)
		}
	}
}
