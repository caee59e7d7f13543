package runner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mqbench/internal/engine"
	"mqbench/internal/pace"
	"mqbench/internal/scratch"
	"mqbench/results"
	"mqbench/workloads"
)

const (
	// A JIT compiler is done when a round of load is no longer this much faster than any before it.
	warmGain                     = 1.10
	fewestWarmRounds, warmRounds = 3, 10
	// A broker is at rest below restingCores over restSample.
	restingCores = 0.15
	restSample   = 200 * time.Millisecond
	restLimit    = 10 * time.Second
)

// warmLoads exercise the broker's code for each request, and its code for each message.
var warmLoads = []struct {
	client workloads.Client
	length time.Duration
}{
	{workloads.Client{Batch: 1, Window: 4}, 2 * time.Second},
	{workloads.Client{}, 1500 * time.Millisecond},
}

// warm loads a JVM broker until it stops getting faster. It reports whether it did stop.
func (d *Deployment) warm(ctx context.Context, progress func(engine.Progress)) (steady bool, err error) {
	best := make([]float64, len(warmLoads))
	for round := 1; round <= warmRounds; round++ {
		steady = round >= fewestWarmRounds
		for i, load := range warmLoads {
			w := workloads.Default()
			w.Rate, w.Warmup, w.Duration, w.Client = workloads.Rate{Max: true}, 0, load.length, load.client
			if w, err = w.Complete(); err != nil {
				return false, err
			}
			trial, release := d.run(ctx, d.plan(w, 1, func(p engine.Progress) {
				p.Phase = "warming the JVM"
				progress(p)
			}))
			_ = release() // What stays goes with the broker.
			if trial.Status != results.OK {
				return false, errors.Join(context.Cause(ctx), fmt.Errorf("warming the broker: %s", trial.Reason))
			}
			if trial.Verdict == results.Broken {
				return false, fmt.Errorf("while it was warmed, the broker broke its promise: %s", trial.Finding)
			}
			steady = steady && trial.Rate.Delivered < warmGain*best[i]
			best[i] = max(best[i], trial.Rate.Delivered)
		}
		if steady {
			return true, nil
		}
	}
	return false, nil
}

// rest keeps the aftermath of one load out of the next: it writes out the page cache, and waits
// until the broker has stopped compiling and cleaning up.
func (d *Deployment) rest(ctx context.Context) {
	if d.target.Launcher == External {
		return
	}
	_ = scratch.Sync(d.host.space.Dir) // A failing disk fails the trial next.
	if d.Cluster == nil {
		return
	}
	before, err := d.Cluster.Usage(ctx)
	for began := time.Now(); err == nil && time.Since(began) < restLimit && pace.Sleep(ctx, restSample) == nil; {
		now, failure := d.Cluster.Usage(ctx)
		if (now.CPU - before.CPU).Seconds() <= restingCores*float64(d.target.Nodes)*restSample.Seconds() {
			return
		}
		before, err = now, failure
	}
}
