package engine

import (
	"time"

	"mqbench/internal/pace"
	"mqbench/results"
	"mqbench/workloads"
)

// fillAndDrain builds a backlog with the consumers away, then lets them work it off while the
// producers go on.
func (t *trial) fillAndDrain() error {
	w, fillers := t.Workload, t.fillers()
	if err := t.awaitMeasured(); err != nil {
		return err
	}
	t.enter("filling the backlog")
	t.consumers.stop()
	t.meter.heldUntil.set(workloads.Forever)
	t.throttle.lift(true)
	began := t.now()
	for i, p := range fillers {
		p.quota = share(int64(w.Backlog)/int64(w.MeanSize()), i, len(fillers))
		if err := p.connect(); err != nil {
			return err
		}
		p.launch()
	}
	if err := t.awaitQuota(fillers); err != nil {
		return err
	}
	for _, p := range fillers {
		p.halted.Store(true)
	}
	unconfirmed := func(p *producer) bool { return p.halted.Load() && p.busy() }
	if err := t.awaitAtMost(t.tuning.Timeout, unconfirmed); err != nil {
		return err
	}

	t.enter("draining the backlog")
	filled, full, delivered := t.now(), t.ledger.Backlog(), t.meter.deliveredSoFar.Load()
	t.meter.heldUntil.set(filled)
	t.meter.backlogDraining.Store(true)
	t.consumers.start()
	// It is drained when what is left is what a steady load has on its way, or 1% of the whole.
	rest := min(max(full/100, int64(w.MeanRate()*w.Copies()*backlogSeconds)), full/2)
	least, shrankAt := full, filled
	err := pace.Until(t.ctx, func() bool {
		if backlog := t.ledger.Backlog(); backlog < least {
			least, shrankAt = backlog, t.now()
		}
		return least <= rest || t.now()-shrankAt > w.Drain
	})
	t.meter.backlogDraining.Store(false)
	t.throttle.lift(false)

	seconds, messages := max(t.now()-filled, time.Millisecond).Seconds(), int64(float64(full)/w.Copies())
	t.backlog = &results.Backlog{
		Messages: messages, Bytes: messages * int64(w.MeanSize()),
		FillSeconds: (filled - began).Seconds(), DrainSeconds: seconds, Drained: least <= rest,
		DrainRate:            float64(t.meter.deliveredSoFar.Load()-delivered) / seconds,
		ConfirmWhileDraining: results.NewLatency(t.meter.draining.take(), 0),
	}
	return err
}

// awaitMeasured lets the window's last messages arrive, since the slowest are the ones that a hold
// would keep out of the latency.
func (t *trial) awaitMeasured() error {
	arrived, since := int64(0), t.now()
	return pace.Until(t.ctx, func() bool {
		if now := t.meter.measuredArrived.Load(); now > arrived {
			arrived, since = now, t.now()
		}
		allSent := t.meter.lastDue.get() >= t.windowEnd.get()
		return allSent && arrived >= t.meter.owedInWindow.Load() || t.now()-since > stallLimit(t.Workload)
	})
}
