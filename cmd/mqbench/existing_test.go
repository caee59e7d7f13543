package main

import (
	"strings"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/backends/backendtest"
	"mqbench/backends/nats"
	"mqbench/internal/brokertest"
)

func TestAnExistingStreamKeepsForeignMessages(t *testing.T) {
	t.Parallel()
	s, q := brokertest.Start(t, nats.Backend, backends.Target{Durability: backends.Written}), backendtest.NewQueue()
	q.Retain = true
	planter := s.Sender(t, s.Create(t, q))
	target := "nats=nats://" + backends.User + ":" + s.Endpoint.Password + "@" + s.Endpoint.Addresses[0]
	mqbench(t, t.TempDir(), short("-b", target, "--use-existing", "missing")...).expect(t, 1, "there is no stream")
	mqbench(t, t.TempDir(), "run", "-b", "stomp=stomp://127.0.0.1", "--use-existing", q.Name, "--dry-run").expect(t, 2, "STOMP cannot tell")

	planter.Send(t, []backends.Message{{Body: []byte("before")}})
	mqbench(t, t.TempDir(), short("-b", target, "--use-existing", q.Name)...).expect(t, 0, "kept")

	// Whenever the trial's consumer starts, a foreign message follows.
	i, ended := prepare(t, t.TempDir(), "run", "-b", target, "--use-existing", q.Name, "--duration", "1m"), make(chan struct{})
	go func() {
		defer close(ended)
		_ = i.Run() // The exit code is checked below.
	}()
	planted := 1
	for running := true; running; planted++ {
		planter.Send(t, []backends.Message{{Body: []byte("during")}})
		select {
		case <-ended:
			running = false
		case <-time.After(200 * time.Millisecond):
		}
	}
	i.finish(t).expect(t, 1, "not mqbench's")

	owner := s.Consumer(t, q, 0)
	defer owner.Abort()
	for planted > 0 {
		read := strings.Join(backendtest.Read(t, owner, 1), "\n")
		planted -= strings.Count(read, "before") + strings.Count(read, "during")
	}
}
