// Package fake is an in-memory broker that feeds the engine known faults, and costs next to nothing
// in benchmarks. It is for tests alone: no result comes from it.
package fake

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mqbench/backends"
	"mqbench/internal/ledger"
	"mqbench/internal/pace"
)

// ErrDown is what a crashed broker answers.
var ErrDown = errors.New("the fake broker is down")

// Broker behaves well unless its fields say otherwise. They are set before it is used.
type Broker struct {
	// Fate decides what happens to the nth message sent, from 0. Markers are spared, and not counted.
	Fate func(n int64) Fate
	// Capacity, unless 0, is how many messages a second it takes.
	Capacity float64
	// DepthBytes, unless 0, holds a send up while a subscription has that much waiting.
	DepthBytes int
	// Mute stops all deliveries, markers too, while it returns true.
	Mute func() bool
	// Misroute ignores bindings.
	Misroute bool
	Info     backends.Info

	sent atomic.Int64
	down atomic.Bool

	mu        sync.Mutex
	queues    map[string][]*mailbox
	busyUntil time.Time
}

// Fate is what happens to one message. The zero value confirms it and delivers it once.
type Fate struct {
	// Outcome is settled unless Silent.
	Outcome error
	Silent  bool
	// Block holds Send up. Delay postpones the confirm and the delivery.
	Block, Delay time.Duration
	Drop         bool
	Repeat       bool
	// Change edits a copy of the body.
	Change func(body []byte)
}

// Capabilities are those of a broker with every feature that workloads ask for.
func Capabilities() backends.Capabilities {
	features := map[backends.Feature]backends.Support{}
	for _, feature := range backends.AllFeatures {
		features[feature] = backends.By("faked")
	}
	return backends.Capabilities{Product: "Fake", Confirm: "Faked.", Order: backends.OrderPerQueue, Features: features}
}

// Crash stops service and, if told to, forgets every message.
func (b *Broker) Crash(forget bool) {
	b.down.Store(true)
	b.mu.Lock()
	defer b.mu.Unlock()
	if forget {
		clear(b.queues)
	}
}

// Recover resumes service.
func (b *Broker) Recover() { b.down.Store(false) }

// Queues counts the queues that exist.
func (b *Broker) Queues() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.queues)
}

// Inspect implements backends.Broker.
func (b *Broker) Inspect(context.Context, backends.Queue) (backends.Info, error) { return b.Info, nil }

// Create implements backends.Broker. The last mailbox is for dead letters.
func (b *Broker) Create(_ context.Context, q backends.Queue) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.down.Load() {
		return ErrDown
	}
	if b.queues == nil {
		b.queues = map[string][]*mailbox{}
	}
	for len(b.queues[q.Name]) <= len(q.Subscriptions) {
		b.queues[q.Name] = append(b.queues[q.Name], newMailbox())
	}
	return nil
}

// Remove implements backends.Broker.
func (b *Broker) Remove(_ context.Context, q backends.Queue) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.queues, q.Name)
	return nil
}

// Close implements backends.Broker.
func (b *Broker) Close() error { return nil }

func (b *Broker) mailboxes(q backends.Queue) ([]*mailbox, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.down.Load() || b.queues[q.Name] == nil {
		return nil, ErrDown
	}
	return b.queues[q.Name], nil
}

// Producer implements backends.Broker.
func (b *Broker) Producer(_ context.Context, q backends.Queue, _ backends.Tuning, sink backends.Sink) (backends.Producer, error) {
	boxes, err := b.mailboxes(q)
	return &producer{broker: b, queue: q, boxes: boxes, sink: sink}, err
}

type producer struct {
	broker *Broker
	queue  backends.Queue
	boxes  []*mailbox
	sink   backends.Sink
}

func (p *producer) Send(ctx context.Context, batch []backends.Message) error {
	if err := p.broker.serve(ctx, len(batch)); err != nil {
		return err
	}
	for i := 0; p.broker.DepthBytes > 0 && i < len(p.queue.Subscriptions); i++ {
		if err := p.boxes[i].awaitRoom(ctx, p.broker.DepthBytes); err != nil {
			return err
		}
	}
	if p.broker.Fate == nil || len(batch[0].Body) == ledger.IdentityBytes {
		p.store(batch...)
		p.sink.Settle(batch[0].Seq, len(batch), nil)
		return nil
	}
	for _, m := range batch {
		fate := p.broker.Fate(p.broker.sent.Add(1) - 1)
		if fate.Block > 0 {
			if err := pace.Sleep(ctx, fate.Block); err != nil {
				return err
			}
		}
		if m.Body = slices.Clone(m.Body); fate.Delay > 0 {
			time.AfterFunc(fate.Delay, func() { p.meet(m, fate) })
		} else {
			p.meet(m, fate)
		}
	}
	return nil
}

// serve takes as long as the messages need at the broker's capacity.
func (b *Broker) serve(ctx context.Context, messages int) error {
	if b.down.Load() {
		return ErrDown
	}
	if b.Capacity == 0 {
		return nil
	}
	b.mu.Lock()
	// Oversleeping the last batch is not idleness.
	if idle := time.Now().Add(-5 * time.Millisecond); b.busyUntil.Before(idle) {
		b.busyUntil = idle
	}
	b.busyUntil = b.busyUntil.Add(time.Duration(float64(messages) / b.Capacity * float64(time.Second)))
	wait := time.Until(b.busyUntil)
	b.mu.Unlock()
	return pace.Sleep(ctx, wait)
}

func (p *producer) meet(m backends.Message, fate Fate) {
	if fate.Change != nil {
		fate.Change(m.Body)
	}
	if !fate.Drop && !backends.IsRejected(fate.Outcome) {
		p.store(m)
	}
	if fate.Repeat {
		p.store(m)
	}
	if !fate.Silent {
		p.sink.Settle(m.Seq, 1, fate.Outcome)
	}
}

func (p *producer) store(messages ...backends.Message) {
	for i, subscription := range p.queue.Subscriptions {
		p.boxes[i].put(func(s *shelf) {
			for j := range messages {
				if subscription.Binding == "" || p.broker.Misroute || subscription.Matches(messages[j].Route) {
					s.add(messages[j].Body)
				}
			}
		})
	}
}

func (p *producer) Close() error { return nil }
