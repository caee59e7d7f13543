package evaluate

import (
	"cmp"
	"math"
	"slices"
	"time"

	"mqbench/backends"
	"mqbench/results"
	"mqbench/workloads"
)

const (
	// gentleRate is the load when no rate is needed. It is also enough to put messages at risk.
	gentleRate = 100
	// A slow load runs for longer, up to longestLoad, so that its p99 rests on ampleMessages.
	ampleMessages = 1000
	leastMessages = 10
	longestLoad   = 30 * time.Second
	// faultAt leaves a second of ordinary service before the consumers step back for the fault.
	faultAt = 3 * time.Second
)

// settleLoad makes the workload on which rate and latency are judged.
func (n *Needs) settleLoad(from source) error {
	if n.Rate.Max || n.Rate.Search {
		return from.refuse("rate", "give the messages a second that you need; the headroom shows how many more hold")
	}
	w := n.plainLoad()
	if n.Workload != nil {
		w = *n.Workload
		if problem := n.unfit(w); problem != "" {
			return from.refuse("workload", "%s", problem)
		}
		w.Rate = cmp.Or(n.Rate, w.Rate)
	}
	if n.Size > 0 {
		w.Size, w.Sizes, w.Samples = n.Size, nil, nil
	}
	w.Name = "needed load"
	var err error
	if n.load, err = w.Complete(); err != nil {
		if n.Size > 0 {
			return from.refuse("size", "%v", err)
		}
		return from.refuse("workload", "%v", err)
	}
	if n.load.MeanRate()*n.load.Duration.Seconds() < leastMessages {
		key := "workload"
		if n.Rate.PerSecond > 0 {
			key = "rate"
		}
		return from.refuse(key, "%s for %s is too few messages to judge: ask for a higher rate",
			results.FormatRate(n.load.MeanRate()), n.load.Duration)
	}
	if busy := busyConsumers(n.load); busy >= float64(n.load.Consumers) {
		return from.refuse("workload", "at %s its handlers keep %s consumers busy and there are %d, so no broker could keep up: add consumers",
			results.FormatRate(n.load.MeanRate()), results.FormatNumber(busy), n.load.Consumers)
	}
	return nil
}

// plainLoad stands in for a workload of the user's own. It uses the needed features that shape a load.
func (n Needs) plainLoad() workloads.Workload {
	w := workloads.Default()
	w.Rate.PerSecond = cmp.Or(n.Rate.PerSecond, gentleRate)
	enough := time.Duration(math.Ceil(ampleMessages/w.Rate.PerSecond)) * time.Second
	w.Duration = max(w.Duration, min(enough, longestLoad))
	if slices.Contains(n.Features, string(backends.FanOut)) {
		w.Subscriptions = 2
	}
	if slices.Contains(n.Features, string(backends.Priority)) {
		w.Classes = []workloads.Class{{Name: "urgent", Share: 1, Priority: 1}, {Name: "normal", Share: 9}}
	}
	return w
}

// unfit says why rate and latency cannot be judged on the user's workload, or nothing.
func (n Needs) unfit(w workloads.Workload) string {
	switch {
	case len(w.Faults) > 0:
		return "rate and latency are judged without faults: name them under survives"
	case n.Rate.PerSecond == 0 && (w.Rate.Max || w.Rate.Search):
		return "its rate is " + w.Rate.String() + ": give the messages a second that you need"
	case n.Rate.PerSecond > 0 && len(w.Steps) > 0:
		return "its steps do not mix with a needed rate: give one of them"
	case w.Backlog > 0 || w.Count > 0:
		return "an evaluation takes a duration, and neither count nor backlog"
	case w.Consumers == 0:
		return "an evaluation needs consumers"
	case n.P99 == 0 && w.Limit != workloads.Default().Limit:
		return "limit belongs to a search: give the latency that you need as p99"
	}
	return ""
}

// busyConsumers is how many consumers of a subscription the handlers alone occupy.
func busyConsumers(w workloads.Workload) float64 {
	seconds, shares := 0.0, 0.0
	for _, class := range w.Classes {
		seconds, shares = seconds+class.Share*cmp.Or(class.Handler, w.Handler).Mean.Seconds(), shares+class.Share
	}
	if shares == 0 {
		seconds, shares = w.Handler.Mean.Seconds(), 1
	}
	return w.MeanRate() * w.Copies() / float64(w.Queues*w.Subscriptions) * seconds / shares
}

// Load is the workload on which rate and latency are judged.
func (n Needs) Load() workloads.Workload { return n.load }

// needsRate reports whether the load's rate is the user's.
func (n Needs) needsRate() bool { return n.Rate.PerSecond > 0 || n.Workload != nil }

// peakRate is the rate needed: with steps, that of the highest.
func (n Needs) peakRate() float64 {
	peak := n.load.Rate.PerSecond
	for _, step := range n.load.Steps {
		peak = max(peak, step.From, step.To)
	}
	return peak
}

func (n Needs) limit() workloads.Limit {
	return workloads.Limit{Percentile: 99, Latency: cmp.Or(n.P99, results.MaxLatency)}
}

// loadAt is the load at a steady rate. Above the rate needed its handlers speed up in proportion,
// so that it is the broker that gives out, not the consumers.
func (n Needs) loadAt(rate float64) workloads.Workload {
	w, share := n.load, min(1, n.peakRate()/rate)
	w.Rate, w.Steps, w.Classes = workloads.Rate{PerSecond: rate}, nil, slices.Clone(w.Classes)
	w.Handler.Mean = time.Duration(float64(w.Handler.Mean) * share)
	for i := range w.Classes {
		w.Classes[i].Handler.Mean = time.Duration(float64(w.Classes[i].Handler.Mean) * share)
	}
	return w
}

// faultLoad is the load with one of Survivals on its timeline.
func (n Needs) faultLoad(name string) workloads.Workload {
	fault := workloads.Fault{Kind: workloads.FaultKind(name), At: faultAt}
	switch name {
	case nodeLoss:
		fault.Kind, fault.Node, fault.Permanent = workloads.Kill, workloads.Leader, true
	case kill, powerCut:
		fault.For = time.Second
	}
	w := n.loadAt(max(n.peakRate(), gentleRate))
	// The load goes on by itself until service has resumed.
	w.Name, w.Warmup, w.Duration, w.Faults = name, time.Second, faultAt+time.Second, []workloads.Fault{fault}
	w.Drain = max(w.Drain, n.Outage)
	return w
}
