package engine

import (
	"context"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"mqbench/internal/pace"
	"mqbench/results"
)

// tick is how often the trial's housekeeping runs. A step of the series is a whole number of ticks.
const tick = 250 * time.Millisecond

// timeline turns the meter into a series, and does what else is due every tick.
type timeline struct {
	t    *trial
	step time.Duration
	// total is the end-to-end latency of all measured messages.
	total, recent, spare *hdrhistogram.Histogram
	mu                   sync.Mutex
	series               results.Series

	confirmed, delivered int64
	lastStep             time.Duration
	p99                  time.Duration
}

func newTimeline(t *trial) *timeline {
	step := time.Second
	if t.Workload.Length() <= time.Minute {
		step = tick
	}
	return &timeline{
		t: t, step: step, series: results.Series{StepSeconds: step.Seconds()},
		total: results.NewHistogram(), recent: results.NewHistogram(), spare: results.NewHistogram(),
	}
}

func (tl *timeline) run(ctx context.Context) {
	t := tl.t
	last, delivered := t.now(), int64(0)
	for pace.Sleep(ctx, min(tick, tl.untilStep())) == nil {
		now := t.now()
		for tl.untilStep() <= 0 {
			tl.addStep(now)
		}
		if now-last < tick/2 {
			continue
		}
		for _, p := range t.producers {
			p.checkTimeout(now)
		}
		total := t.meter.deliveredSoFar.Load() + t.meter.warmUpDelivered.Load()
		rate := float64(total-delivered) / (now - last).Seconds()
		last, delivered = now, total
		t.throttle.adjust(rate, now)
		if t.Progress != nil {
			t.Progress(Progress{
				Phase: *t.phase.Load(), Rate: rate, P99: tl.p99, Backlog: max(0, t.ledger.Backlog()),
				Confirmed: t.meter.confirmedSoFar.Load(), Delivered: t.meter.deliveredSoFar.Load(),
			})
		}
	}
}

// soFar returns the series, whose entries never change.
func (tl *timeline) soFar() results.Series {
	tl.mu.Lock()
	defer tl.mu.Unlock()
	return tl.series
}

func (tl *timeline) untilStep() time.Duration {
	elapsed := tl.t.now() - tl.t.windowStart.get()
	if elapsed < -tick {
		return tick
	}
	return time.Duration(len(tl.series.Backlog)+1)*tl.step - elapsed
}

func (tl *timeline) addStep(now time.Duration) {
	tl.mu.Lock()
	defer tl.mu.Unlock()
	m, s := tl.t.meter, &tl.series
	tl.collect()
	tl.spare = m.late.moveTo(tl.recent, tl.spare)

	// A step that is taken late covers more time, and is no faster for that.
	seconds := max(now-max(tl.lastStep, tl.t.windowStart.get()), tl.step/2).Seconds()
	confirmed, delivered := m.confirmedSoFar.Load(), m.deliveredSoFar.Load()
	s.Confirmed = append(s.Confirmed, int64(float64(confirmed-tl.confirmed)/seconds+0.5))
	s.Delivered = append(s.Delivered, int64(float64(delivered-tl.delivered)/seconds+0.5))
	s.Backlog = append(s.Backlog, tl.t.ledger.Backlog())
	var p50, p99, longest int64
	if tl.recent.TotalCount() > 0 {
		p50, p99, longest = tl.recent.ValueAtPercentile(50), tl.recent.ValueAtPercentile(99), tl.recent.Max()
		tl.recent.Reset()
	}
	s.P50, s.P99, s.Max = append(s.P50, p50), append(s.P99, p99), append(s.Max, longest)
	tl.confirmed, tl.delivered, tl.lastStep = confirmed, delivered, now
	tl.p99 = time.Duration(p99) * time.Microsecond
}

// collect moves the measured messages since the last step to recent, which is empty, and to total.
func (tl *timeline) collect() {
	tl.spare = tl.t.meter.endToEnd.moveTo(tl.recent, tl.spare)
	tl.total.Merge(tl.recent)
}
