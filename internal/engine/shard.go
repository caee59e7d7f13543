package engine

import (
	"fmt"
	"io"
	"time"

	"mqbench/internal/ledger"
	"mqbench/internal/pace"
	"mqbench/results"
	"mqbench/workloads"
)

const (
	// skewLimit is how far apart the shards' clocks may be.
	skewLimit = time.Second
	// outcomeLimit is how long a shard waits for outcomes once it has stopped sending, and leaveLimit
	// how long its consumers have to close.
	outcomeLimit, leaveLimit = time.Second, 3 * time.Second
	// turnaround is the time to remove one trial's queues and to set up the next.
	turnaround = 15 * time.Second
)

// Shard makes a trial one share of a load that several processes drive on the same queues. They
// never talk: all follow one timetable from Start. All consume until none can still be sending. Then
// shard 0, alone, drains what is left and removes the queues.
type Shard struct {
	Index, Count int
	Start        time.Time
	// Trial is the same in every shard.
	Trial ledger.TrialID
	// The ledger is saved to Ledger under Label, for Join.
	Ledger io.Writer
	Label  string
}

// timetable holds the times of a sharded trial, counted from its start.
type timetable struct {
	// ready is when a shard must have connected.
	ready, window time.Duration
	// Producers stop at silent, consumers leave at leave, and shard 0 drains from sweep until end.
	silent, leave, sweep, end time.Duration
}

func timetableOf(w workloads.Workload) (tt timetable) {
	tt.ready, tt.window = w.Warmup/2, w.Warmup
	tt.silent = tt.window + w.Duration + min(w.Drain, catchUpLimit) + outcomeLimit
	tt.leave = tt.silent + skewLimit
	tt.sweep = tt.leave + leaveLimit + skewLimit
	tt.end = tt.sweep + w.Client.Lease + max(w.Drain, 10*stallLimit(w))
	return tt
}

// Slot is the time from the start of a sharded trial to the start of the next.
func Slot(w workloads.Workload) time.Duration { return timetableOf(w).end + turnaround }

// sharing is the state of a sharded trial.
type sharing struct {
	timetable
	// late says how the shard missed the timetable.
	late string
	// ahead is the most by which another shard's message came before it was due.
	ahead instant
}

// shardOf deals out a queue's producers or consumers.
func (t *trial) shardOf(queue, rank int) int { return (queue + rank) % t.Shard.Count }

// runs reports whether this process runs that producer or consumer of a queue.
func (t *trial) runs(queue, rank int) bool {
	return t.Shard == nil || t.shardOf(queue, rank) == t.Shard.Index
}

// punctual reports whether a time of the timetable is still to come, and otherwise records the miss.
func (t *trial) punctual(at time.Duration, what string) bool {
	over := t.now() - t.origin - at
	if over > 0 && t.sharing.late == "" {
		t.sharing.late = fmt.Sprintf("it %s %s too late", what, results.FormatSeconds(over.Seconds()))
	}
	return over <= 0
}

// localise puts a message's due time on this trial's clock. Another shard's message is never timed.
func (t *trial) localise(a *ledger.Arrival, now time.Duration) {
	a.Due += t.origin
	if a.Remote = t.layout.Shards[a.Producer] != t.Shard.Index; a.Remote {
		t.sharing.ahead.raise(a.Due - now)
	}
}

// handOver ends a shard's part by the timetable, and has shard 0 drain.
func (t *trial) handOver() error {
	t.stopProducers()
	t.punctual(t.sharing.leave, "stopped sending")
	if t.Shard.Index > 0 {
		err := t.sleepUntil(t.origin + t.sharing.leave)
		t.consumers.stop()
		t.punctual(t.sharing.sweep-skewLimit, "stopped consuming")
		return err
	}
	if err := t.sleepUntil(t.origin + t.sharing.sweep); err != nil {
		return err
	}
	t.drainEnd = t.origin + t.sharing.end
	return t.drain()
}

// removesQueues reports whether that falls to this process, and waits until no other uses them.
func (t *trial) removesQueues() bool {
	if t.Shard != nil && t.Shard.Index == 0 && (t.reached.Load() || t.sharing.late != "") {
		_ = pace.Sleep(t.outer, t.origin+t.sharing.sweep-t.now()) // Ctrl-C removes them at once.
	}
	return t.Shard == nil || t.Shard.Index == 0
}

// share saves the ledger, and adds to a shard's result what Join needs.
func (t *trial) share(r *results.Trial) {
	r.Share = &results.Share{
		Queues: t.Name, Late: t.sharing.late, Drained: t.drained, ClockBehindSeconds: seconds(t.sharing.ahead.get()),
		Owed: t.owed(), Arrived: t.meter.measuredArrived.Load(), Received: make([]int64, t.Shard.Count),
		Carried: t.meter.carriedDelivered.Load(),
	}
	for _, producer := range t.ledger.Standings() {
		r.Share.Received[producer.Shard] += producer.Delivered
	}
	if err := t.ledger.Save(t.Shard.Ledger, t.Shard.Label); err != nil {
		r.Status, r.Reason = results.Failed, "saving the ledger: "+err.Error()
	}
	if r.Verdict != results.Broken {
		r.Verdict, r.Finding = results.Inconclusive, "this is one shard, and only `mqbench merge` can judge loss"
	}
}
