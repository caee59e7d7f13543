package rabbitmq

import (
	"context"
	"errors"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/backends/backendtest"
	"mqbench/internal/brokertest"
)

func TestSyncedConformance(t *testing.T) {
	t.Parallel()
	brokertest.Conformance(t, Backend, backends.Target{Durability: backends.Synced})
}

func TestClassicConformance(t *testing.T) {
	t.Parallel()
	brokertest.Conformance(t, Backend, backends.Target{Durability: backends.Written}, backends.Target{Durability: backends.None})
}

func TestCluster(t *testing.T) {
	t.Parallel()
	s := brokertest.Start(t, Backend, backends.Target{Nodes: 3})
	t.Run("the leader is the node that declared the queue", func(t *testing.T) {
		for node, address := range s.Endpoint.Addresses {
			only, err := connect(t.Context(), s.Target, backends.Endpoint{
				Addresses: []string{address}, Ports: s.Endpoint.Ports, Password: s.Endpoint.Password,
			})
			must(t, err)
			q := backendtest.Subject{Broker: only}.Create(t, backendtest.NewQueue())
			backendtest.Eventually(t, "the leader", func(ctx context.Context) error {
				leader, err := s.Broker.(backends.LeaderFinder).Leader(ctx, q)
				if err == nil && leader != node {
					t.Errorf("the leader is node %d, want %d", leader, node)
				}
				return err
			})
		}
	})
	t.Run("what a closed consumer held keeps its place", func(t *testing.T) {
		q, sent := s.Create(t, backendtest.NewQueue()), backendtest.Numbered(300)
		s.Sender(t, q).Send(t, sent)
		first := s.Consumer(t, q, 0)
		read := len(backendtest.Read(t, first, 1))
		must(t, first.Close())
		time.Sleep(time.Second) // The queue learns of the closed channel after the client does.
		for i, body := range s.Expect(t, q, 0, sent[read:]) {
			if body != string(sent[read+i].Body) {
				t.Fatalf("message %s came in place %d", body, read+i)
			}
		}
	})
	backendtest.Run(t, s)
}

func TestQueueTypeFollowsThePromise(t *testing.T) {
	for _, c := range []struct {
		option string
		level  backends.Durability
		nodes  int
		want   string
	}{
		{"auto", "", 1, "quorum synced"},
		{"auto", backends.Written, 1, "classic written"},
		{"auto", backends.None, 3, "quorum none"},
		{"classic", "", 1, "classic written"},
		{"classic", backends.Synced, 1, ""},
		{"classic", "", 3, ""},
		{"auto", backends.Written, 3, ""},
	} {
		target, _, err := Backend.Resolve(backends.Target{Durability: c.level, Nodes: c.nodes, Options: backends.Options{"queue": c.option}})
		got := queueType(target) + " " + string(target.Durability)
		if errors.Is(err, errors.ErrUnsupported) {
			got = ""
		}
		if got != c.want {
			t.Errorf("%+v: got %q and %v", c, got, err)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
