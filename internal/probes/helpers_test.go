package probes

import (
	"errors"
	"testing"

	"mqbench/backends"
	"mqbench/internal/brokertest"
	"mqbench/internal/engine"
	"mqbench/internal/runner"
	"mqbench/results"
	"mqbench/workloads"
)

type silence struct{}

func (silence) Begin(runner.Step)        {}
func (silence) Progress(engine.Progress) {}
func (silence) End(results.Trial)        {}

func newRunner(t *testing.T, list ...backends.Backend) *runner.Runner {
	r := &runner.Runner{
		Host: &runner.Host{Backends: list, Say: t.Logf}, Observer: silence{},
		Run: &results.Run{FormatVersion: results.FormatVersion}, Dir: t.TempDir(),
	}
	t.Cleanup(func() {
		r.StopBroker()
		if err := r.Host.Close(); err != nil {
			t.Error(err)
		}
	})
	return r
}

// choose plans as the flags would, and skips the test if a broker is not installed.
func choose(t *testing.T, r *runner.Runner, selection runner.Selection) *runner.Plan {
	t.Helper()
	if selection.Launcher = runner.Local; brokertest.InContainers() {
		selection.Launcher = runner.Container
	}
	plan, err := r.Host.Plan(workloads.Suite{}, selection)
	if err != nil {
		t.Fatal(err)
	}
	for _, left := range plan.LeftOut {
		brokertest.Missing(t, left.Reason)
	}
	for _, target := range plan.Targets {
		if missing, is := errors.AsType[runner.MissingError](target.Obstacle); is {
			brokertest.Missing(t, missing.Error())
		}
	}
	return plan
}
