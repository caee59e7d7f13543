package backendtest

import (
	"context"
	"testing"
	"time"

	"mqbench/backends"
)

// pausedBroker checks that nothing is confirmed by a broker that cannot answer, and nothing hangs.
func pausedBroker(t *testing.T, s Subject) {
	q := s.Create(t, NewQueue())
	sender, consumer := s.Sender(t, q), s.Consumer(t, q, 0)
	must(t, s.Cluster.Pause(deadline(t), 0))
	defer func() { must(t, s.Cluster.Resume(deadline(t), 0)) }()

	done := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		err := sender.try(ctx, Numbered(10))
		_, _ = take(ctx, consumer, false)
		_ = s.Broker.Create(ctx, q)
		_, _ = sender.Producer.Close(), consumer.Close()
		done <- err
	}()
	select {
	case err := <-done:
		if backends.IsRejected(err) || err == nil && s.Target.Durability != backends.None {
			t.Errorf("the outcome must be unknown, got %v", err)
		}
	case <-time.After(20 * time.Second):
		t.Error("a call hangs on a paused broker")
	}
}

func killedBroker(t *testing.T, s Subject) {
	q, sent := s.settledQueue(t), Numbered(200)
	sender := s.Sender(t, q)
	sender.Send(t, sent)
	// Some brokers confirm from a buffer that they write a moment later. Trials show that loss.
	time.Sleep(500 * time.Millisecond)
	must(t, s.Cluster.Kill(deadline(t), 0))
	if s.Cluster.Running(deadline(t), 0) {
		t.Fatal("the broker runs after a kill")
	}
	if s.Target.Durability != backends.None && sender.Try(t, Numbered(1)) == nil {
		t.Error("a dead broker confirmed a message")
	}
	_ = sender.Producer.Close()
	must(t, s.Cluster.Start(deadline(t), 0))
	s.AwaitReady(t)
	s.expectAfterFailure(t, q, sent)
}

func leaderLost(t *testing.T, s Subject) {
	q, sent := NewQueue(), Numbered(200)
	must(t, s.Broker.Create(deadline(t), q))
	sender := s.Sender(t, q)
	sender.Send(t, sent)
	_ = sender.Producer.Close()
	finder := s.Broker.(backends.LeaderFinder)
	lost, err := finder.Leader(deadline(t), q)
	must(t, err)
	must(t, s.Cluster.Kill(deadline(t), lost))
	if promoter, ok := s.Broker.(backends.Promoter); ok {
		must(t, promoter.Promote(deadline(t), lost))
	}
	s.expectAfterFailure(t, q, sent)
	Eventually(t, "a new leader", func(ctx context.Context) error {
		leader, err := finder.Leader(ctx, q)
		if err == nil && leader == lost {
			return context.DeadlineExceeded
		}
		return err
	})
}

// settledQueue gives the broker time to store the queue itself, as the runner does before a fault.
func (s Subject) settledQueue(t *testing.T) backends.Queue {
	q := s.Create(t, NewQueue())
	time.Sleep(2 * time.Second)
	return q
}

// expectAfterFailure reconnects as the engine does, until a new message and all that the level
// promises have arrived.
func (s Subject) expectAfterFailure(t *testing.T, q backends.Queue, sent []backends.Message) {
	const fresh = "after the failure"
	Eventually(t, "a confirm", func(ctx context.Context) error {
		_ = s.Broker.Create(ctx, q)
		sender, err := s.openSender(ctx, q)
		if err != nil {
			return err
		}
		defer func() { _ = sender.Producer.Close() }()
		return sender.try(ctx, []backends.Message{{Body: []byte(fresh)}})
	})
	awaited := map[string]bool{fresh: true}
	if s.Target.Durability != backends.None {
		for _, body := range bodiesOf(sent) {
			awaited[body] = true
		}
	}
	Eventually(t, "every confirmed message", func(ctx context.Context) error {
		consumer, err := s.Broker.Consumer(ctx, q, 0, Tuning)
		if err != nil {
			return err
		}
		defer func() { _ = consumer.Close() }()
		for len(awaited) > 0 && err == nil {
			var got []backends.Delivery
			got, err = take(ctx, consumer, true)
			for _, d := range got {
				delete(awaited, string(d.Body))
			}
		}
		return err
	})
}
