package engine

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"mqbench/backends"
	"mqbench/internal/pace"
	"mqbench/workloads"
)

const (
	// wakeInterval is the least time between two wake-ups of a producer. It bounds the CPU spent on
	// pacing, and adds at most this much schedule lag, at high rates only.
	wakeInterval = 50 * time.Microsecond
	// napLimit bounds a sleep while the load's end is not known.
	napLimit = 250 * time.Millisecond
	// warmUpDebtLimit is how far into the window a producer may be sending warm-up messages.
	warmUpDebtLimit = time.Second
)

// producer paces one client's messages and keeps it connected.
type producer struct {
	t        *trial
	id       int
	queue    *queue
	composer *composer
	// schedule is nil at max rate.
	schedule *workloads.Schedule
	// quota is how many more messages it may send after warm-up.
	quota  int64
	ctx    context.Context
	cancel context.CancelFunc
	// running is set while it may send more; halted tells it not to.
	running, halted atomic.Bool

	// Only its own goroutine touches these.
	timer    *pace.Timer
	lastWake time.Duration
	dues     []time.Duration
	batch    []backends.Message

	mu sync.Mutex
	// session is nil while it has no connection.
	session *session
	window  window
	// room wakes the goroutine when messages settle or the session breaks.
	room        chan struct{}
	lastSettle  time.Duration
	lastConfirm time.Duration
	// failingSince is when the first message to fail since the last confirm was due, or Forever.
	failingSince time.Duration
}

func newProducer(t *trial, id int, composer *composer) *producer {
	p := &producer{
		t: t, id: id, queue: t.queues[t.layout.Queues[id]], composer: composer, quota: math.MaxInt64,
		window: window{size: uint64(t.tuning.Window)}, room: make(chan struct{}, 1), failingSince: workloads.Forever,
	}
	p.ctx, p.cancel = context.WithCancel(t.ctx)
	return p
}

func (p *producer) active() bool { return p.running.Load() }

// busy reports whether outcomes are awaited.
func (p *producer) busy() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.window.inFlight() > 0
}

// struggling reports whether the producer is waiting on the broker, and not on its schedule.
func (p *producer) struggling() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.active() && (p.session == nil || p.window.inFlight() > 0 || p.failingSince != workloads.Forever)
}

func (p *producer) launch() {
	p.running.Store(true)
	p.t.clients.Go(func() {
		defer p.running.Store(false)
		var err error
		if p.timer, err = pace.NewTimer(p.ctx); err != nil {
			p.t.fail(err)
			return
		}
		defer p.timer.Close()
		for p.sendNext() {
		}
		if p.schedule != nil {
			p.countUnsent()
		}
	})
}

// sendNext waits for messages to be due and for room, then sends a batch. It reports whether to go on.
func (p *producer) sendNext() bool {
	if p.schedule == nil {
		return p.sendFlatOut()
	}
	if !p.awaitDue() {
		return false
	}
	s, room := p.awaitRoom(1)
	if s == nil {
		return false
	}
	// More may have come due during the wait.
	p.collect(p.t.now())
	n := min(room, len(p.dues))
	p.send(s, p.dues[:n])
	p.dues = p.dues[:copy(p.dues, p.dues[n:])]
	return true
}

// collect takes messages that are due from the schedule, up to a batch. It returns when the next
// one is due, or Forever if the load has no more.
func (p *producer) collect(now time.Duration) time.Duration {
	t := p.t
	start, windowStart, loadEnd := t.start.get(), t.windowStart.get(), t.loadEnd.get()
	if now > windowStart+warmUpDebtLimit {
		if skipped := p.schedule.SkipTo(windowStart - start); skipped > 0 {
			t.meter.unsent.Add(skipped)
		}
	}
	for {
		due := p.schedule.Due()
		if due == workloads.Forever || start+due >= loadEnd || p.quota == 0 && start+due >= windowStart {
			return workloads.Forever
		}
		if due += start; due > now || len(p.dues) == t.tuning.Batch {
			return due
		}
		if due >= windowStart {
			p.quota--
		}
		p.dues = append(p.dues, due)
		p.schedule.Advance()
	}
}

