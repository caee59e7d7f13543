package probes

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"mqbench/backends"
	"mqbench/backends/all"
	"mqbench/backends/experiment"
	"mqbench/backends/sqlite"
	"mqbench/internal/runner"
	"mqbench/results"
)

func TestWhatIsRunAndOnWhat(t *testing.T) {
	for _, c := range []struct{ backend, option, level, feature, want string }{
		{"sqs", "", "", "order", "run --set fifo=true"},
		{"sqs", "", "", "deduplication", "run --set fifo=true"},
		{"sqs", "fifo=false", "", "deduplication", "documented Only FIFO"},
		{"sqs", "", "", "kill", "not-tested An emulator"},
		{"sqs", "", "", "expiry", "not-tested SQS has"},
		{"kafka", "", "", "priority", "documented A partition"},
		{"kafka", "", "", "node-loss", "run --nodes 3"},
		{"stomp", "", "", "deduplication", "documented"}, // Artemis has it, but is another product.
		{"stomp", "", "", "key-order", "run --set message-groups=true"},
		{"stomp", "", "written", "headers", "not-tested Unless KahaDB"},
		{"stomp", "broker=rabbitmq", "", "priority", "run --durability written"},
		{"rabbitmq", "", "written", "dead-letter", "documented A classic queue"},
		{"rabbitmq=amqp://127.0.0.1:1", "", "", "node-loss", "not-tested Kill is done only"},
		{"rabbitmq=amqp://127.0.0.1:1", "", "", "text-across-protocols", "not-tested STOMP is a plugin"},
		{"stomp=stomp://127.0.0.1:1", "", "", "priority", "not-tested STOMP leaves"},
	} {
		t.Run(c.backend+" "+c.feature, func(t *testing.T) {
			r := newRunner(t, all.Backends...)
			chosen := choose(t, r, runner.Selection{Backends: []string{c.backend}, Options: strings.Fields(c.option), Durability: c.level})
			tasks := NewPlan(r.Host, chosen).tasks
			task := tasks[slices.IndexFunc(tasks, func(t *task) bool { return t.name == c.feature })]
			got := string(task.cell.Answer) + " " + task.cell.Evidence
			if task.open {
				got = "run " + task.flags
			} else if task.cell.Documented {
				got = "documented " + task.cell.Evidence
			}
			if !strings.HasPrefix(got, c.want) || task.cell.Failed || task.cell.Emulator != (c.backend == "sqs") {
				t.Errorf("got %q, want %q: %+v", got, c.want, task.cell)
			}
		})
	}
}

func TestAFailingProbeFailsTheRunAndKeepsSecrets(t *testing.T) {
	broken := sqlite.Backend
	broken.Connect = func(context.Context, backends.Target, backends.Endpoint) (backends.Broker, error) {
		return nil, errors.New("no entry for hunter2")
	}
	r := newRunner(t, broken)
	r.Secrets = []string{"hunter2"}
	if err := NewPlan(r.Host, choose(t, r, runner.Selection{})).Run(t.Context(), r, func([]results.FeatureCell) {}); err != nil {
		t.Fatal(err)
	}
	for _, cell := range r.Run.Features {
		if cell.Answer != results.NotTested && !cell.Documented || cell.Failed != (cell.Evidence == "No entry for xxxxx.") {
			t.Errorf("%+v", cell)
		}
	}
	r.Run.Trials, r.Run.Planned = nil, 0
	if code, reasons := r.Run.Exit(); code != results.ExitIncomplete {
		t.Errorf("exit %d: %q", code, reasons)
	}
}

func TestTrialsAreJudgedByWhatHappened(t *testing.T) {
	trial := func(verdict results.Verdict, lost int64, fault results.Fault) []results.Trial {
		return []results.Trial{{Verdict: verdict, Finding: "why", Messages: results.Messages{Lost: lost}, Faults: []results.Fault{fault}}}
	}
	rates := func(one, eight float64) []results.Trial {
		return []results.Trial{{Rate: results.Rate{Delivered: one}}, {Rate: results.Rate{Delivered: eight}}}
	}
	back := results.Fault{Recovered: true}
	for name, c := range map[string]struct {
		probe  *trials
		trials []results.Trial
		// want is empty for an error.
		want experiment.Outcome
	}{
		"kept":                {kill, trial(results.Kept, 0, back), experiment.Yes},
		"lost as allowed":     {powerCut, trial(results.NotPromised, 7, back), experiment.No},
		"lucky":               {powerCut, trial(results.NotPromised, 0, back), experiment.Partly},
		"corrupt":             {kill, trial(results.Broken, 0, back), experiment.No},
		"nothing at risk":     {kill, trial(results.Inconclusive, 0, back), ""},
		"never came back":     {nodeLoss, trial(results.Inconclusive, 0, results.Fault{}), experiment.No},
		"promoted by mqbench": {nodeLoss, trial(results.Kept, 0, results.Fault{Recovered: true, Assisted: true}), experiment.Partly},
		"crash in memory":     {consumerCrash, trial(results.NotPromised, 0, back), experiment.Yes},
		"crash with loss":     {consumerCrash, trial(results.Broken, 1, back), experiment.No},
		"full gain":           {scaling, rates(100, 790), experiment.Yes},
		"some gain":           {scaling, rates(100, 200), experiment.Partly},
		"no gain":             {scaling, rates(100, 101), experiment.No},
		"no rate":             {scaling, rates(0, 100), ""},
	} {
		if finding, err := c.probe.judge(c.trials); finding.Outcome != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s: got %+v and %v, want %q", name, finding, err, c.want)
		}
	}
}

func TestEveryFeatureCanBeAskedForAndEveryRowIsDocumented(t *testing.T) {
	for _, feature := range backends.AllFeatures {
		if !slices.Contains(Names(), string(feature)) {
			t.Errorf("%s has no probe", feature)
		}
	}
	doc, err := os.ReadFile("../../docs/features.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range catalog {
		if !strings.Contains(string(doc), "`"+p.name+"`") {
			t.Errorf("docs/features.md lacks %s", p.name)
		}
	}
}
