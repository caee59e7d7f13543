package faults

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"mqbench/backends"
	"mqbench/internal/engine"
	"mqbench/internal/pace"
	"mqbench/internal/scratch"
	"mqbench/workloads"
)

const (
	// settleTime lets a broker store a new queue. RabbitMQ loses one that is killed sooner.
	settleTime = 2 * time.Second
	// stepLimit bounds one step of a fault, such as a graceful stop.
	stepLimit = 90 * time.Second
)

// Stage is a running broker with the means to harm it. It is the engine's Injector for one trial.
type Stage struct {
	Broker  backends.Broker
	Cluster backends.Cluster
	Nodes   int
	// Disks has one for each node, and Proxy is set, where the faults need them.
	Disks []*scratch.Disk
	Proxy *Proxy
	// Ready returns once a new queue works on all nodes.
	Ready func(context.Context) error

	// gone lists the nodes that are down for good.
	gone []int
}

// Settle implements engine.Injector.
func (s *Stage) Settle(ctx context.Context) error {
	if err := pace.Sleep(ctx, settleTime); err != nil {
		return err
	}
	for _, disk := range s.Disks {
		if err := disk.Sync(); err != nil {
			return err
		}
	}
	return nil
}

// Aim implements engine.Injector.
func (s *Stage) Aim(ctx context.Context, fault workloads.Fault, q backends.Queue) (engine.Strike, error) {
	nodes, err := s.choose(ctx, fault.Node, q)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, load engine.Load) error {
		return kinds[fault.Kind].strike(&blow{Stage: s, Fault: fault, ctx: ctx, load: load, nodes: nodes})
	}, nil
}

func (s *Stage) choose(ctx context.Context, which workloads.Node, q backends.Queue) ([]int, error) {
	var live []int
	for node := range s.Nodes {
		if !slices.Contains(s.gone, node) {
			live = append(live, node)
		}
	}
	if which != workloads.Leader && which != workloads.Follower {
		return live, nil
	}
	ctx, cancel := context.WithTimeout(ctx, stepLimit)
	defer cancel()
	leader, err := s.Broker.(backends.LeaderFinder).Leader(ctx, q)
	if err != nil {
		return nil, fmt.Errorf("finding the leader: %w", err)
	}
	if which == workloads.Leader {
		return []int{leader}, nil
	}
	followers := slices.DeleteFunc(live, func(node int) bool { return node == leader })
	if len(followers) == 0 {
		return nil, errors.New("no follower is left")
	}
	return followers[:1], nil
}

// blow is one fault under way.
type blow struct {
	*Stage
	workloads.Fault
	ctx   context.Context
	load  engine.Load
	nodes []int
}

// each does a step to all the struck nodes at once.
func (b *blow) each(step func(context.Context, int) error) error {
	ctx, cancel := context.WithTimeout(b.ctx, stepLimit)
	defer cancel()
	var group errgroup.Group
	for _, node := range b.nodes {
		group.Go(func() error { return step(ctx, node) })
	}
	return group.Wait()
}

// keepUp lets the fault last, then lifts it.
func (b *blow) keepUp(lift func() error) error {
	b.load.Struck()
	if err := pace.Sleep(b.ctx, b.For); err != nil {
		return err
	}
	defer b.load.Lifted()
	return lift()
}

// end stops a node that was running, and checks that it is down.
func (b *blow) end(how func(context.Context, int) error) error {
	return b.each(func(ctx context.Context, node int) error {
		if !b.Cluster.Running(ctx, node) {
			return fmt.Errorf("node %d was already down", node)
		}
		if err := how(ctx, node); err != nil {
			return err
		}
		if b.Cluster.Running(ctx, node) {
			return fmt.Errorf("node %d is still running", node)
		}
		return nil
	})
}

// awaitService waits for the clients, unless a struck node exits first.
func (b *blow) awaitService(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		for pace.Sleep(ctx, 250*time.Millisecond) == nil {
			if node := b.down(ctx); node >= 0 {
				cancel(engine.OutageError(fmt.Sprintf("node %d exited after the %s; its log says why", node, b.Kind)))
			}
		}
	}()
	return b.load.AwaitService(ctx)
}

// down returns a struck node that is not running, or -1.
func (b *blow) down(ctx context.Context) int {
	for _, node := range b.nodes {
		if !b.Cluster.Running(ctx, node) {
			return node
		}
	}
	return -1
}

// felt waits for service, and checks that the fault held some client up for at least so long.
func (b *blow) felt(least time.Duration) error {
	if err := b.load.AwaitService(b.ctx); err != nil {
		return err
	}
	if b.load.Outage() < least {
		return fmt.Errorf("it had no effect: no client was held up for more than %s", b.load.Outage())
	}
	return nil
}
