package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"mqbench/backends"
)

// arrival is one delivery, once a consumer has handled it.
type arrival struct {
	body     string
	headers  []backends.Header
	consumer int
	at       time.Time
}

// number is what numbered put in the body, or -1.
func (a arrival) number() int {
	n, err := strconv.Atoi(a.body)
	if err != nil {
		return -1
	}
	return n
}

// handler works on a delivery, and reports whether to acknowledge it or to refuse it.
type handler func(arrival) bool

func accept(arrival) bool { return true }

// inbox is the consumers of one subscription, and what they have handled.
type inbox struct {
	*bench
	stop      context.CancelFunc
	consumers sync.WaitGroup

	mu       sync.Mutex
	arrivals []arrival
}

// listen returns once the consumers have joined.
func (b *bench) listen(subscription, consumers int, handle handler) *inbox {
	ctx, stop := context.WithCancel(b.ctx)
	in := &inbox{bench: b, stop: stop}
	b.inboxes = append(b.inboxes, in)
	for id := range consumers {
		if consumer := b.join(subscription); consumer != nil {
			in.consumers.Go(func() {
				in.consume(ctx, id, consumer, handle)
				b.ok("closing a consumer", consumer.Close())
			})
		}
	}
	return in
}

// join returns nil if the experiment has been abandoned.
func (b *bench) join(subscription int) backends.Consumer {
	if !b.ready() {
		return nil
	}
	consumer, err := b.Broker.Consumer(b.ctx, b.queue, subscription, b.tuning)
	if err != nil {
		b.ok("opening a consumer", err)
		return nil
	}
	return consumer
}

func (in *inbox) consume(listening context.Context, id int, consumer backends.Consumer, handle handler) {
	for got := make([]backends.Delivery, 1); ; {
		_, err := consumer.Receive(listening, got)
		if listening.Err() != nil || !in.ok("receiving", err) {
			return
		}
		a := arrival{string(got[0].Body), slices.Clone(got[0].Headers), id, time.Now()}
		accepted := handle(a)
		in.mu.Lock()
		in.arrivals = append(in.arrivals, a)
		in.mu.Unlock()
		if !in.ok("answering a delivery", answer(in.ctx, consumer, got[0].Handle, accepted)) {
			return
		}
	}
}

func answer(ctx context.Context, consumer backends.Consumer, handle backends.Handle, accepted bool) error {
	if accepted {
		return consumer.Ack(ctx, []backends.Handle{handle})
	}
	if nacker, able := consumer.(backends.Nacker); able {
		return nacker.Nack(ctx, handle)
	}
	return errors.New("the consumer cannot refuse a message")
}

// seen returns the arrivals so far, in the order that they were handled.
func (in *inbox) seen() []arrival {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clip(in.arrivals)
}

// await reports whether there are n arrivals before the patience runs out with none.
func (in *inbox) await(n int) bool {
	for had := len(in.seen()); had < n; had = len(in.seen()) {
		if !in.within(in.Patience, func() bool { return len(in.seen()) > had }) {
			return false
		}
	}
	return true
}

// collect waits for n arrivals and then until no more come, and closes the consumers.
func (in *inbox) collect(n int) []arrival {
	in.await(n)
	in.within(in.Patience, func() bool {
		had := len(in.seen())
		in.sleep(quiet)
		return len(in.seen()) == had
	})
	in.close()
	return in.seen()
}

func (in *inbox) close() {
	in.stop()
	in.consumers.Wait()
}

// read collects a subscription's messages with one consumer.
func (b *bench) read(subscription, n int) []arrival {
	return b.listen(subscription, 1, accept).collect(n)
}

// compare counts the wanted messages that arrived, and the arrivals beyond one of each.
func compare(got []arrival, want []backends.Message) (arrived, extra int) {
	awaited := map[string]bool{}
	for _, m := range want {
		awaited[string(m.Body)] = true
	}
	for _, a := range got {
		if awaited[a.body] {
			arrived++
		}
		delete(awaited, a.body)
	}
	return arrived, len(got) - arrived
}

// collectAll is collect for an experiment that can tell nothing unless every message arrives.
func (in *inbox) collectAll(want []backends.Message) []arrival {
	got := in.collect(len(want))
	if arrived, _ := compare(got, want); arrived < len(want) {
		in.ok("receiving", fmt.Errorf("only %d of %d messages arrived", arrived, len(want)))
	}
	return got
}
