package backendtest

import (
	"slices"
	"testing"
	"time"

	"mqbench/backends"
)

var features = []check{
	{name: "fan-out", run: fanOut, needs: backends.FanOut},
	{name: "exact routing", run: routing("eu.new", "us.new", "us.old"), needs: backends.ExactRouting},
	{name: "pattern routing", run: routing("*.new", "us.*"), needs: backends.PatternRouting},
	{name: "priority", run: priority, needs: backends.Priority},
	{name: "retry", run: retry, needs: backends.Retry},
	{name: "dead letters", run: deadLetters, needs: backends.DeadLetter},
	{name: "expiry", run: expiry, needs: backends.Expiry},
	{name: "replay", run: replay, needs: backends.Replay},
	{name: "deduplication", run: deduplication, needs: backends.Deduplication},
	{name: "headers", run: headers, needs: backends.Headers},
}

func fanOut(t *testing.T, s Subject) {
	q, sent := NewQueue(), Numbered(100)
	q.Subscriptions = make([]backends.Subscription, 3)
	s.Sender(t, s.Create(t, q)).Send(t, sent)
	for subscription := range q.Subscriptions {
		s.Expect(t, q, subscription, sent)
	}
}

func routing(bindings ...string) func(*testing.T, Subject) {
	return func(t *testing.T, s Subject) {
		q, sent := NewQueue(), Numbered(30)
		q.Subscriptions = nil
		for _, binding := range bindings {
			q.Subscriptions = append(q.Subscriptions, backends.Subscription{Binding: binding})
		}
		for i := range sent {
			sent[i].Route = []string{"eu.new", "us.new", "us.old"}[i%3]
		}
		s.Sender(t, s.Create(t, q)).Send(t, sent)
		for i, subscription := range q.Subscriptions {
			s.Expect(t, q, i, slices.DeleteFunc(slices.Clone(sent), func(m backends.Message) bool {
				return !subscription.Matches(m.Route)
			}))
		}
	}
}

func priority(t *testing.T, s Subject) {
	q, sent := NewQueue(), Numbered(501)
	q.Priorities, sent[500].Priority = 2, 1
	s.Sender(t, s.Create(t, q)).Send(t, sent)
	if place := slices.Index(s.Expect(t, q, 0, sent), "500"); place > 250 {
		t.Errorf("the urgent message came in place %d of 501", place+1)
	}
}

// refuse fails the only message of a queue the given number of times.
func refuse(t *testing.T, consumer backends.Consumer, times int) {
	for range times {
		got, err := take(deadline(t), consumer, false)
		must(t, err)
		must(t, consumer.(backends.Nacker).Nack(deadline(t), got[0].Handle))
	}
}

func retry(t *testing.T, s Subject) {
	q, sent := NewQueue(), Numbered(1)
	q.Lease = 10 * patience
	s.Sender(t, s.Create(t, q)).Send(t, sent)
	consumer := s.Consumer(t, q, 0)
	defer func() { must(t, consumer.Close()) }()
	refuse(t, consumer, 2)
	sameSet(t, Read(t, consumer, 1), bodiesOf(sent))
}

func deadLetters(t *testing.T, s Subject) {
	q, sent := NewQueue(), Numbered(1)
	q.MaxDeliveries = 3
	s.Sender(t, s.Create(t, q)).Send(t, sent)
	consumer := s.Consumer(t, q, 0)
	refuse(t, consumer, q.MaxDeliveries)
	must(t, consumer.Close())
	// Some brokers move a message only when it is next asked for.
	s.Expect(t, q, 0, nil)
	s.Expect(t, q, backends.DeadLetters, sent)
}

func expiry(t *testing.T, s Subject) {
	q := NewQueue()
	q.Expiry = time.Second
	s.Sender(t, s.Create(t, q)).Send(t, Numbered(10))
	time.Sleep(4 * time.Second)
	s.Expect(t, q, 0, nil)
}

func replay(t *testing.T, s Subject) {
	q, sent := NewQueue(), Numbered(100)
	q.Retain = true
	s.Sender(t, s.Create(t, q)).Send(t, sent)
	s.Expect(t, q, 0, sent)
	must(t, s.Broker.(backends.Rewinder).Rewind(deadline(t), q))
	s.Expect(t, q, 0, sent)
}

func deduplication(t *testing.T, s Subject) {
	q, sent := NewQueue(), Numbered(10)
	q.Deduplicate = true
	for i := range sent {
		sent[i].ID = "id-" + string(sent[i].Body)
	}
	sender := s.Sender(t, s.Create(t, q))
	sender.Send(t, sent)
	sender.Send(t, sent)
	s.Expect(t, q, 0, sent)
}

func headers(t *testing.T, s Subject) {
	q, sent := s.Create(t, NewQueue()), Numbered(1)
	sent[0].Headers = []backends.Header{{Name: "trace_id", Value: `a:b\c d`}, {Name: "city", Value: "Zürich €"}}
	s.Sender(t, q).Send(t, sent)
	consumer := s.Consumer(t, q, 0)
	defer func() { must(t, consumer.Close()) }()
	got, err := take(deadline(t), consumer, true)
	must(t, err)
	for _, header := range sent[0].Headers {
		if !slices.Contains(got[0].Headers, header) {
			t.Errorf("%q is not among %q", header, got[0].Headers)
		}
	}
}
