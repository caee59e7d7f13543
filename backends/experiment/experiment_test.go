package experiment_test

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/backends/backendtest"
	"mqbench/backends/experiment"
	"mqbench/backends/sqlite"
	"mqbench/internal/brokertest"
)

// flawed is a real broker with one thing wrong.
type flawed struct {
	backends.Broker
	queue func(*backends.Queue)
	// send changes a batch, or rejects it.
	send                        func([]backends.Message) error
	oneSubscription, nackIsAck  bool
	forgetsAcks, acksOnDelivery bool
	letter                      func(*backends.Letter)
}

func (f flawed) spoil(q backends.Queue) backends.Queue {
	if f.queue != nil {
		f.queue(&q)
	}
	return q
}

func (f flawed) Create(ctx context.Context, q backends.Queue) error {
	return f.Broker.Create(ctx, f.spoil(q))
}
func (f flawed) Remove(ctx context.Context, q backends.Queue) error {
	return f.Broker.Remove(ctx, f.spoil(q))
}
func (flawed) Rewind(context.Context, backends.Queue) error { return nil }

func (f flawed) Bridges(backends.Queue, backends.Cluster) []backends.Bridge {
	return []backends.Bridge{{From: "A", To: "B", Carry: func(_ context.Context, l backends.Letter) (backends.Letter, error) {
		f.letter(&l)
		return l, nil
	}}}
}

func (f flawed) Producer(ctx context.Context, q backends.Queue, tuning backends.Tuning, sink backends.Sink) (backends.Producer, error) {
	producer, err := f.Broker.Producer(ctx, f.spoil(q), tuning, sink)
	return flawedProducer{producer, f}, err
}

func (f flawed) Consumer(ctx context.Context, q backends.Queue, subscription int, tuning backends.Tuning) (backends.Consumer, error) {
	if f.oneSubscription {
		subscription = 0
	}
	consumer, err := f.Broker.Consumer(ctx, f.spoil(q), subscription, tuning)
	return flawedConsumer{consumer, f}, err
}

type flawedProducer struct {
	backends.Producer
	flaw flawed
}

func (p flawedProducer) Send(ctx context.Context, batch []backends.Message) error {
	if p.flaw.send != nil {
		if err := p.flaw.send(batch); err != nil {
			return err
		}
	}
	return p.Producer.Send(ctx, batch)
}

type flawedConsumer struct {
	backends.Consumer
	flaw flawed
}

func (c flawedConsumer) Receive(ctx context.Context, into []backends.Delivery) (int, error) {
	n, err := c.Consumer.Receive(ctx, into)
	if err == nil && c.flaw.acksOnDelivery {
		err = c.Consumer.Ack(ctx, []backends.Handle{into[0].Handle})
	}
	return n, err
}

func (c flawedConsumer) Ack(ctx context.Context, done []backends.Handle) error {
	if c.flaw.forgetsAcks || c.flaw.acksOnDelivery {
		return nil
	}
	return c.Consumer.Ack(ctx, done)
}

func (c flawedConsumer) Nack(ctx context.Context, failed backends.Handle) error {
	if c.flaw.nackIsAck {
		return c.Ack(ctx, []backends.Handle{failed})
	}
	return c.Consumer.(backends.Nacker).Nack(ctx, failed)
}

func inQueue(change func(*backends.Queue)) flawed { return flawed{queue: change} }

func inMessages(change func(*backends.Message)) flawed {
	return flawed{send: func(batch []backends.Message) error {
		for i := range batch {
			change(&batch[i])
		}
		return nil
	}}
}

