package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"mqbench/backends"
	"mqbench/internal/ledger"
	"mqbench/internal/pace"
	"mqbench/results"
	"mqbench/workloads"
)

const (
	// closeLimit bounds the closing of clients.
	closeLimit = 5 * time.Second
	// reconnectDelay is the pause between tries to open a client. It is part of every outage.
	reconnectDelay = 50 * time.Millisecond
	// setUpWidth is how many queues are made, checked or removed at once.
	setUpWidth = 16
)

// trial is the state that a trial's goroutines share. Its times count from born.
type trial struct {
	Plan
	id   ledger.TrialID
	born time.Time
	// origin is what due times count from on the wire: in a shard, the start that all have in common.
	origin time.Duration
	// outer is the caller's context, and ctx ends with the trial too.
	outer, ctx context.Context
	fail       context.CancelCauseFunc
	queues     []*queue
	tuning     backends.Tuning

	// start is when warm-up began. The measured window is from windowStart up to windowEnd, and
	// messages are due until loadEnd. All are Forever until they are known.
	start, windowStart, windowEnd, loadEnd instant

	layout    ledger.Layout
	ledger    *ledger.Ledger
	meter     *meter
	throttle  *throttle
	markers   *markers
	producers []*producer
	consumers *consumers
	timeline  *timeline
	sampler   *sampler
	faults    faultLog
	backlog   *results.Backlog
	info      backends.Info
	// reached says that the broker has made a queue.
	reached atomic.Bool
	// drained says that whatever is missing is lost.
	drained bool
	// drainEnd cuts a drain short, however well it goes.
	drainEnd time.Duration
	sharing  sharing

	phase     atomic.Pointer[string]
	lastError atomic.Pointer[error]
	// clients counts the goroutines that hold a connection.
	clients sync.WaitGroup
}

// instant is a time that goroutines share.
type instant struct{ nanos atomic.Int64 }

func (i *instant) get() time.Duration  { return time.Duration(i.nanos.Load()) }
func (i *instant) set(d time.Duration) { i.nanos.Store(int64(d)) }

func (i *instant) raise(d time.Duration) {
	for old := i.nanos.Load(); int64(d) > old && !i.nanos.CompareAndSwap(old, int64(d)); {
		old = i.nanos.Load()
	}
}

// queue is a queue with the engine's state for it.
type queue struct {
	backends.Queue
	index int
	// lastDelivery is by subscription.
	lastDelivery []instant
	mending      atomic.Bool
}

// Run runs the trial to its end, or until the context's: cancelled, it is interrupted, and with any
// other cause it has failed. The caller saves the result and then calls release, which closes the
// clients and removes the queues.
func Run(ctx context.Context, plan Plan) (result results.Trial, release func() error) {
	t := newTrial(ctx, plan)
	if err := t.run(); err != nil {
		t.fail(err)
	}
	cause := context.Cause(t.ctx)
	t.fail(nil)
	return t.result(cause), t.release
}

func newTrial(ctx context.Context, plan Plan) *trial {
	t := &trial{Plan: plan, id: ledger.TrialID(rand.Uint64()), born: time.Now(), tuning: plan.Workload.Tuning()}
	t.outer, t.drainEnd = ctx, workloads.Forever
	t.ctx, t.fail = context.WithCancelCause(ctx)
	if t.Shard != nil {
		t.id, t.origin, t.sharing.timetable = t.Shard.Trial, t.Shard.Start.Sub(t.born), timetableOf(t.Workload)
	}
	for _, unknown := range []*instant{&t.start, &t.windowStart, &t.windowEnd, &t.loadEnd} {
		unknown.set(workloads.Forever)
	}
	for i := range t.Workload.Queues {
		q := t.Workload.Queue(t.Name + "_" + strconv.Itoa(i) + "q")
		if !t.Capabilities.Partitioned {
			q.Partitions = 1
		}
		t.queues = append(t.queues, &queue{Queue: q, index: i, lastDelivery: make([]instant, len(q.Subscriptions))})
	}
	t.layout = t.newLayout()
	t.ledger, t.meter = ledger.New(t.layout), newMeter(len(t.Workload.Classes))
	t.throttle, t.markers, t.consumers = newThrottle(t), &markers{t: t}, &consumers{t: t}
	t.timeline, t.sampler = newTimeline(t), &sampler{t: t}
	t.enter("set-up")
	return t
}

// newLayout gives each producer an account, and after them one to each queue's backlog filler.
func (t *trial) newLayout() ledger.Layout {
	w := t.Workload
	layout := ledger.Layout{Subscriptions: w.Subscriptions, JudgeOrder: t.orderPromised()}
	for producer := range w.Queues * (w.Producers + 1) {
		layout.Queues = append(layout.Queues, producer%w.Queues)
		if t.Shard != nil {
			layout.Shards = append(layout.Shards, t.shardOf(producer%w.Queues, producer/w.Queues))
			layout.Sender = cmp.Or(layout.Sender, 1+rand.N[uint16](ledger.MaxSender))
		}
	}
	for _, route := range w.Routes {
		var wanted []bool
		for _, subscription := range t.queues[0].Subscriptions {
			wanted = append(wanted, subscription.Matches(route))
		}
		layout.Routes = append(layout.Routes, wanted)
	}
	return layout
}

