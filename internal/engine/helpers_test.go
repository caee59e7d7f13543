package engine_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"mqbench/backends"
	"mqbench/internal/engine"
	"mqbench/internal/fake"
	"mqbench/results"
	"mqbench/workloads"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// plan makes a short workload without warm-up, changed by KEY=VALUE settings.
func plan(t testing.TB, broker *fake.Broker, settings ...string) engine.Plan {
	t.Helper()
	values := map[string]string{"warmup": "0s", "size": "100B", "duration": "1s"}
	var overrides []workloads.Override
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		if delete(values, key); key == "count" {
			delete(values, "duration")
		}
		overrides = append(overrides, workloads.Override{Key: key, Value: value, Flag: key})
	}
	for key, value := range values {
		overrides = append(overrides, workloads.Override{Key: key, Value: value, Flag: key})
	}
	suite, err := workloads.Open("", overrides...)
	if err != nil {
		t.Fatal(err)
	}
	return engine.Plan{
		Broker: broker, Target: backends.Target{Durability: backends.Synced, Nodes: 1}, Capabilities: fake.Capabilities(),
		Workload: suite.Workloads[0], Name: "test", Seed: 1,
	}
}

// changed edits the workload in ways that flags cannot.
func changed(t testing.TB, p engine.Plan, change func(*workloads.Workload)) engine.Plan {
	t.Helper()
	change(&p.Workload)
	var err error
	if p.Workload, err = p.Workload.Complete(); err != nil {
		t.Fatal(err)
	}
	return p
}

func run(t testing.TB, p engine.Plan) results.Trial {
	t.Helper()
	return runUntil(t.Context(), t, p)
}

func runUntil(ctx context.Context, t testing.TB, p engine.Plan) results.Trial {
	t.Helper()
	trial, release := engine.Run(ctx, p)
	if err := release(); err != nil {
		t.Error(err)
	}
	if m := trial.Messages; m.Sent != m.Confirmed+m.Rejected+m.Unknown {
		t.Errorf("the outcomes do not add up: %+v", m)
	}
	return trial
}

func want[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func atLeast[T int64 | float64](t testing.TB, what string, got, least T) {
	t.Helper()
	if got < least {
		t.Errorf("%s: got %v, want at least %v", what, got, least)
	}
}

func contains(t testing.TB, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q lacks %q", text, part)
	}
}

func hasNote(trial results.Trial, code string) bool {
	return slices.ContainsFunc(trial.Notes, func(n results.Note) bool { return n.Code == code })
}

// script is an Injector that runs one function for every fault.
type script engine.Strike

func (script) Settle(context.Context) error { return nil }

func (s script) Aim(context.Context, workloads.Fault, backends.Queue) (engine.Strike, error) {
	return engine.Strike(s), nil
}

func crash(broker *fake.Broker, forget bool, down time.Duration) script {
	return func(_ context.Context, load engine.Load) error {
		broker.Crash(forget)
		load.Struck()
		time.Sleep(down)
		broker.Recover()
		load.Lifted()
		return nil
	}
}
