package tablequeue_test

import (
	"errors"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/backends/backendtest"
	"mqbench/backends/postgres"
	"mqbench/backends/sqlite"
	"mqbench/internal/brokertest"
)

// The SQL is put together from a piece for each feature, and the conformance suite tries them singly.
func TestFeaturesCombine(t *testing.T) {
	for _, backend := range []backends.Backend{postgres.Backend, sqlite.Backend} {
		t.Run(backend.Name, func(t *testing.T) {
			s, q := brokertest.Start(t, backend, backends.Target{}), backendtest.NewQueue()
			q.Subscriptions = []backends.Subscription{{Binding: "eu.*"}, {Binding: "*.new"}}
			q.Priorities, q.Expiry, q.Retain, q.Deduplicate = 3, time.Hour, true, true
			usual := backends.Message{Body: []byte("usual"), Route: "eu.old", ID: "a"}
			urgent := backends.Message{Body: []byte("urgent"), Route: "eu.new", ID: "b", Priority: 2}
			tooDeep := backends.Message{Body: []byte("deep"), Route: "eu.west.new", ID: "c"}

			sender := s.Sender(t, s.Create(t, q))
			sender.Send(t, []backends.Message{usual, usual, urgent})
			if err := sender.Try(t, []backends.Message{tooDeep}); !errors.Is(err, backends.ErrUnroutable) {
				t.Errorf("a route that no binding matches: %v", err)
			}
			for range 2 {
				if got := s.Expect(t, q, 0, []backends.Message{usual, urgent}); got[0] != "urgent" {
					t.Errorf("got %q", got)
				}
				s.Expect(t, q, 1, []backends.Message{urgent})
				if err := s.Broker.(backends.Rewinder).Rewind(t.Context(), q); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}
