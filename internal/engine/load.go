package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"mqbench/internal/pace"
	"mqbench/workloads"
)

// catchUpLimit is how long after the load's end producers may still send what was due before it.
const catchUpLimit = 5 * time.Second

func (t *trial) connectProducers() error {
	payloads, err := t.Workload.Payloads(t.Seed)
	if err != nil {
		return err
	}
	mix, queues := t.Workload.Mix(), t.Workload.Queues
	for id := range queues*t.Workload.Producers + t.fillerCount() {
		if t.runs(id%queues, id/queues) {
			t.producers = append(t.producers, newProducer(t, id, newComposer(t, id, payloads, mix)))
		}
	}
	return inParallel(t.ctx, t.steady(), func(_ context.Context, p *producer) error {
		if err := p.connect(); err != nil {
			return fmt.Errorf("producer %d of %s: %w", p.id, p.queue.Name, err)
		}
		return nil
	})
}

// steady returns the workload's own producers, and fillers those that fill a backlog.
func (t *trial) steady() []*producer  { return t.producers[:len(t.producers)-t.fillerCount()] }
func (t *trial) fillers() []*producer { return t.producers[len(t.steady()):] }

func (t *trial) fillerCount() int {
	if t.Workload.Backlog > 0 {
		return t.Workload.Queues
	}
	return 0
}

// openLoad starts the clock and the producers.
func (t *trial) openLoad() {
	w, producers := t.Workload, t.steady()
	// The lead lets every producer be waiting when its first message is due.
	start := t.now() + 2*time.Millisecond + time.Duration(len(producers))*50*time.Microsecond
	if t.enter("warm-up"); t.Shard != nil {
		t.enter("waiting for the start, and warming up")
		t.punctual(t.sharing.ready, "had connected")
		start = t.origin
		t.openWindow(start + t.sharing.window)
	} else if !w.Rate.Max || w.Warmup == 0 {
		t.openWindow(start + w.Warmup)
	}
	t.start.set(start)
	for i, p := range producers {
		if !w.Rate.Max {
			p.schedule = w.Schedule(p.id, w.Queues*w.Producers, t.Seed)
			// A broker that deals messages out by turns would else send each shard's always to the same one.
			p.schedule.Rotating = t.Shard != nil
		}
		if w.Count > 0 {
			p.quota = share(w.Count, i, len(producers))
		}
		p.launch()
	}
}

// share splits a total evenly.
func share(total int64, i, of int) int64 { return (total + int64(of-1-i)) / int64(of) }

func (t *trial) openWindow(at time.Duration) {
	w := t.Workload
	if w.Count == 0 {
		t.windowEnd.set(at + w.Duration)
		if len(w.Faults) == 0 && w.Backlog == 0 {
			t.loadEnd.set(at + w.Duration)
		}
	}
	t.windowStart.set(at)
}

// load sees the producers through warm-up, the measured window and whatever follows it.
func (t *trial) load() error {
	defer t.faults.current.Store(nil)
	if t.windowStart.get() == workloads.Forever {
		if err := t.settleWarmUp(); err != nil {
			return err
		}
	}
	defer time.AfterFunc(t.windowStart.get()-t.now(), func() { t.enter("measuring") }).Stop()
	if err := t.injectFaults(); err != nil {
		return err
	}
	if err := t.awaitWindowEnd(); err != nil {
		return err
	}
	if t.Workload.Backlog > 0 {
		if err := t.fillAndDrain(); err != nil {
			return err
		}
	}
	if t.loadEnd.get() == workloads.Forever {
		t.loadEnd.set(t.now())
	}
	return t.finishProducers()
}

// settleWarmUp opens a max-rate window on an empty queue. Otherwise the broker would spend the
// start of the window on warm-up messages, which count for nothing.
func (t *trial) settleWarmUp() error {
	if err := t.sleepUntil(t.start.get() + t.Workload.Warmup); err != nil {
		return err
	}
	since := t.now()
	err := pace.Until(t.ctx, func() bool {
		empty := !slices.ContainsFunc(t.producers, (*producer).busy) && (t.ledger.Backlog() == 0 || t.Workload.Consumers == 0)
		return empty || t.meter.idleFor(since, t.now()) > max(stallLimit(t.Workload), t.tuning.Timeout)
	})
	t.openWindow(t.now())
	return err
}

// stallLimit is the time without progress after which a backlog is taken to be stuck or lost.
func stallLimit(w workloads.Workload) time.Duration {
	longest := w.Handler.Mean
	for _, class := range w.Classes {
		longest = max(longest, class.Handler.Mean)
	}
	return time.Second + 5*longest
}

func (t *trial) awaitWindowEnd() error {
	if t.Workload.Count == 0 {
		return t.sleepUntil(t.windowEnd.get())
	}
	return t.awaitQuota(t.steady())
}

// awaitQuota waits until the producers have sent their quotas, or have long been getting nowhere.
func (t *trial) awaitQuota(producers []*producer) error {
	since := t.now()
	return pace.Until(t.ctx, func() bool {
		active := slices.ContainsFunc(producers, (*producer).active)
		if !slices.ContainsFunc(producers, (*producer).struggling) {
			since = t.now()
		}
		return !active || t.now()-max(since, t.meter.lastConfirm.get()) > t.Workload.Drain
	})
}

// finishProducers lets the producers send what is overdue and hear the last outcomes.
func (t *trial) finishProducers() error {
	catchUp := min(t.Workload.Drain, catchUpLimit)
	if t.faults.recovered() {
		catchUp = t.Workload.Drain
	}
	if err := t.awaitAtMost(catchUp, (*producer).active); err != nil {
		return err
	}
	for _, p := range t.producers {
		p.halted.Store(true)
	}
	limit := min(t.Workload.Drain, t.tuning.Timeout)
	if t.Shard != nil {
		limit = t.origin + t.sharing.silent - t.now()
	}
	return t.awaitAtMost(limit, (*producer).busy)
}

func (t *trial) awaitAtMost(limit time.Duration, while func(*producer) bool) error {
	deadline := t.now() + limit
	return pace.Until(t.ctx, func() bool { return !slices.ContainsFunc(t.producers, while) || t.now() > deadline })
}

// stopProducers gives every unsettled message the outcome unknown, and counts what was never sent.
func (t *trial) stopProducers() {
	for _, p := range t.producers {
		p.stop()
	}
	deadline := time.Now().Add(time.Second)
	for _, p := range t.producers {
		for p.active() && time.Now().Before(deadline) {
			time.Sleep(time.Millisecond)
		}
	}
}
