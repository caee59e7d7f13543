package engine

import (
	"context"
	"math/rand/v2"
	"time"

	"mqbench/backends"
	"mqbench/internal/ledger"
	"mqbench/internal/pace"
	"mqbench/workloads"
)

// consumer keeps one client connected, and checks and answers what it receives.
type consumer struct {
	t     *trial
	crew  *crew
	id    int
	queue *queue
	// subscription may be backends.DeadLetters.
	subscription int
	// timer is nil unless messages take time or fail, and so are handled one by one.
	timer  *pace.Timer
	random *rand.Rand

	deliveries []backends.Delivery
	arrivals   []ledger.Arrival
	handles    []backends.Handle
}

func (c *consumer) run() {
	t, ctx := c.t, c.crew.ctx
	c.deliveries = make([]backends.Delivery, t.tuning.AckBatch)
	if t.handlesSingly() && c.subscription != backends.DeadLetters {
		var err error
		if c.timer, err = pace.NewTimer(ctx); err != nil {
			t.fail(err)
			return
		}
		defer c.timer.Close()
		c.random = rand.New(rand.NewPCG(t.Seed+1, uint64(c.id)))
	}
	for opened := false; ctx.Err() == nil; t.mend(ctx, c.queue) {
		client, err := c.open()
		if err == nil {
			if opened {
				t.meter.reconnects.Add(1)
			}
			opened = true
			if err = c.serve(client); c.crew.crashing.Load() {
				return
			}
			if ctx.Err() == nil {
				t.meter.consumerBroke.raise(t.now())
			}
		}
		if ctx.Err() == nil {
			t.trouble(err)
		}
	}
}

func (c *consumer) open() (backends.Consumer, error) {
	// Joining a group can mean waiting for the session of a crashed member to run out.
	ctx, cancel := context.WithTimeout(c.crew.ctx, 2*c.t.tuning.Timeout)
	defer cancel()
	return c.t.Broker.Consumer(ctx, c.queue.Queue, c.subscription, c.t.tuning)
}

// serve returns when the client breaks or the crew stops, with the client closed.
func (c *consumer) serve(client backends.Consumer) error {
	c.crew.connected.Add(1)
	defer func() {
		c.crew.connected.Add(-1)
		c.t.meter.consumerLeft.Store(true)
		if c.crew.crashing.Load() {
			client.Abort()
		} else {
			_ = client.Close() // What it could not acknowledge comes again, and is counted then.
		}
	}()
	for c.crew.ctx.Err() == nil {
		n, err := client.Receive(c.crew.ctx, c.deliveries)
		if err == nil {
			err = c.answer(client, c.deliveries[:n])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *consumer) answer(client backends.Consumer, got []backends.Delivery) error {
	if c.t.Existing != "" && c.trespasses(got) {
		return context.Canceled
	}
	early := c.t.Workload.AckBefore
	// An early acknowledgement may have arrived even if it failed, so the messages are handled anyway.
	var earlyErr error
	if early {
		earlyErr = c.ack(client, got)
	}
	step := len(got)
	if c.timer != nil {
		step = 1
	}
	for ; len(got) > 0; got = got[step:] {
		if c.crew.crashing.Load() {
			c.crew.inHand.Add(c.countIntact(got))
			return context.Canceled
		}
		refused := c.handle(got[:step])
		var err error
		if refused {
			err = client.(backends.Nacker).Nack(c.crew.answering, got[0].Handle)
		} else if !early {
			err = c.ack(client, got[:step])
		}
		// What has been acknowledged early is handled even while the crew stops.
		if err != nil || !early && c.crew.ctx.Err() != nil {
			return err
		}
	}
	return earlyErr
}

func (c *consumer) ack(client backends.Consumer, done []backends.Delivery) error {
	c.handles = c.handles[:0]
	for i := range done {
		c.handles = append(c.handles, done[i].Handle)
	}
	return client.Ack(c.crew.answering, c.handles)
}

func (c *consumer) countIntact(got []backends.Delivery) int64 {
	var count int64
	for _, d := range got {
		var id ledger.Identity
		if c.t.id.Read(d.Body, &id) == ledger.Intact && !id.Marker {
			count++
		}
	}
	return count
}

// handle accounts for deliveries, and spends the handler's time on a single one. Latency ends
// where handling starts. It reports whether the handler failed.
func (c *consumer) handle(got []backends.Delivery) (refused bool) {
	t, now := c.t, c.t.now()
	if c.verify(got, now); len(c.arrivals) == 0 {
		return false
	}
	var work time.Duration
	if c.timer != nil {
		id, class := &c.arrivals[0].Identity, t.class(c.arrivals[0].Class)
		refused = class.Fails != workloads.Never && t.ledger.Refuse(c.subscription, id, class.Fails == workloads.Always)
		work = class.Handler.Sample(c.random)
	}
	if refused {
		t.meter.repeated(t, 1, now)
	} else {
		c.record(now)
	}
	if work > 0 {
		c.timer.Sleep(work)
	}
	return refused
}

// verify keeps the intact messages of the load in arrivals.
func (c *consumer) verify(got []backends.Delivery, now time.Duration) {
	t := c.t
	if cap(c.arrivals) < len(got) {
		c.arrivals = make([]ledger.Arrival, min(2*len(got), len(c.deliveries)))
	}
	arrivals, n := c.arrivals[:len(got)], 0
	disturbed := t.meter.consumerLeft.Load() && t.Capabilities.Order != backends.OrderPartition
	for i := range got {
		a := &arrivals[n]
		switch condition := t.id.Read(got[i].Body, &a.Identity); {
		case condition == ledger.Foreign:
			t.meter.foreign.Add(1)
		case condition == ledger.Corrupt:
			t.meter.corrupt.Add(1)
		case a.Marker:
			t.markers.arrived(c.queue, c.subscription, a.Identity)
		default:
			a.Bytes, a.Replayed = len(got[i].Body), got[i].Replayed || c.crew.replaying
			if a.Disturbed = disturbed; t.Shard != nil {
				t.localise(a, now)
			}
			n++
		}
	}
	c.arrivals = arrivals[:n]
}

func (c *consumer) record(now time.Duration) {
	t, subscription := c.t, max(c.subscription, 0)
	t.ledger.Deliver(c.queue.index, subscription, c.arrivals)
	t.meter.delivered(t, c, now)
	last := &c.queue.lastDelivery[subscription]
	t.faults.consumerProgress(max(last.get(), c.arrivals[0].Due), now)
	last.raise(now)
	t.throttle.ease()
}

// class returns a message's class, with the workload's handler unless it has its own.
func (t *trial) class(index uint16) workloads.Class {
	var class workloads.Class
	if len(t.Workload.Classes) > 0 {
		class = t.Workload.Classes[index]
	}
	if class.Handler == (workloads.Handler{}) {
		class.Handler = t.Workload.Handler
	}
	return class
}

func (t *trial) handlesSingly() bool {
	for _, class := range t.Workload.Classes {
		if class.Handler.Mean > 0 || class.Fails != workloads.Never {
			return true
		}
	}
	return t.Workload.Handler.Mean > 0
}
