package evaluate_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"mqbench/internal/evaluate"
	"mqbench/internal/probes"
)

type flags = map[string]string

func TestNeeds(t *testing.T) {
	suite := filepath.Join(t.TempDir(), "mine.yaml")
	check(t, os.WriteFile(suite, []byte("workloads: [{rate: 70, size: 100B}]"), 0o600))
	for _, c := range []struct {
		text  string
		flags flags
		want  string
	}{
		{"{}", nil, "messages of 1 KiB"},
		{"rate: 2k\np99: 50 ms\nsurvives: Power_Cut, kill\nfeatures: [Priority, fanout, priority]", nil,
			"2,000 msg/s; messages of 1 KiB; p99 within 50 ms; survives kill, power-cut; fan-out, priority"},
		{"rate: 10\nsurvives: [kill]\nfeatures: [replay]", flags{"rate": "20", "survives": "none", "features": ""},
			"20 msg/s; messages of 1 KiB; survives nothing"},
		{"survives: node-loss", nil, "messages of 1 KiB; 3 nodes; survives node-loss"},
		{"outage: 5s", nil, "messages of 1 KiB; survives kill; an outage of at most 5 s"},
		{"outage: 5s\nnodes: 3", nil, "messages of 1 KiB; 3 nodes; survives node-loss; an outage of at most 5 s"},
		{"size: 2KiB\nworkload: {rate: 50, size: 100B}", nil, "50 msg/s; messages of 2 KiB"},
		{"rate: 5\nworkload: {rate: max}", nil, "5 msg/s; messages of 1 KiB"},
		{"workload: {rate: 50}", flags{"workload": suite}, "70 msg/s; messages of 100 B"},
	} {
		needs, err := open(t, c.text, c.flags)
		if err != nil || needs.String() != c.want {
			t.Errorf("%q with %v gave %q and %v, want %q", c.text, c.flags, needs, err, c.want)
		}
	}
}

func TestBadNeedsAreLocated(t *testing.T) {
	for _, c := range []struct {
		text  string
		flags flags
		want  string
	}{
		{"rate: 1\nsurvive: kill", nil, `needs.yaml:2: unknown key "survive"; the nearest is survives`},
		{"rate: 1\nfeatures: [priorty]", nil, `needs.yaml:2: features: "priorty" is unknown; the nearest is priority`},
		{"survives: [power]", nil, `needs.yaml:1: survives: "power" is unknown; the nearest is power-cut`},
		{"survives: [kill, nothing]", nil, "needs.yaml:1: survives: nothing does not mix with kill"},
		{"p99: 50", nil, `needs.yaml:1: p99: "50" needs a unit`},
		{"p99: 0", nil, "needs.yaml:1: p99: 0s is under the least"},
		{"rate: max", nil, "needs.yaml:1: rate: give the messages a second"},
		{"rate: 0.01", nil, "needs.yaml:1: rate: 0.01 msg/s for 30s is too few messages"},
		{"nodes: 2", nil, "needs.yaml:1: nodes: want 1 or 3"},
		{"survives: node-loss", flags{"nodes": "1"}, "--nodes: one node cannot survive"},
		{"survives: nothing\noutage: 1s", nil, "needs.yaml:2: outage: needs a fault"},
		{"workload:\n  consumer: 2", nil, `needs.yaml:2: unknown key "consumer"; the nearest is consumers`},
		{"workload: {faults: kill@1s}", nil, "needs.yaml:1: workload: rate and latency are judged without faults"},
		{"rate: 200\nworkload: {handler: 10ms}", nil, "needs.yaml:2: workload: at 200 msg/s its handlers keep 2 consumers busy"},
		{"{}", flags{"size": "10B"}, "--size: must be at least 40B"},
		{"{}", flags{"size": "1GiB"}, "--size: size: 1GiB is over the limit"},
		{"{}", flags{"p99": "0"}, "--p99: "},
		{"{}", flags{"workload": "quick"}, "an evaluation takes one"},
	} {
		if _, err := open(t, c.text, c.flags); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q with %v gave %v, want %q", c.text, c.flags, err, c.want)
		}
	}
}

func TestExamplesOpenAndSoDoesWhatARunSavesOfThem(t *testing.T) {
	paths, _ := filepath.Glob("../../docs/examples/*.yaml")
	guide, err := os.ReadFile("../../docs/choosing.md")
	check(t, err)
	if len(paths) < 3 {
		t.Fatalf("found only %v", paths)
	}
	for _, path := range paths {
		needs, err := evaluate.Open(path, nil, probes.Names())
		check(t, err)
		again, err := open(t, needs.Suite().Source, nil)
		check(t, err)
		if again.String() != needs.String() || !reflect.DeepEqual(again.Load(), needs.Load()) {
			t.Errorf("%s was saved as\n%s", path, needs.Suite().Source)
		}
		if !strings.Contains(string(guide), "examples/"+filepath.Base(path)) {
			t.Errorf("the guide lacks %s", path)
		}
	}
	for field := range reflect.TypeFor[evaluate.Needs]().Fields() {
		if key := field.Tag.Get("yaml"); key != "" && !strings.Contains(string(guide), "`"+key+"`") {
			t.Errorf("the guide lacks the key %s", key)
		}
	}
}

func TestSavedNeedsHoldNoHeaderValue(t *testing.T) {
	t.Setenv("TOKEN", "hunter2")
	needs, err := open(t, "workload:\n  headers:\n    auth: ${TOKEN}", nil)
	check(t, err)
	if source := needs.Suite().Source; strings.Contains(source, "hunter2") || needs.Load().Headers["auth"] != "hunter2" {
		t.Errorf("saved as\n%s", source)
	}
}
