package faults

import (
	"time"

	"mqbench/internal/pace"
)

// catchUpTime lets a restarted replica catch up before the next one stops.
const catchUpTime = 3 * time.Second

// restart stops each node gracefully and starts it again, one after another.
func restart(b *blow) error {
	for i, node := range b.nodes {
		one := *b
		one.nodes = []int{node}
		if i > 0 {
			if err := pace.Sleep(b.ctx, catchUpTime); err != nil {
				return err
			}
		}
		if err := one.end(b.Cluster.Stop); err != nil {
			return err
		}
		if err := one.comeBack(func() error { return nil }); err != nil {
			return err
		}
	}
	return nil
}
