package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mqbench/backends"
	"mqbench/internal/pace"
	"mqbench/workloads"
)

// drain waits for what is still to come. A message is lost only if it is missing after fresh
// markers have passed everywhere, consumers have reconnected, leases have run out, and markers have
// passed again.
func (t *trial) drain() error {
	t.stopProducers()
	t.consumers.start()
	quiet, limit := t.stallLimit(), max(t.Workload.Drain, 2*t.stallLimit())
	since := t.now()

	// Markers that do not pass soon may be stuck behind what only a reconnect or rewind frees.
	passed, err := t.passMarkers(since, since, quiet, min(3*quiet, limit))
	if err != nil || t.ledger.Backlog() == 0 {
		t.drained = err == nil
		return err
	}
	t.reclaim()
	held := t.now()
	if t.Capabilities.Leased {
		held += t.queues[0].Lease
	}
	if passed {
		// The broker works, so waiting out the lease is no lack of progress.
		since = held
	}
	if err := pace.Until(t.ctx, func() bool {
		return t.ledger.Backlog() == 0 || t.now() > held || t.now()-t.markers.lastProgress(since) > limit
	}); err != nil {
		return err
	}
	passed, err = t.passMarkers(since, held, quiet, limit)
	t.drained = passed || t.ledger.Backlog() == 0
	return err
}

// passMarkers sends fresh markers. It reports true once they have passed and either nothing is
// missing or nothing has arrived for the quiet time after notBefore, and false once nothing has
// arrived for the limit after since.
func (t *trial) passMarkers(since, notBefore, quiet, limit time.Duration) (passed bool, err error) {
	defer t.markers.send()()
	err = pace.Until(t.ctx, func() bool {
		now := t.now()
		passed = t.markers.passed() && (t.ledger.Backlog() == 0 || now-t.markers.lastProgress(notBefore) > quiet)
		return passed || now-t.markers.lastProgress(since) > limit
	})
	return passed && err == nil, err
}

// reclaim makes the broker offer again whatever consumers hold or have skipped.
func (t *trial) reclaim() {
	t.consumers.stop()
	// A log that shrank reuses its offsets, so a consumer's position may be past new messages.
	if rewinder, ok := t.Broker.(backends.Rewinder); ok && t.faults.mayHaveShrunkLog() {
		missing := t.ledger.Backlog()
		err := t.eachQueue(t.ctx, func(ctx context.Context, q *queue) error { return rewinder.Rewind(ctx, q.Queue) })
		if t.consumers.rewound = err == nil; err == nil {
			t.faults.beforeRewind = missing
		} else if !errors.Is(err, errors.ErrUnsupported) {
			t.trouble(fmt.Errorf("rewinding: %w", err))
			t.faults.rewindFailed = true
		}
	}
	t.consumers.start()
}

func (f *faultLog) mayHaveShrunkLog() bool {
	for _, e := range f.episodes {
		if e.fault.Kind == workloads.PowerCut || e.fault.Kind == workloads.DiskFull || e.fault.Kind == workloads.Kill {
			return true
		}
	}
	return false
}
