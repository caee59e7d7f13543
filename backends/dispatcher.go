package backends

import (
	"context"
	"sync"
)

// Dispatcher is a Producer for protocols in which a request waits for its answer. Its workers
// each take whatever has queued up, so batches grow with the load and no message waits for company.
// With one worker, messages go out in order.
type Dispatcher struct {
	config  DispatcherConfig
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup

	mu      sync.Mutex
	arrived sync.Cond
	queue   []Message
	taken   int
	closed  bool
	// idle counts the started workers that wait and have not been signalled.
	started, idle int
}

// DispatcherConfig says how a Dispatcher makes requests.
type DispatcherConfig struct {
	// Workers is the most requests at a time.
	Workers int
	// MaxMessages and MaxBytes bound a request. One message always fits. MaxBytes may be 0.
	MaxMessages, MaxBytes int
	// Request sends one batch and settles it. It returns soon after the context ends.
	Request func(ctx context.Context, worker int, batch []Message)
	// Release, if set, closes the connections once the workers have ended.
	Release func() error
}

// NewDispatcher starts workers as the load calls for them.
func NewDispatcher(config DispatcherConfig) *Dispatcher {
	d := &Dispatcher{config: config}
	d.ctx, d.cancel = context.WithCancel(context.Background())
	d.arrived.L = &d.mu
	return d
}

// summon finds a worker for what is queued. The caller holds the lock.
func (d *Dispatcher) summon() {
	if d.idle > 0 {
		d.idle--
		d.arrived.Signal()
	} else if worker := d.started; worker < d.config.Workers && !d.closed {
		d.started++
		d.workers.Go(func() {
			for batch := d.take(nil); len(batch) > 0; batch = d.take(batch[:0]) {
				d.config.Request(d.ctx, worker, batch)
			}
		})
	}
}

// Send queues the messages. The engine's window bounds the queue.
func (d *Dispatcher) Send(_ context.Context, batch []Message) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.taken > len(d.queue)/2 {
		d.queue, d.taken = d.queue[:copy(d.queue, d.queue[d.taken:])], 0
	}
	d.queue = append(d.queue, batch...)
	d.summon()
	return nil
}

// take waits for the next request's messages. It returns none once the dispatcher is closed.
func (d *Dispatcher) take(batch []Message) []Message {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.taken == len(d.queue) && !d.closed {
		d.idle++
		d.arrived.Wait()
	}
	for bytes := 0; !d.closed && d.taken < len(d.queue); d.taken++ {
		next := d.queue[d.taken]
		bytes += len(next.Body)
		full := len(batch) == d.config.MaxMessages || d.config.MaxBytes > 0 && bytes > d.config.MaxBytes
		if full && len(batch) > 0 {
			d.summon()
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
