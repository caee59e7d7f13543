package probes

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"mqbench/backends"
	"mqbench/backends/all"
	"mqbench/backends/sqlite"
	"mqbench/internal/runner"
	"mqbench/results"
)

// harmless are the features that an adapter can be asked for although it lacks them. The others
// name subscriptions that it would not have.
var harmless = []backends.Feature{backends.Priority, backends.Retry, backends.Expiry, backends.Replay, backends.Deduplication}

// disagreements probes the backend's default target, also for features that it says it lacks.
func disagreements(t *testing.T, backend backends.Backend) []string {
	r := newRunner(t, backend)
	target := unwarmed(choose(t, r, runner.Selection{}).Targets[0])
	declared := target.Capabilities
	target.Capabilities.Features = maps.Clone(declared.Features)
	for _, feature := range harmless {
		target.Capabilities.Features[feature] = backends.By("tried anyway")
	}
	cells, err := Check(t.Context(), r, target, Names())
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, cell := range cells {
		p := catalog[slices.IndexFunc(catalog, func(p probe) bool { return p.name == cell.Feature })]
		if claimed := p.suits(declared); claimed != (cell.Answer == results.Yes) {
			found = append(found, fmt.Sprintf("%s: declared %t, observed %s: %s", cell.Feature, claimed, cell.Answer, cell.Evidence))
		}
	}
	return found
}

func TestBackendsDeclareWhatTheProbesFind(t *testing.T) {
	for _, backend := range all.Backends {
		t.Run(backend.Name, func(t *testing.T) {
			t.Parallel()
			for _, disagreement := range disagreements(t, backend) {
				t.Error(disagreement)
			}
		})
	}
}

// levelling is a broker that gives every message the same priority.
type levelling struct {
	backends.Broker
	backends.Rewinder
}

func (l levelling) Producer(ctx context.Context, q backends.Queue, tuning backends.Tuning, sink backends.Sink) (backends.Producer, error) {
	producer, err := l.Broker.Producer(ctx, q, tuning, sink)
	return levelled{producer}, err
}

type levelled struct{ backends.Producer }

func (l levelled) Send(ctx context.Context, batch []backends.Message) error {
	for i := range batch {
		batch[i].Priority = 0
	}
	return l.Producer.Send(ctx, batch)
}

func TestALyingBackendIsCaught(t *testing.T) {
	t.Parallel()
	liar := sqlite.Backend
	liar.Describe = func(target backends.Target) (backends.Capabilities, error) {
		caps, err := sqlite.Backend.Describe(target)
		caps.Order, caps.Features[backends.Expiry] = backends.OrderPerKey, backends.Lacking("false modesty")
		return caps, err
	}
	liar.Connect = func(ctx context.Context, target backends.Target, at backends.Endpoint) (backends.Broker, error) {
		broker, err := sqlite.Backend.Connect(ctx, target, at)
		if err != nil {
			return nil, err
		}
		return levelling{broker, broker.(backends.Rewinder)}, nil
	}
	found := disagreements(t, liar)
	want := []string{"priority: declared true, observed no", "key-order: declared true, observed no", "expiry: declared false, observed yes"}
	if !slices.EqualFunc(found, want, strings.HasPrefix) {
		t.Errorf("got %q, want %q", found, want)
	}
}

func TestMessagesCrossProtocols(t *testing.T) {
	for _, name := range []string{"rabbitmq", "stomp"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRunner(t, all.Backends...)
			tasks := slices.DeleteFunc(NewPlan(r.Host, choose(t, r, runner.Selection{Backends: []string{name}})).tasks,
				func(t *task) bool { return t.group != protocols })
			experiments(t.Context(), r, tasks)
			for _, cell := range cellsOf(tasks) {
				if cell.Answer != results.Yes {
					t.Errorf("%s: %s: %s", cell.Feature, cell.Answer, cell.Evidence)
				}
			}
		})
	}
}
