package backends

import (
	"context"
	"sync"
)

// Dispatcher is a Producer for protocols in which a request waits for its answer. Fixed workers
// each take whatever has queued up, so batches grow with the load and no message waits for company.
// With one worker, messages go out in order.
type Dispatcher struct {
	config  DispatcherConfig
	cancel  context.CancelFunc
	workers sync.WaitGroup

	mu      sync.Mutex
	arrived sync.Cond
	queue   []Message
	taken   int
	closed  bool
}

// DispatcherConfig says how a Dispatcher makes requests.
type DispatcherConfig struct {
	Workers int
	// MaxMessages and MaxBytes bound a request. One message always fits. MaxBytes may be 0.
	MaxMessages, MaxBytes int
	// Request sends one batch and settles it. It returns soon after the context ends.
	Request func(ctx context.Context, worker int, batch []Message)
	// Release, if set, closes the connections once the workers have ended.
	Release func() error
}

// NewDispatcher starts the workers.
func NewDispatcher(config DispatcherConfig) *Dispatcher {
	ctx, cancel := context.WithCancel(context.Background())
	d := &Dispatcher{config: config, cancel: cancel}
	d.arrived.L = &d.mu
	for worker := range config.Workers {
		d.workers.Go(func() {
			for batch := d.take(nil); len(batch) > 0; batch = d.take(batch[:0]) {
				config.Request(ctx, worker, batch)
			}
		})
	}
	return d
}

// Send queues the messages. The engine's window bounds the queue.
func (d *Dispatcher) Send(_ context.Context, batch []Message) error {
	d.mu.Lock()
	if d.taken > len(d.queue)/2 {
		d.queue, d.taken = d.queue[:copy(d.queue, d.queue[d.taken:])], 0
	}
	d.queue = append(d.queue, batch...)
	d.mu.Unlock()
	d.arrived.Signal()
	return nil
}

// take waits for the next request's messages. It returns none once the dispatcher is closed.
func (d *Dispatcher) take(batch []Message) []Message {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.taken == len(d.queue) && !d.closed {
		d.arrived.Wait()
	}
	for bytes := 0; !d.closed && d.taken < len(d.queue); d.taken++ {
		next := d.queue[d.taken]
		bytes += len(next.Body)
		full := len(batch) == d.config.MaxMessages || d.config.MaxBytes > 0 && bytes > d.config.MaxBytes
		if full && len(batch) > 0 {
			d.arrived.Signal()
			break
		}
		batch = append(batch, next)
	}
	return batch
}

// Close ends the requests under way and drops what is queued.
func (d *Dispatcher) Close() error {
	d.mu.Lock()
	d.closed = true
	d.mu.Unlock()
	d.arrived.Broadcast()
	d.cancel()
	d.workers.Wait()
	if d.config.Release == nil {
		return nil
	}
	return d.config.Release()
}

// SettleAll gives the messages one outcome, in as few ranges as their sequence numbers allow.
func SettleAll(sink Sink, batch []Message, err error) {
	for len(batch) > 0 {
		n := 1
		for n < len(batch) && batch[n].Seq == batch[0].Seq+uint64(n) {
			n++
		}
		sink.Settle(batch[0].Seq, n, err)
		batch = batch[n:]
	}
}