// awaitDue returns once a batch should go out. It reports false when there will be none.
func (p *producer) awaitDue() bool {
	for {
		now := p.t.now()
		wake := p.collect(now)
		if len(p.dues) > 0 {
			wake = min(wake, p.dues[0]+p.t.Workload.Client.Linger)
			if wake <= now && (len(p.dues) == p.t.tuning.Batch || now >= p.lastWake+wakeInterval) {
				p.lastWake = now
				return true
			}
		} else if wake == workloads.Forever {
			return false
		}
		if !p.timer.Sleep(min(max(wake, p.lastWake+wakeInterval)-now, napLimit)) {
			return false
		}
	}
}

func (p *producer) sendFlatOut() bool {
	t := p.t
	// Waiting for room for a good part of a batch keeps the batches from crumbling.
	s, room := p.awaitRoom(min(t.tuning.Batch, max(1, t.tuning.Window/2)))
	if s == nil {
		return false
	}
	now, windowStart := t.now(), t.windowStart.get()
	if p.lastWake >= windowStart {
		t.meter.producersWaited.Add(int64(now - p.lastWake))
	}
	p.lastWake = now
	switch {
	case now >= t.loadEnd.get() || p.quota == 0 && now >= windowStart:
		return false
	case now < t.start.get():
		return p.timer.Sleep(t.start.get() - now)
	case now < windowStart && now >= t.start.get()+t.Workload.Warmup:
		return p.timer.Sleep(time.Millisecond)
	case t.throttle.holdsBack():
		return t.throttle.wait(p.ctx)
	}
	n := min(room, t.tuning.Batch)
	if now >= windowStart {
		n = int(min(int64(n), p.quota))
		p.quota -= int64(n)
	}
	p.dues = p.dues[:0]
	for range n {
		p.dues = append(p.dues, now)
	}
	p.send(s, p.dues)
	p.lastWake = t.now()
	return true
}

// awaitRoom returns a live session once the window has room for at least want messages, or nil if
// the producer is to stop.
func (p *producer) awaitRoom(want int) (*session, int) {
	for p.ctx.Err() == nil && !p.halted.Load() {
		p.mu.Lock()
		s, room := p.session, p.window.room()
		p.mu.Unlock()
		switch {
		case s == nil:
			p.reconnect()
		case room >= want:
			return s, room
		default:
			select {
			case <-p.room:
			case <-p.ctx.Done():
			}
		}
	}
	return nil, 0
}

func (p *producer) send(s *session, dues []time.Duration) {
	t, n := p.t, len(dues)
	if len(p.batch) < n {
		p.batch = make([]backends.Message, min(2*n, t.tuning.Batch))
	}
	// Only this goroutine adds to the window, so the slots ahead of it are free without the lock.
	batch, first := p.batch[:n], p.window.next
	p.composer.nextBatch()
	for i, due := range dues {
		slot := s.slot(first + uint64(i))
		p.composer.compose(&batch[i], slot.body, first+uint64(i), due)
		slot.body, slot.due, slot.open = batch[i].Body, due, true
	}

	now := t.now()
	p.mu.Lock()
	if p.ctx.Err() != nil {
		p.mu.Unlock()
		return
	}
	for i := range dues {
		s.slot(first + uint64(i)).sentAt = now
	}
	p.window.next += uint64(n)
	t.ledger.Send(p.id, n)
	if p.session != s {
		// It broke a moment ago.
		p.abandon(s)
	}
	p.mu.Unlock()

	if err := s.client.Send(s.ctx, batch); err != nil {
		s.Settle(0, 0, brokenError{err})
	}
	t.meter.sent(t, p.id, first, dues, now)
}

// countUnsent accounts for messages that were due and never left.
func (p *producer) countUnsent() {
	t := p.t
	start, windowStart := t.start.get(), t.windowStart.get()
	end := min(t.windowEnd.get(), t.loadEnd.get(), t.now())
	warmUp := p.schedule.SkipTo(min(windowStart, end) - start)
	measured := min(p.schedule.SkipTo(end-start), p.quota)
	for _, due := range p.dues {
		if due < windowStart {
			warmUp++
		} else if due < end {
			measured++
		}
	}
	t.meter.unsent.Add(warmUp + measured)
	t.meter.unsentInWindow.Add(measured)
}