func (t *trial) now() time.Duration { return time.Since(t.born) }

func (t *trial) enter(phase string) { t.phase.Store(&phase) }

func (t *trial) sleepUntil(at time.Duration) error { return pace.Sleep(t.ctx, at-t.now()) }

func (t *trial) run() error {
	// A shard that comes too late touches nothing: the queues may be gone already.
	if t.Shard != nil && !t.punctual(t.sharing.ready, "began") {
		return nil
	}
	if err := t.setUp(); err != nil {
		return err
	}
	observing, stopObserving := context.WithCancel(t.ctx)
	var observers sync.WaitGroup
	defer observers.Wait()
	defer stopObserving()

	t.openLoad()
	observers.Go(func() { t.timeline.run(observing) })
	observers.Go(func() { t.sampler.run(observing) })
	if err := t.load(); err != nil {
		return err
	}
	t.enter("drain")
	if t.Shard != nil {
		return t.handOver()
	}
	if err := t.drain(); err != nil || t.Existing == "" {
		return err
	}
	return t.vacate()
}

func (t *trial) setUp() error {
	if t.Existing != "" {
		if err := t.adopt(); err != nil {
			return err
		}
	}
	err := t.eachQueue(t.ctx, func(ctx context.Context, q *queue) error {
		err := t.Broker.Create(ctx, q.Queue)
		t.reached.CompareAndSwap(false, err == nil)
		return err
	})
	if err != nil {
		return fmt.Errorf("setting up a queue: %w", err)
	}
	ctx, cancel := context.WithTimeout(t.ctx, t.patience())
	defer cancel()
	if t.info, err = t.Broker.Inspect(ctx, t.queues[0].Queue); err != nil {
		return fmt.Errorf("reading the broker's settings: %w", err)
	}
	if actual := t.info.Durability; t.Target.URL != "" && actual != "" && !actual.AtLeast(t.Target.Durability) {
		if !t.AnyLevel {
			return fmt.Errorf("the broker's own settings give only the level %s, not %s", actual, t.Target.Durability)
		}
		t.Target.Durability = actual
	}
	if t.Workload.Consumers > 0 {
		t.consumers.start()
		if err := t.awaitConsumers(); err != nil {
			return err
		}
	}
	if err := t.connectProducers(); err != nil {
		return err
	}
	if len(t.Workload.Faults) > 0 {
		return t.Injector.Settle(t.ctx)
	}
	return nil
}

// patience bounds one step of set-up or clean-up.
func (t *trial) patience() time.Duration { return max(t.Workload.Drain, t.tuning.Timeout) }

func (t *trial) eachQueue(ctx context.Context, do func(context.Context, *queue) error) error {
	return inParallel(ctx, t.queues, func(ctx context.Context, q *queue) error {
		ctx, cancel := context.WithTimeout(ctx, t.patience())
		defer cancel()
		return do(ctx, q)
	})
}

// inParallel stops at the first error.
func inParallel[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(setUpWidth)
	for _, item := range items {
		group.Go(func() error {
			if err := context.Cause(ctx); err != nil {
				return err
			}
			return do(ctx, item)
		})
	}
	return group.Wait()
}

// trouble records why a client broke, and ends the trial if reconnecting cannot help.
func (t *trial) trouble(err error) {
	t.lastError.Store(&err)
	// A broker that is still starting may refuse a good password.
	denied := errors.Is(err, backends.ErrDenied) && len(t.Workload.Faults) == 0
	if denied || errors.Is(err, backends.ErrLimit) || errors.Is(err, backends.ErrUnroutable) {
		t.fail(err)
	}
}

// because returns the last client error as the end of a sentence, or nothing.
func (t *trial) because() string {
	if err := t.lastError.Load(); err != nil {
		return "; the last client error was: " + (*err).Error()
	}
	return ""
}

// mend prepares a client's next try: it pauses, and recreates the queue in case it has vanished.
// A shard never does, since another may have removed it.
func (t *trial) mend(ctx context.Context, q *queue) {
	if pace.Sleep(ctx, reconnectDelay) != nil || t.Shard != nil || !q.mending.CompareAndSwap(false, true) {
		return
	}
	defer q.mending.Store(false)
	ctx, cancel := context.WithTimeout(ctx, t.tuning.Timeout)
	defer cancel()
	_ = t.Broker.Create(ctx, q.Queue) // If the broker is down, opening the client says so next.
}
