package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mqbench/backends/all"
	"mqbench/internal/runner"
	"mqbench/workloads"
)

func planOf(t *testing.T, source string, selection runner.Selection) (*runner.Plan, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "suite.yaml")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	suite, err := workloads.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	selection.Launcher = runner.Local
	return (&runner.Host{Backends: all.Backends}).Plan(suite, selection)
}

func TestTargetsAreChosenAndNamed(t *testing.T) {
	const levels = "targets: [{sweep: {durability: [synced, written]}}]"
	for _, c := range []struct {
		source    string
		selection runner.Selection
		want      string
	}{
		{"trials: 1", runner.Selection{Backends: []string{"sqlite,NATS", "nats"}}, "sqlite; nats"},
		{levels, runner.Selection{Backends: []string{"nats"}}, "nats synced; nats written"},
		{levels, runner.Selection{Backends: []string{"nats"}, Durability: "none"}, "nats"},
		{"targets: [nats, sqlite]", runner.Selection{Backends: []string{"sqlite", "kafka"}}, "sqlite; kafka"},
		{"targets: [{backend: kafka, sweep: {compression: [none, lz4]}}]", runner.Selection{}, "kafka compression=none; kafka compression=lz4"},
		{"targets: [{label: big, nodes: 3}]", runner.Selection{Backends: []string{"nats,kafka"}}, "nats big; kafka big"},
		{"trials: 1", runner.Selection{Backends: []string{"nats=nats://u:p@a:1", "nats=nats://u:p@b:1"}}, "nats a:1; nats b:1"},
	} {
		plan, err := planOf(t, c.source, c.selection)
		if err != nil {
			t.Errorf("%s: %v", c.source, err)
			continue
		}
		var labels []string
		for _, target := range plan.Targets {
			labels = append(labels, target.Label)
		}
		if got := strings.Join(labels, "; "); got != c.want {
			t.Errorf("%s with %+v: got %q, want %q", c.source, c.selection, got, c.want)
		}
	}
}

func TestErrorsInASuiteAreLocated(t *testing.T) {
	for source, want := range map[string]string{
		"targets:\n  - backend: kafak":                                 `suite.yaml:2: no backend is called "kafak"; the nearest is kafka`,
		"targets:\n  - {backend: kafka, options: {compression2: lz4}}": `suite.yaml:2: kafka: no option is called "compression2"`,
		"trials: 1\nthresholds:\n  - p98.x<1ms":                        "suite.yaml:3: ",
		"thresholds:\n  - {rule: p99<1ms, targets: [natz]}\ntrials: 1": `suite.yaml:2: no target is called "natz"; the nearest is "nats"`,
	} {
		if _, err := planOf(t, source, runner.Selection{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", source, err, want)
		}
	}
}

func TestTrialsAreInterleavedWithFaultsLast(t *testing.T) {
	plan, err := planOf(t, "trials: 2\ntargets: [nats, sqlite]\nworkloads: [{name: k, faults: [kill@1s]}, {name: c}]", runner.Selection{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, step := range plan.Steps() {
		got = append(got, fmt.Sprint(step.Target.Label[:1], step.Workload.Name, step.Repeat))
	}
	if want := "nc1 nk1 sc1 sk1 sc2 sk2 nc2 nk2"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
