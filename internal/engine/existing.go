package engine

import (
	"context"
	"fmt"
	"slices"

	"mqbench/backends"
	"mqbench/internal/ledger"
	"mqbench/internal/pace"
	"mqbench/results"
)

// adopt checks that the user's own queue is safe to use.
func (t *trial) adopt() error {
	ctx, cancel := context.WithTimeout(t.ctx, t.patience())
	defer cancel()
	q := t.queues[0]
	q.Existing = t.Existing
	adopted, err := t.Broker.(backends.Adopter).Adopt(ctx, q.Queue)
	if err != nil {
		return fmt.Errorf("--use-existing: %w", err)
	}
	q.Queue = adopted
	return nil
}

// trespasses reports whether the user's queue has delivered a message that is not this trial's. All
// consumers then drop their connections without answering.
func (c *consumer) trespasses(got []backends.Delivery) bool {
	t := c.t
	var id ledger.Identity
	if !slices.ContainsFunc(got, func(d backends.Delivery) bool { return t.id.Read(d.Body, &id) == ledger.Foreign }) {
		return false
	}
	t.meter.foreign.Add(1)
	c.crew.crashing.Store(true)
	t.fail(fmt.Errorf("%q delivered a message that is not mqbench's, so someone else uses it; "+
		"mqbench disconnected and left the message unacknowledged", t.Existing))
	return true
}

// vacate takes the last markers out of the user's queue, and completes the acknowledgements.
func (t *trial) vacate() error {
	since := t.now()
	defer t.consumers.stop()
	return pace.Until(t.ctx, func() bool { return t.markers.astray() <= 0 || t.now()-since > 2*stallLimit(t.Workload) })
}

// leftBehind says what of the trial may still be in the user's queue.
func (t *trial) leftBehind() error {
	counts, _ := t.ledger.Balance(0)
	left := counts.Missing + counts.Unknown - counts.UnknownArrived + max(0, t.markers.astray())
	if left == 0 {
		return nil
	}
	return fmt.Errorf("about %s of mqbench's messages were not consumed, and may remain in %q", results.FormatCount(left), t.Existing)
}
