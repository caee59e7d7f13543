// Package backendtest is the conformance suite that every backend passes on its real broker.
package backendtest

import (
	"context"
	"sync"
	"testing"
	"time"

	"mqbench/backends"
)

// Subject is a running target.
type Subject struct {
	Target       backends.Target
	Capabilities backends.Capabilities
	Endpoint     backends.Endpoint
	Broker       backends.Broker
	// Cluster is nil for a backend without a server.
	Cluster backends.Cluster
}

// patience is how long a test waits for what should take a moment, even on a busy machine.
const patience = 90 * time.Second

type check struct {
	name  string
	run   func(*testing.T, Subject)
	needs backends.Feature
}

// turns bounds the checks of a whole test binary. Dozens at once keep a cold broker on a small
// machine from answering within the clients' deadlines.
var turns = make(chan struct{}, 8)

// Beside runs a check side by side with a few others, as they mostly wait.
func Beside(t *testing.T, running *sync.WaitGroup, name string, check func(*testing.T)) {
	running.Go(func() {
		turns <- struct{}{}
		defer func() { <-turns }()
		t.Run(name, check)
	})
}

// Run checks the contract. The checks that stop the broker come last, in turn.
func Run(t *testing.T, s Subject) {
	var running sync.WaitGroup
	for _, c := range append(features(), basics...) {
		if c.needs == "" || s.Capabilities.Features[c.needs].Offered {
			Beside(t, &running, c.name, func(t *testing.T) { c.run(t, s) })
		}
	}
	running.Wait()
	switch {
	case s.Cluster == nil:
	case s.Target.Nodes > 1:
		t.Run("leader lost", func(t *testing.T) { leaderLost(t, s) })
	default:
		t.Run("paused broker", func(t *testing.T) { pausedBroker(t, s) })
		t.Run("killed broker", func(t *testing.T) { killedBroker(t, s) })
	}
}

// AwaitReady returns once a message has gone through a new queue.
func (s Subject) AwaitReady(t testing.TB) {
	t.Helper()
	q := NewQueue()
	Eventually(t, "the broker to be ready", func(ctx context.Context) error {
		for node := range s.Target.Nodes {
			if s.Cluster != nil && !s.Cluster.Running(ctx, node) {
				t.Fatalf("node %d has exited", node)
			}
		}
		return backends.RoundTrip(ctx, s.Broker, q, Tuning)
	})
	s.remove(t, q)
}

// Eventually tries until there is no error, and fails the test if that takes too long.
func Eventually(t testing.TB, what string, try func(context.Context) error) {
	t.Helper()
	for deadline := time.Now().Add(2 * patience); ; time.Sleep(200 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		err := try(ctx)
		cancel()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("waiting for %s: %v", what, err)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func deadline(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), patience)
	t.Cleanup(cancel)
	return ctx
}
