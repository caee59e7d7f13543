package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mqbench/backends"
	"mqbench/internal/pace"
	"mqbench/workloads"
)

const stoppedServing = "the broker stopped serving during the trial"

// drain waits for what is still to come. A message is lost only if it is missing after consumers
// have reconnected, leases have run out, logs have been rewound, and fresh markers have passed
// everywhere.
func (t *trial) drain() error {
	t.stopProducers()
	t.consumers.start()
	quiet, limit := stallLimit(t.Workload), max(t.Workload.Drain, 2*stallLimit(t.Workload))
	since := t.now()
	settled := func(err error) bool { return err != nil || t.nothingMissing() }

	passed, err := t.passMarkers(since, false, quiet, min(3*quiet, limit))
	if !settled(err) {
		t.consumers.stop()
		if !passed {
			// The markers may be stuck behind what only a rewind frees.
			t.rewind()
		}
		t.consumers.start()
		// What the consumers held when they stopped is leased like that of one that broke.
		t.meter.consumerBroke.raise(t.now())
		if passed {
			// The broker works, so waiting out the lease is no lack of progress.
			since = t.leasesEnd()
		}
		_ = pace.Until(t.ctx, func() bool {
			return settled(nil) || t.now() > min(t.leasesEnd(), t.drainEnd) || t.now()-t.markers.lastProgress(since) > limit
		})
		passed, err = t.passMarkers(since, true, quiet, limit)
	}
	// This comes last, so that it gets no credit for what a lease would have brought back.
	if !settled(err) && passed && t.mayRewind() {
		t.consumers.stop()
		t.rewind()
		t.consumers.start()
		passed, err = t.passMarkers(t.now(), true, quiet, limit)
	}
	if err == nil && !passed && t.nothingMissing() && t.faults.outage == "" {
		// Nothing is missing, but figures from a broker that has died are worthless.
		if passed, err = t.passMarkers(since, false, quiet, limit); err == nil && !passed {
			t.drained = true
			return errors.New(stoppedServing + t.because())
		}
	}
	t.drained = err == nil && (t.nothingMissing() || passed && !t.faults.rewindFailed)
	return err
}

// nothingMissing is more than a shard can know.
func (t *trial) nothingMissing() bool { return t.Shard == nil && t.ledger.Backlog() == 0 }

// leasesEnd is when all that was held by a consumer that is gone has come back.
func (t *trial) leasesEnd() time.Duration {
	if t.Capabilities.Leased {
		return t.meter.consumerBroke.get() + t.queues[0].Lease
	}
	return t.meter.consumerBroke.get()
}

// passMarkers sends fresh markers. It reports true once they have passed and either nothing is
// missing or nothing has arrived for the quiet time, and false once nothing has arrived for the
// limit. Both count from since at the earliest.
func (t *trial) passMarkers(since time.Duration, outlastLeases bool, quiet, limit time.Duration) (passed bool, err error) {
	defer t.markers.send()()
	err = pace.Until(t.ctx, func() bool {
		now, notBefore := t.now(), since
		if outlastLeases {
			notBefore = max(since, t.leasesEnd())
		}
		passed = t.markers.passed() && (t.nothingMissing() || now-t.markers.lastProgress(notBefore) > quiet)
		return passed || now-t.markers.lastProgress(since) > limit || now > t.drainEnd
	})
	return passed && err == nil, err
}

// mayRewind reports whether a log may have shrunk. It then reuses its offsets, and a consumer's
// position can be past new messages.
func (t *trial) mayRewind() bool {
	_, isLog := t.Broker.(backends.Rewinder)
	return isLog && !t.consumers.rewound && slices.ContainsFunc(t.faults.episodes, func(e *episode) bool {
		return destroysData(e.fault.Kind) || e.fault.Kind == workloads.DiskFull
	})
}

func (t *trial) rewind() {
	if !t.mayRewind() {
		return
	}
	missing := t.ledger.Backlog()
	err := t.eachQueue(t.ctx, func(ctx context.Context, q *queue) error {
		return t.Broker.(backends.Rewinder).Rewind(ctx, q.Queue)
	})
	t.consumers.rewound, t.faults.rewindFailed = err == nil, err != nil && !errors.Is(err, errors.ErrUnsupported)
	if err == nil {
		t.faults.beforeRewind = missing
	} else if t.faults.rewindFailed {
		t.trouble(fmt.Errorf("rewinding: %w", err))
	}
}
