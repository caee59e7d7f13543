package engine

import (
	"slices"
	"time"

	"mqbench/internal/ledger"
	"mqbench/internal/pace"
	"mqbench/results"
)

// faultResults describes each episode. lost is left out of the backlog when judging what is normal.
func (t *trial) faultResults(lost int64) []results.Fault {
	faults := []results.Fault{}
	for i, e := range t.faults.episodes {
		producers, consumers := e.producerGap.get(), e.consumerGap.get()
		fault := results.Fault{
			Kind: string(e.fault.Kind), Node: string(e.fault.Node), Permanent: e.fault.Permanent,
			AtSeconds: seconds(e.at - t.windowStart.get()), HoldSeconds: seconds(e.hold),
			ForSeconds: seconds(max(0, e.liftedAt-e.at)), AtRisk: e.atRisk,
			OutageSeconds:         seconds(e.Outage()),
			ProducerOutageSeconds: seconds(producers), ConsumerOutageSeconds: seconds(consumers),
			ClientTimeoutSeconds: t.tuning.Timeout.Seconds(), Recovered: e.recovered, Assisted: e.assisted,
		}
		until := t.loadEnd.get()
		if next := i + 1; next < len(t.faults.episodes) {
			until = t.faults.episodes[next].at - t.faults.episodes[next].hold
		}
		if fault.NormalUnjudged = e.recovered && !t.hasNormal(); e.recovered && t.hasNormal() {
			fault.NormalAfterSeconds = t.normalAfter(e, until, lost)
		}
		faults = append(faults, fault)
	}
	return faults
}

// seconds rounds to the millisecond.
func seconds(d time.Duration) float64 {
	return float64(d.Round(time.Millisecond).Milliseconds()) / 1000
}

// awaitNormal keeps the load going until latency is normal again. What is lost is not known yet, so
// the backlog cannot be judged.
func (t *trial) awaitNormal() error {
	last, deadline := t.faults.episodes[len(t.faults.episodes)-1], t.now()+normalLimit
	for t.hasNormal() && t.now() < deadline && t.normalAfter(last, t.now(), t.ledger.Backlog()) == nil {
		if err := pace.Sleep(t.ctx, tick); err != nil {
			return err
		}
	}
	return nil
}

// hasNormal reports whether there was a steady state for the trial to return to.
func (t *trial) hasNormal() bool {
	return !t.Workload.Rate.Max && t.Workload.Consumers > 0 && t.calmSteps() > 0
}

// calmSteps is the number of steps in the series before the first fault disturbed it.
func (t *trial) calmSteps() int {
	first := t.faults.episodes[0]
	return t.stepsUntil(first.at - first.hold)
}

func (t *trial) stepsUntil(at time.Duration) int {
	return min(int(max(0, at-t.windowStart.get())/t.timeline.step), len(t.timeline.soFar().P99))
}

// normalAfter finds the first moment from which latency and backlog stay for a second near what they
// were before the first fault.
func (t *trial) normalAfter(e *episode, until time.Duration, lost int64) *float64 {
	calm, from, end := t.calmSteps(), t.stepsUntil(max(e.liftedAt, e.at+e.Outage())), t.stepsUntil(until)
	s, step, start := t.timeline.soFar(), t.timeline.step, t.windowStart.get()
	usual := slices.Sorted(slices.Values(s.P99[:calm]))[calm/2]
	latencyLimit := max(3*usual, usual+(20*time.Millisecond).Microseconds())
	backlogLimit := 2*slices.Max(s.Backlog[:calm]) + slices.Max(s.Delivered[:calm])/10 + lost

	for i := from; i < end; i++ {
		if s.P99[i] == 0 || s.P99[i] > latencyLimit || s.Backlog[i] > backlogLimit {
			from = i + 1
		} else if time.Duration(i+1-from)*step >= time.Second {
			return new(seconds(max(start+time.Duration(from)*step-e.at, e.Outage())))
		}
	}
	return nil
}

func (t *trial) losses(gaps []ledger.Gap) []results.Loss {
	var losses []results.Loss
	for _, gap := range gaps {
		loss := results.Loss{Producer: gap.Producer, Subscription: gap.Subscription, First: gap.First, Last: gap.Last}
		if len(t.faults.episodes) > 0 {
			nearest := slices.MinFunc(t.faults.episodes, func(a, b *episode) int {
				return int((a.at - gap.LastAt).Abs() - (b.at - gap.LastAt).Abs())
			})
			loss.FirstBeforeFaultSeconds = new(seconds(nearest.at - gap.FirstAt))
			loss.LastBeforeFaultSeconds = new(seconds(nearest.at - gap.LastAt))
		}
		losses = append(losses, loss)
	}
	return losses
}
