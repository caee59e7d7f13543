package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"mqbench/internal/pace"
	"mqbench/workloads"
)

const (
	// holdTime is how long before a kill or power cut the consumers disconnect. Consumers that keep
	// up would have taken all that the fault could destroy.
	holdTime = 2 * time.Second
	// restartAllowance is added to the drain limit when waiting for service after a fault.
	restartAllowance = 30 * time.Second
	// normalLimit is how long the load may outlast its window and the last fault, to show the recovery.
	normalLimit = 10 * time.Second
)

// faultLog holds the faults that have struck.
type faultLog struct {
	episodes []*episode
	// current is the episode that gaps in service count towards.
	current atomic.Pointer[episode]
	// outage is set if service did not resume.
	outage OutageError
	// beforeRewind is the backlog at a rewind.
	beforeRewind int64
	rewindFailed bool
}

// episode is one fault and its aftermath. It is the Load that the fault sees.
type episode struct {
	t                  *trial
	fault              workloads.Fault
	hold, at, liftedAt time.Duration
	atRisk             int64
	assisted           bool
	recovered          bool

	producerGap, consumerGap instant
}

// recovered reports whether there were faults and service resumed after them.
func (f *faultLog) recovered() bool { return len(f.episodes) > 0 && f.outage == "" }

// producerProgress and consumerProgress record that a client which had work from since on has only
// now got it done.
func (f *faultLog) producerProgress(since, now time.Duration) {
	if e := f.current.Load(); e != nil {
		e.producerGap.raise(now - max(since, e.at))
	}
}

func (f *faultLog) consumerProgress(since, now time.Duration) {
	if e := f.current.Load(); e != nil {
		e.consumerGap.raise(now - max(since, e.at))
	}
}

func destroysData(kind workloads.FaultKind) bool {
	return kind == workloads.Kill || kind == workloads.PowerCut
}

func (t *trial) injectFaults() error {
	timeline := t.Workload.Timeline(t.Seed)
	for _, fault := range timeline {
		err := t.inject(fault)
		if errors.As(err, &t.faults.outage) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("fault %s: %w", fault.Kind, err)
		}
	}
	if len(timeline) == 0 {
		return nil
	}
	return t.awaitNormal()
}

func (t *trial) inject(fault workloads.Fault) error {
	e, at := &episode{t: t, fault: fault}, t.windowStart.get()+fault.At
	var hold time.Duration
	if destroysData(fault.Kind) {
		hold = holdTime
	}
	if err := t.sleepUntil(at - hold); err != nil {
		return err
	}
	if len(t.faults.episodes) > 0 {
		// A slow recovery from the last fault delays this one, and never shortens its hold.
		at = max(at, t.now()+hold)
	}
	t.faults.current.Store(nil)
	t.throttle.lift(true)
	defer t.throttle.lift(false)
	began := t.now()
	if hold > 0 {
		t.consumers.stop()
		t.meter.heldUntil.set(workloads.Forever)
	}
	strike, err := t.Injector.Aim(t.ctx, fault, t.queues[0].Queue)
	if err != nil {
		return err
	}
	if err := t.sleepUntil(at); err != nil {
		return err
	}

	t.enter(string(fault.Kind))
	defer t.enter("measuring")
	e.at = t.now()
	if hold > 0 {
		e.hold = e.at - began
		t.meter.heldUntil.set(e.at)
	}
	t.faults.current.Store(e)
	if err = strike(t.ctx, e); err == nil {
		err = e.AwaitService(t.ctx)
	}
	e.recovered = err == nil
	if !e.recovered {
		e.closeOpenGaps()
	}
	return err
}

func (e *episode) Struck() {
	if slices.Contains(e.t.faults.episodes, e) {
		return // A rolling fault strikes once for each node.
	}
	if e.fault.Kind != workloads.ConsumerCrash {
		// What earlier faults have lost is at risk no more.
		var since time.Duration
		for _, earlier := range e.t.faults.episodes {
			since = max(earlier.at, earlier.liftedAt)
		}
		e.atRisk = e.t.ledger.BacklogSince(since)
	}
	e.t.faults.episodes = append(e.t.faults.episodes, e)
	if e.hold > 0 {
		e.t.consumers.resume()
	}
}

func (e *episode) Lifted() { e.liftedAt = e.t.now() }

func (e *episode) Assisted() { e.assisted = true }

func (e *episode) Outage() time.Duration { return max(e.producerGap.get(), e.consumerGap.get()) }

func (e *episode) StopConsumers() { e.t.consumers.stop() }

func (e *episode) StartConsumers() { e.t.consumers.resume() }

func (e *episode) CrashConsumers(ctx context.Context) { e.atRisk = e.t.consumers.crash(ctx) }

func (e *episode) AwaitService(ctx context.Context) error {
	t, since := e.t, e.t.now()
	limit, waiting := t.Workload.Drain+restartAllowance, ""
	if err := pace.Until(ctx, func() bool {
		waiting = t.waitingSince(since)
		return waiting == "" || t.now()-since > limit
	}); err != nil || waiting == "" {
		return err
	}
	return OutageError(fmt.Sprintf("%s did not resume within %s of the %s%s", waiting, limit, e.fault.Kind, t.because()))
}

// waitingSince names a client that has work and has got none done since then.
func (t *trial) waitingSince(since time.Duration) string {
	for _, p := range t.steady() {
		if p.struggling() && p.confirmedAt() < since {
			return fmt.Sprintf("producer %d of %s", p.id, p.queue.Name)
		}
	}
	if t.Workload.Consumers == 0 || t.ledger.Backlog() == 0 {
		return ""
	}
	for _, q := range t.queues {
		for subscription := range q.Subscriptions {
			if _, reachable := t.routeTo(subscription); reachable && q.lastDelivery[subscription].get() < since {
				return fmt.Sprintf("the consumer of %s (subscription %d)", q.Name, subscription)
			}
		}
	}
	return ""
}

func (p *producer) confirmedAt() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.lastConfirm
}

// closeOpenGaps counts the outage so far of clients that are still waiting.
func (e *episode) closeOpenGaps() {
	t, now := e.t, e.t.now()
	for _, p := range t.steady() {
		if p.struggling() {
			t.faults.producerProgress(p.confirmedAt(), now)
		}
	}
	for _, q := range t.queues {
		for i := range q.lastDelivery {
			t.faults.consumerProgress(q.lastDelivery[i].get(), now)
		}
	}
}
