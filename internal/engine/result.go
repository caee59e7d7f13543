package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mqbench/backends"
	"mqbench/results"
	"mqbench/workloads"
)

// result reads the trial out. cause is why it ended early, or nil.
func (t *trial) result(cause error) results.Trial {
	t.stopProducers()
	r := results.Trial{
		Status: results.OK, StartedAt: t.born.UTC().Truncate(time.Millisecond), Load: t.Workload.Load(),
		Durability: string(t.Target.Durability), Unverified: t.Target.URL != "" && t.info.Durability == "",
		Broker: results.Broker{Version: t.info.Version},
		Settings: results.Settings{
			Workload: t.Workload.Settings(), Client: t.info.Client, Broker: t.info.Broker,
		},
		Harness: t.sampler.harness(), Cost: t.sampler.cost(), Backlog: t.backlog, Series: t.timeline.series,
	}
	if len(t.sampler.gauges) > 0 {
		r.Series.GaugeStepSeconds, r.Series.Gauges = t.sampler.step.Seconds(), t.sampler.gauges
	}
	t.account(&r)
	t.measure(&r)
	r.Faults = t.faultResults(r.Messages.Lost)

	switch {
	case errors.Is(cause, context.Canceled):
		r.Status, r.Reason = results.Interrupted, "stopped during "+*t.phase.Load()
	case errors.Is(cause, errors.ErrUnsupported):
		r.Status, r.Reason = results.Skipped, cause.Error()
	case cause != nil:
		r.Status, r.Reason = results.Failed, cause.Error()
	case t.sharing.late != "":
		r.Status, r.Reason = results.Invalid, "the shard was late: "+t.sharing.late
	case r.Messages.Confirmed == 0 && r.Messages.Sent > 0:
		r.Status, r.Reason = results.Failed, "no message was confirmed"+t.because()
	case t.Workload.Rate.Max && len(t.Workload.Faults) == 0 && r.Rate.Confirmed == 0:
		r.Status, r.Reason = results.Failed, "no message was confirmed within the window; raise --duration, or lower --batch"+t.because()
	default:
		if r.Notes = t.notes(r); t.missedRate(r) {
			r.Rate.Confirmed += float64(t.meter.carriedConfirmed.Load()) / t.spans().confirming
			r.Status, r.Reason = results.Invalid, fmt.Sprintf(
				"the rate was not reached: %s of %s were confirmed; lower --rate, or find the limit with --rate search%s",
				results.FormatRate(r.Rate.Confirmed), results.FormatRate(r.Rate.Offered), t.because())
		}
		if t.Shard == nil {
			carryBacklog(&r, t.meter.carriedDelivered.Load())
		}
	}
	if r.Verdict, r.Finding = t.judge(r); t.Shard != nil {
		t.share(&r)
	}
	return r
}

func (t *trial) account(r *results.Trial) {
	counts, gaps := t.ledger.Balance(results.MaxLosses)
	r.Messages = results.Messages{
		Sent: counts.Sent, Confirmed: counts.Confirmed, Rejected: counts.Rejected, Unknown: counts.Unknown,
		Unsent: t.meter.unsent.Load(), Delivered: counts.Delivered, DeliveredBytes: counts.DeliveredBytes,
		UnknownArrived: counts.UnknownArrived, Duplicated: counts.Duplicated, Replayed: counts.Replayed,
		Reordered: counts.Reordered, OrderJudged: t.layout.JudgeOrder, Misrouted: counts.Misrouted,
		Corrupt: t.meter.corrupt.Load(), Foreign: t.meter.foreign.Load(),
		Retried: counts.Refused, DeadLettered: t.meter.deadLettered.Load(),
	}
	switch {
	case t.Shard != nil: // Another shard may have had what is missing here.
	case t.drained:
		r.Messages.Lost, r.Losses = counts.Missing, t.losses(gaps)
	default:
		r.Messages.Unseen = counts.Missing
	}
}

// spans are the seconds over which messages were due, confirmed and delivered.
type spans struct{ due, confirming, delivering float64 }

// spans are all as much of the measured window as has passed. By count, each ends with its own last
// message.
func (t *trial) spans() spans {
	w, m, start := t.Workload, t.meter, t.windowStart.get()
	since := func(end time.Duration) float64 { return max(0, end-start).Seconds() }
	if w.Count == 0 || !t.drained {
		length := since(min(t.windowEnd.get(), t.now()))
		return spans{length, length, length}
	}
	due := since(m.lastConfirm.get())
	if !w.Rate.Max {
		due = since(m.lastDue.get()) + float64(w.Burst)/w.MeanRate()
	}
	confirming := max(due, since(m.lastConfirm.get()))
	if w.Consumers == 0 {
		return spans{due, confirming, confirming}
	}
	return spans{due, confirming, max(confirming, since(m.lastDelivery.get()))}
}

func (t *trial) measure(r *results.Trial) {
	m, over := t.meter, t.spans()
	if r.Seconds = over.delivering; over.due == 0 {
		return
	}
	unsent := m.unsentInWindow.Load()
	due := m.sentInWindow.Load() + unsent
	r.Rate = results.Rate{
		Offered: float64(due) / over.due, Confirmed: float64(m.confirmedInWindow.Load()) / over.confirming,
		Delivered: float64(m.deliveredInWindow.Load()) / r.Seconds, DeliveredBytes: float64(m.bytesInWindow.Load()) / r.Seconds,
	}
	confirm := m.confirm.take()
	r.Latency.Confirm = results.NewLatency(confirm, max(0, due-confirm.TotalCount()))
	r.Latency.ScheduleLag = results.NewLatency(m.lag.take(), unsent)
	if t.Workload.Consumers == 0 {
		r.Rate.Delivered, r.Rate.DeliveredBytes = 0, 0
		return
	}
	t.timeline.collect()
	var missing int64
	if t.Shard == nil {
		missing = max(0, t.owed()-m.untimed.Load()-t.timeline.total.TotalCount())
	}
	r.Latency.EndToEnd = results.NewLatency(t.timeline.total, missing)
	for i, class := range t.Workload.Classes {
		r.Classes = append(r.Classes, results.Class{Name: class.Name, Latency: results.NewLatency(m.classes[i].take(), 0)})
	}
}

// owed counts the deliveries that the messages due in the window call for, sent or not.
func (t *trial) owed() int64 {
	return t.meter.owedInWindow.Load() + int64(float64(t.meter.unsentInWindow.Load())*t.Workload.Copies())
}

// orderPromised reports whether the target promises order under this workload.
func (t *trial) orderPromised() bool {
	w := t.Workload
	for _, class := range w.Classes {
		if class.Priority > 0 || class.Fails != workloads.Never {
			return false
		}
	}
	// What a consumer held when it left comes back among later messages.
	undisturbed := len(w.Faults) == 0 && w.Backlog == 0
	switch t.Capabilities.Order {
	case backends.OrderPartition:
		return true
	case backends.OrderPerKey:
		return w.Keys.Count > 0 && undisturbed && t.Shard == nil // A key's messages reach several shards.
	case backends.OrderPerQueue:
		return w.Consumers <= 1 && undisturbed
	default:
		return false
	}
}