func TestEachExperimentSeesItsFlaw(t *testing.T) {
	of, no, partly := experiment.ByFeature, experiment.No, experiment.Partly
	unfiltered := inQueue(func(q *backends.Queue) { q.Subscriptions = make([]backends.Subscription, len(q.Subscriptions)) })
	asText := inMessages(func(m *backends.Message) { m.Body = bytes.ToValidUTF8(m.Body, []byte("?")) })
	swapped := flawed{send: func(batch []backends.Message) error {
		batch[0].Body, batch[1].Body = batch[1].Body, batch[0].Body
		return nil
	}}
	limited := flawed{send: func(batch []backends.Message) error {
		if len(batch[0].Body) > 5000 {
			return backends.Rejected(errors.New("too large"))
		}
		return nil
	}}
	cases := map[string]struct {
		experiment experiment.Experiment
		flaw       flawed
		want       experiment.Outcome
		evidence   string
	}{
		"fan-out":         {of[backends.FanOut], flawed{oneSubscription: true}, no, "of 100"},
		"exact routing":   {of[backends.ExactRouting], unfiltered, no, "and 20 others"},
		"pattern routing": {of[backends.PatternRouting], unfiltered, no, "and 10 others"},
		"priority":        {of[backends.Priority], inMessages(func(m *backends.Message) { m.Priority = 0 }), no, "places 301 to 320"},
		"retry":           {of[backends.Retry], flawed{nackIsAck: true}, no, "had 1 deliveries"},
		"dead letter":     {of[backends.DeadLetter], inQueue(func(q *backends.Queue) { q.MaxDeliveries++ }), no, "had 4 deliveries"},
		"expiry":          {of[backends.Expiry], inQueue(func(q *backends.Queue) { q.Expiry = 0 }), no, "10 arrived"},
		"replay":          {of[backends.Replay], flawed{}, no, "brought 0"},
		"deduplication":   {of[backends.Deduplication], inQueue(func(q *backends.Queue) { q.Deduplicate = false }), no, "20 messages"},
		"headers":         {of[backends.Headers], inMessages(func(m *backends.Message) { m.Headers = m.Headers[:1] }), no, "Zürich"},
		"point to point":  {experiment.PointToPoint, inMessages(func(m *backends.Message) { m.Body = m.Body[:1] }), no, "10 arrived"},
		"redelivery":      {experiment.Redelivery, flawed{acksOnDelivery: true}, no, "reached no other"},
		"at most once":    {experiment.AtMostOnce, flawed{forgetsAcks: true}, no, "came again"},
		"short lease":     {experiment.SlowHandler, flawed{}, no, "handled twice"},
		"endless lease":   {experiment.SlowHandler, inQueue(func(q *backends.Queue) { q.Lease = time.Hour }), experiment.Yes, "not delivered again"},
		"binary":          {experiment.BinaryBody, asText, no, "came back as"},
		"unicode":         {experiment.UnicodeBody, inMessages(func(m *backends.Message) { m.Body = m.Body[:12] }), no, "came back as"},
		"size":            {experiment.LargestMessage, limited, experiment.Yes, "5000 bytes arrived unchanged, and one of 5001 did not"},
		"order":           {experiment.Order, swapped, no, "6 came out of order"},
		"shared order":    {experiment.SharedOrder, swapped, no, "after a later one"},
		"key order":       {experiment.KeyOrder, flawed{}, no, "of the same key"},
		"lost place":      {experiment.OrderAfterRedelivery, swapped, no, "out of order"},
		"lost body":       {experiment.BytesAcrossProtocols, flawed{letter: func(l *backends.Letter) { l.Body = l.Body[1:] }}, no, "body changed"},
		"lost type":       {experiment.TextAcrossProtocols, flawed{letter: func(l *backends.Letter) { l.ContentType = "" }}, partly, "no type"},
		"lost headers":    {experiment.TextAcrossProtocols, flawed{letter: func(l *backends.Letter) { l.Headers = nil }}, partly, "headers changed"},
	}
	subject := brokertest.Start(t, sqlite.Backend, backends.Target{Durability: backends.Written})
	var together sync.WaitGroup
	defer together.Wait()
	for name, c := range cases {
		together.Go(func() {
			lab := subject.Lab()
			c.flaw.Broker = lab.Broker
			lab.Broker, lab.Patience = c.flaw, 5*time.Second
			finding, err := lab.Run(t.Context(), backendtest.NewQueue().Name, c.experiment)
			if err != nil || finding.Outcome != c.want || !strings.Contains(finding.Evidence, c.evidence) {
				t.Errorf("%s: got %+v and %v, want %s with %q", name, finding, err, c.want, c.evidence)
			}
		})
	}
}

func TestAnErrorIsNoFinding(t *testing.T) {
	lab, broken := brokertest.Start(t, sqlite.Backend, backends.Target{}).Lab(), errors.New("no route to the broker")
	lab.Broker = flawed{Broker: lab.Broker, send: func([]backends.Message) error { return broken }}
	for i, e := range slices.AppendSeq([]experiment.Experiment{
		experiment.PointToPoint, experiment.Confirms, experiment.Redelivery, experiment.AtMostOnce, experiment.SlowHandler,
		experiment.LargestMessage, experiment.BinaryBody, experiment.Order, experiment.KeyOrder, experiment.OrderAfterRedelivery,
	}, maps.Values(experiment.ByFeature)) {
		if finding, err := lab.Run(t.Context(), backendtest.NewQueue().Name, e); !errors.Is(err, broken) {
			t.Errorf("experiment %d: got %+v and %v", i, finding, err)
		}
	}
}

// deaf is a cluster whose broker goes on confirming while it is meant to be frozen.
type deaf struct{ backends.Cluster }

func (deaf) Pause(context.Context, int) error  { return nil }
func (deaf) Resume(context.Context, int) error { return nil }

func TestAConfirmFromAFrozenBrokerIsNone(t *testing.T) {
	lab := brokertest.Start(t, sqlite.Backend, backends.Target{Durability: backends.None}).Lab()
	lab.Cluster = deaf{}
	if finding, err := lab.Run(t.Context(), backendtest.NewQueue().Name, experiment.Confirms); err != nil || finding.Outcome != experiment.No {
		t.Errorf("got %+v and %v", finding, err)
	}
}
