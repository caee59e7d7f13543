package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"mqbench/backends"
	"mqbench/internal/pace"
)

// crashWait is how long consumers that are to crash may take to have a message in hand.
const crashWait = 2 * time.Second

// consumers starts and stops all of a trial's consumers together. One goroutine uses it.
type consumers struct {
	t *trial
	// crew is nil while they are stopped.
	crew *crew
	// rewound says that the subscriptions were moved back, so that repeats are replays.
	rewound bool
}

// crew is the consumers between one start and the next stop.
type crew struct {
	ctx  context.Context
	stop context.CancelFunc
	// answering outlasts ctx, so that what was handled before a stop is acknowledged.
	answering context.Context
	size      int64
	members   sync.WaitGroup
	replaying bool

	connected atomic.Int64
	crashing  atomic.Bool
	inHand    atomic.Int64
}

func (cs *consumers) start() {
	if cs.crew != nil {
		return
	}
	t, cr := cs.t, &crew{replaying: cs.rewound}
	cr.ctx, cr.stop = context.WithCancel(t.ctx)
	answering, giveUp := context.WithCancel(context.WithoutCancel(t.ctx))
	context.AfterFunc(cr.ctx, func() { time.AfterFunc(closeLimit/2, giveUp) })
	cr.answering, cs.crew = answering, cr

	add := func(q *queue, subscription int) {
		c := &consumer{t: t, crew: cr, id: int(cr.size), queue: q, subscription: subscription}
		cr.size++
		cr.members.Add(1)
		t.clients.Go(func() {
			defer cr.members.Done()
			c.run()
		})
	}
	for _, q := range t.queues {
		for subscription := range q.Subscriptions {
			// A workload without consumers gets one for the drain.
			for rank := range max(t.Workload.Consumers, 1) {
				if t.runs(q.index, rank) {
					add(q, subscription)
				}
			}
		}
		if q.MaxDeliveries > 0 {
			add(q, backends.DeadLetters)
		}
	}
}

// resume starts the workload's consumers, if it has any.
func (cs *consumers) resume() {
	if cs.t.Workload.Consumers > 0 {
		cs.start()
	}
}

func (cs *consumers) stop() {
	if cs.crew != nil {
		cs.crew.stop()
		waitAtMost(&cs.crew.members, closeLimit)
		cs.crew = nil
	}
}

// crash returns how many messages the consumers had in hand.
func (cs *consumers) crash(ctx context.Context) int64 {
	cr := cs.crew
	if cr == nil {
		return 0
	}
	cr.crashing.Store(true)
	deadline := cs.t.now() + crashWait
	_ = pace.Until(ctx, func() bool { return cr.inHand.Load() > 0 || cs.t.now() > deadline })
	cs.stop()
	return cr.inHand.Load()
}

func (cs *consumers) allConnected() bool { return cs.crew.connected.Load() == cs.crew.size }
