// Package engine runs one trial: it paces the load, keeps clients connected, times and accounts for
// every message, and judges the outcome.
package engine

import (
	"context"
	"time"

	"mqbench/backends"
	"mqbench/workloads"
)

// Plan is one workload on one running broker.
type Plan struct {
	Broker       backends.Broker
	Target       backends.Target
	Capabilities backends.Capabilities
	// Workload is complete, and its rate is fixed or max.
	Workload workloads.Workload
	// Name starts the name of each queue.
	Name string
	Seed uint64
	// AnyLevel lets an external broker's own settings lower the level, as none was asked for.
	AnyLevel bool

	// The rest is optional, but a workload with faults needs an Injector.
	Shard *Shard
	// Existing names the user's own queue, for a workload with one plain queue on an Adopter.
	Existing string
	Injector Injector
	Usage    func(context.Context) (backends.Usage, error)
	Progress func(Progress)
}

// Progress is the state of a running trial. Rate and P99 cover the last moment only.
type Progress struct {
	Phase                string
	Rate                 float64
	P99                  time.Duration
	Backlog              int64
	Confirmed, Delivered int64
}

// Injector does faults to a broker.
type Injector interface {
	// Settle runs once the queues exist, so that a fault puts only messages at stake.
	Settle(ctx context.Context) error
	// Aim does the slow work before a fault, such as finding the leader.
	Aim(ctx context.Context, fault workloads.Fault, q backends.Queue) (Strike, error)
}

// Strike does a fault and returns when it is over. An error means that the fault did not take
// effect, unless it is an OutageError.
type Strike func(ctx context.Context, load Load) error

// Load is a running trial, as a fault sees it.
type Load interface {
	// Struck is called as soon as the fault has taken effect.
	Struck()
	// Lifted is called when mqbench stops keeping the fault up.
	Lifted()
	// Assisted records that mqbench did the failover.
	Assisted()
	StopConsumers()
	// CrashConsumers drops the consumers while they hold messages, which are then the ones at risk.
	CrashConsumers(ctx context.Context)
	StartConsumers()
	// AwaitService returns once every producer and subscription works again, or else an OutageError.
	AwaitService(ctx context.Context) error
	// Outage is the longest that a client has gone without progress since the fault.
	Outage() time.Duration
}

// OutageError is the finding that service did not resume after a fault.
type OutageError string

func (e OutageError) Error() string { return string(e) }
