package faults

import (
	"context"
	"errors"
	"time"

	"mqbench/internal/pace"
)

// selfHealTime is how long a broker has to resume by itself once space is back.
const selfHealTime = 15 * time.Second

// diskFull takes all free space, and what the broker frees meanwhile, then gives it back. A broker
// that has exited or stays stuck is restarted once, as an operator would.
func diskFull(b *blow) error {
	fill := func(_ context.Context, node int) error { return b.Disks[node].Fill() }
	if err := b.each(fill); err != nil {
		return err
	}
	b.load.Struck()
	for end := time.Now().Add(b.For); time.Now().Before(end); {
		if err := errors.Join(pace.Sleep(b.ctx, 100*time.Millisecond), b.each(fill)); err != nil {
			return err
		}
	}
	if err := b.each(func(_ context.Context, node int) error { return b.Disks[node].Free() }); err != nil {
		return err
	}
	b.load.Lifted()

	healing, cancel := context.WithTimeout(b.ctx, selfHealTime)
	defer cancel()
	if b.awaitService(healing) == nil && b.down(b.ctx) < 0 || b.ctx.Err() != nil {
		return context.Cause(b.ctx)
	}
	b.load.Assisted()
	if err := errors.Join(b.each(b.Cluster.Kill), b.each(b.Cluster.Start)); err != nil {
		return err
	}
	return b.awaitService(b.ctx)
}
