package engine_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/internal/engine"
	"mqbench/internal/fake"
	"mqbench/results"
)

// usersQueue is a broker with a queue that outlasts trials.
type usersQueue struct {
	*fake.Broker
	refusal error
}

func (u usersQueue) Adopt(_ context.Context, q backends.Queue) (backends.Queue, error) {
	return q, u.refusal
}

func (usersQueue) Remove(context.Context, backends.Queue) error { return nil }

func existing(t *testing.T, broker usersQueue) (engine.Plan, backends.Queue) {
	p := plan(t, broker.Broker, "rate=200", "client.ack_batch=1")
	p.Broker, p.Existing = broker, "orders"
	return p, p.Workload.Queue(p.Name + "_0q")
}

// waiting takes what is in the queue.
func waiting(t *testing.T, broker backends.Broker, q backends.Queue) (bodies []string) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	consumer, err := broker.Consumer(ctx, q, 0, backends.Tuning{})
	for got := make([]backends.Delivery, 1); err == nil; {
		if _, err = consumer.Receive(ctx, got); err == nil {
			bodies = append(bodies, string(got[0].Body))
		}
	}
	return bodies
}

func TestAnExistingQueueIsLeftEmpty(t *testing.T) {
	t.Parallel()
	p, q := existing(t, usersQueue{Broker: &fake.Broker{}})
	want(t, "verdict", run(t, p).Verdict, results.Kept)
	want(t, "messages left", len(waiting(t, p.Broker, q)), 0)
}

func TestARefusedQueueGetsNothing(t *testing.T) {
	t.Parallel()
	broker := usersQueue{&fake.Broker{}, errors.New("it holds 3 messages")}
	p, _ := existing(t, broker)
	trial := run(t, p)
	want(t, "reason", trial.Reason, "--use-existing: it holds 3 messages")
	want(t, "queues touched", broker.Queues(), 0)
}

func TestAForeignMessageEndsTheTrialAndStaysInTheQueue(t *testing.T) {
	t.Parallel()
	p, q := existing(t, usersQueue{Broker: &fake.Broker{}})
	planted := false
	p.Progress = func(engine.Progress) {
		if courier, err := backends.OpenCourier(t.Context(), p.Broker, q, p.Workload.Tuning()); err == nil && !planted {
			planted = courier.Send(backends.Message{Body: []byte("order 1")}) == nil
		}
	}
	trial, release := engine.Run(t.Context(), p)
	_ = release()
	want(t, "status", trial.Status, results.Failed)
	want(t, "foreign", trial.Messages.Foreign, 1)
	contains(t, trial.Reason, "not mqbench's")
	kept := 0
	for _, body := range waiting(t, p.Broker, q) {
		if body == "order 1" {
			kept++
		}
	}
	want(t, "copies of the user's message", kept, 1)
}
