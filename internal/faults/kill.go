package faults

import (
	"context"
	"fmt"

	"mqbench/backends"
	"mqbench/internal/engine"
	"mqbench/workloads"
)

// kill sends SIGKILL to every process of the nodes. What they had written is still in the page cache.
func kill(b *blow) error {
	if err := b.end(b.Cluster.Kill); err != nil {
		return err
	}
	return b.revive(func() error { return nil })
}

// revive brings dead nodes back on their data, or carries on without them.
func (b *blow) revive(prepare func() error) error {
	promoter, manual := b.Broker.(backends.Promoter)
	// A second failover would leave the new leader without a standby, so that one is restarted.
	promote := manual && b.Node == workloads.Leader && len(b.gone) == 0
	if b.Permanent || promote {
		b.gone = append(b.gone, b.nodes...)
		b.load.Struck()
		if !promote {
			return nil
		}
		b.load.Assisted()
		return b.each(promoter.Promote)
	}
	return b.comeBack(prepare)
}

// comeBack starts the nodes after the restart delay, and waits until they serve.
func (b *blow) comeBack(prepare func() error) error {
	err := b.keepUp(func() error {
		if err := prepare(); err != nil {
			return err
		}
		return b.each(b.Cluster.Start)
	})
	if err != nil {
		return err
	}
	if err := b.awaitService(b.ctx); err != nil {
		return err
	}
	return b.awaitRejoin()
}

// awaitRejoin waits for a restarted node of a cluster, since clients can do without it.
func (b *blow) awaitRejoin() error {
	if b.Nodes == 1 || len(b.gone) > 0 {
		return nil
	}
	if err := b.Ready(b.ctx); err != nil && b.ctx.Err() == nil {
		return engine.OutageError(fmt.Sprintf("node %d did not rejoin after the %s: %v", b.nodes[0], b.Kind, err))
	}
	return context.Cause(b.ctx)
}
