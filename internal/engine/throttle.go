package engine

import (
	"context"
	"sync/atomic"
	"time"
)

// backlogSeconds is how much delivery time the backlog may hold at max rate.
const backlogSeconds = 0.25

// throttle bounds the backlog at max rate, so that the rate is one that consumers sustain.
type throttle struct {
	t *trial
	// floor is enough to keep every client busy.
	floor int64
	limit atomic.Int64
	// lifted lets producers go on while consumers are away.
	lifted atomic.Bool
	eased  chan struct{}
	// stuck is the part of the backlog that does not move, and may be lost.
	stuck int64
}

func newThrottle(t *trial) *throttle {
	w := t.Workload
	th := &throttle{t: t, eased: make(chan struct{}, 1)}
	consumers := w.Consumers
	if t.Shard != nil {
		consumers = int(share(int64(consumers), 0, t.Shard.Count))
	}
	th.floor = int64(w.Queues * w.Subscriptions * max(w.Client.Window, 2*consumers*w.Client.Prefetch))
	th.limit.Store(th.floor)
	return th
}

func (th *throttle) holdsBack() bool {
	return th.t.ledger.Backlog() >= th.limit.Load() && !th.lifted.Load() && th.t.Workload.Consumers > 0
}

// wait reports whether the context is still live.
func (th *throttle) wait(ctx context.Context) bool {
	select {
	case <-th.eased:
		th.ease() // The next waiting producer may fit too.
		return true
	case <-ctx.Done():
		return false
	}
}

func (th *throttle) ease() {
	if th.t.Workload.Rate.Max && !th.holdsBack() {
		select {
		case th.eased <- struct{}{}:
		default:
		}
	}
}

func (th *throttle) lift(lifted bool) {
	th.lifted.Store(lifted)
	th.ease()
}

// adjust follows the delivery rate, and writes off a backlog that no longer moves.
func (th *throttle) adjust(rate float64, now time.Duration) {
	t := th.t
	backlog := t.ledger.Backlog()
	if th.holdsBack() && t.meter.idleFor(t.start.get(), now) > stallLimit(t.Workload) {
		th.stuck = backlog
	}
	th.stuck = min(th.stuck, backlog)
	th.limit.Store(th.stuck + max(th.floor, int64(rate*backlogSeconds)))
	th.ease()
}
