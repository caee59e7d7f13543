package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mqbench/backends"
	"mqbench/internal/ledger"
	"mqbench/workloads"
)

// window is the range of a producer's sequence numbers from the oldest unsettled one to the next.
type window struct{ oldest, next, size uint64 }

func (w window) inFlight() int { return int(w.next - w.oldest) }
func (w window) room() int     { return int(w.size) - w.inFlight() }

// slot holds a message while it is in flight, and its buffer for the next one after.
type slot struct {
	body        []byte
	due, sentAt time.Duration
	open        bool
}

// session is one connection of a producer, and the sink for its outcomes. It has slots of its own,
// because the client of a broken session may read the bodies until it has closed.
type session struct {
	p      *producer
	client backends.Producer
	ctx    context.Context
	cancel context.CancelFunc
	// slots is a ring whose length is a power of two.
	slots []slot
}

func (s *session) slot(seq uint64) *slot { return &s.slots[seq&uint64(len(s.slots)-1)] }

// brokenError is an error of Send, which is never a rejection, whatever it wraps.
type brokenError struct{ error }

func (e brokenError) Unwrap() error { return e.error }

func (p *producer) connect() error {
	t, s := p.t, &session{p: p}
	opening, cancel := context.WithTimeout(p.ctx, t.tuning.Timeout)
	defer cancel()
	var err error
	if s.client, err = t.Broker.Producer(opening, p.queue.Queue, t.tuning, s); err != nil {
		return err
	}
	size := 1
	for size < t.tuning.Window {
		size *= 2
	}
	s.slots = make([]slot, size)
	s.ctx, s.cancel = context.WithCancel(p.ctx)
	t.clients.Go(func() {
		<-s.ctx.Done()
		_ = s.client.Close() // Its messages are accounted for, whatever this says.
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.session = s
	return nil
}

func (p *producer) reconnect() {
	p.t.mend(p.ctx, p.queue)
	if err := p.connect(); err == nil {
		p.t.meter.reconnects.Add(1)
	} else if p.ctx.Err() == nil {
		p.t.trouble(err)
	}
}

// Settle implements backends.Sink.
func (s *session) Settle(first uint64, n int, err error) {
	p := s.p
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.session != s || s.ctx.Err() != nil {
		return
	}
	outcome := ledger.Confirmed
	if err != nil {
		p.t.trouble(err)
		if _, broken := err.(brokenError); broken || !backends.IsRejected(err) { //nolint:errorlint // Only the outermost error counts.
			p.abandon(s)
			return
		}
		outcome = ledger.Rejected
	}
	if !s.allOpen(first, n) {
		p.t.fail(fmt.Errorf("the adapter settled %d messages from %d on, which were not all in flight", n, first))
		return
	}
	p.settle(s, first, n, outcome)
}

func (s *session) allOpen(first uint64, n int) bool {
	end := first + uint64(n)
	if n > 0 && (first < s.p.window.oldest || end > s.p.window.next) {
		return false
	}
	for seq := first; seq < end; seq++ {
		if !s.slot(seq).open {
			return false
		}
	}
	return true
}

// settle gives open messages their outcome. The caller holds the lock.
func (p *producer) settle(s *session, first uint64, n int, outcome ledger.Outcome) {
	if n == 0 {
		return
	}
	t, now := p.t, p.t.now()
	t.ledger.Settle(p.id, first, n, outcome, now)
	p.failingSince, p.lastSettle = min(p.failingSince, s.slot(first).due), now
	if outcome == ledger.Confirmed {
		t.meter.confirmed(t, p.id, s, first, n, now)
		t.faults.producerProgress(max(p.lastConfirm, p.failingSince), now)
		p.lastConfirm, p.failingSince = now, workloads.Forever
	}
	for seq := first; seq < first+uint64(n); seq++ {
		s.slot(seq).open = false
	}
	for p.window.oldest < p.window.next && !s.slot(p.window.oldest).open {
		p.window.oldest++
	}
	p.wake()
}

func (p *producer) wake() {
	select {
	case p.room <- struct{}{}:
	default:
	}
}

// abandon ends a session, and gives what is in flight the outcome unknown. The caller holds the lock.
func (p *producer) abandon(s *session) {
	for p.window.inFlight() > 0 {
		n := 1
		for n < p.window.inFlight() && s.slot(p.window.oldest+uint64(n)).open {
			n++
		}
		p.settle(s, p.window.oldest, n, ledger.Unknown)
	}
	p.session = nil
	s.cancel()
	p.wake()
}

var errSilent = errors.New("no outcome came within the client timeout")

// checkTimeout breaks a session on which the broker has fallen silent.
func (p *producer) checkTimeout(now time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.session
	if s != nil && p.window.inFlight() > 0 && now-max(p.lastSettle, s.slot(p.window.oldest).sentAt) > p.t.tuning.Timeout {
		p.t.trouble(errSilent)
		p.abandon(s)
	}
}

func (p *producer) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cancel()
	if p.session != nil {
		p.abandon(p.session)
	}
}
