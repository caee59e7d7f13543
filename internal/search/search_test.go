package search

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/internal/engine"
	"mqbench/internal/fake"
	"mqbench/results"
	"mqbench/workloads"
)

func searching(t testing.TB) workloads.Workload {
	w := workloads.Default()
	w.Rate, w.Size, w.Warmup = workloads.Rate{Search: true}, 100, 500*time.Millisecond
	w, err := w.Complete()
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// queueing answers as a broker of that capacity would, in no time: an overload piles up as latency.
func queueing(capacity float64, stall func(try int) time.Duration) Try {
	tries := 0
	return func(w workloads.Workload) results.Trial {
		tries++
		rate, histogram := w.Rate.PerSecond, results.NewHistogram()
		late := time.Duration(max(0, rate/capacity-1) * float64(w.Warmup+w.Duration))
		_ = histogram.RecordValues(results.Micros(time.Millisecond+late+stall(tries)), 1000)
		trial := results.Trial{Status: results.OK, Verdict: results.Kept, Rate: results.Rate{Offered: rate, Delivered: min(rate, capacity)}}
		trial.Latency.EndToEnd = results.NewLatency(histogram, 0)
		return trial
	}
}

func steady(int) time.Duration { return 0 }

func TestItFindsTheCapacityDespiteOneStall(t *testing.T) {
	for _, capacity := range []float64{50, 100, 5000, 200_000, 3e6} {
		for stalled := 0; stalled < 30; stalled += 4 {
			trial := Run(searching(t), queueing(capacity, func(try int) time.Duration {
				if try == stalled {
					return time.Second
				}
				return 0
			}))
			if s := trial.Search; !s.Converged || math.Abs(s.Rate/capacity-1) > 0.1 || trial.Rate.Offered != s.Rate {
				t.Errorf("capacity %g, stall in try %d: found %g, converged %v", capacity, stalled, s.Rate, s.Converged)
			}
		}
	}
}

func TestItSaysWhenItDidNotConverge(t *testing.T) {
	for reason, try := range map[string]Try{
		"no rate held":    queueing(1000, func(int) time.Duration { return time.Second }),
		"every rate held": queueing(1e12, steady),
	} {
		trial := Run(searching(t), try)
		if trial.Search.Converged || trial.Status != results.Invalid || !strings.Contains(trial.Reason, reason) {
			t.Errorf("want %q, got %s: %s", reason, trial.Status, trial.Reason)
		}
	}
}

func TestABrokenPromiseEndsTheSearch(t *testing.T) {
	healthy := queueing(5000, steady)
	trial := Run(searching(t), func(w workloads.Workload) results.Trial {
		trial := healthy(w)
		if w.Rate.PerSecond == 1000 {
			trial.Verdict = results.Broken
		}
		return trial
	})
	if trial.Verdict != results.Broken || len(trial.Search.Points) != 2 {
		t.Errorf("verdict %s after %d points", trial.Verdict, len(trial.Search.Points))
	}
}

// BenchmarkSearch runs the real engine in real time against a fake of known capacity.
func BenchmarkSearch(b *testing.B) {
	for _, capacity := range []float64{100, 5000, 200_000} {
		b.Run(fmt.Sprint(capacity), func(b *testing.B) {
			for b.Loop() {
				trial := Run(searching(b), func(w workloads.Workload) results.Trial {
					trial, release := engine.Run(context.Background(), engine.Plan{
						Broker: &fake.Broker{Capacity: capacity}, Target: backends.Target{Durability: backends.Synced, Nodes: 1},
						Capabilities: fake.Capabilities(), Workload: w, Name: "search",
					})
					_ = release()
					return trial
				})
				b.ReportMetric(trial.Search.Rate/capacity, "found/capacity")
			}
		})
	}
}

func TestBuffersDoNotHideTheSustainedRate(t *testing.T) {
	w, briefly, fully := searching(t), queueing(10_000, steady), queueing(4900, steady)
	trial := Run(w, func(try workloads.Workload) results.Trial {
		if try.Duration < w.Duration {
			return briefly(try)
		}
		return fully(try)
	})
	if s := trial.Search; !s.Converged || math.Abs(s.Rate/4900-1) > 0.1 || trial.Rate.Offered != s.Rate {
		t.Errorf("found %g, with the figures of %g", s.Rate, trial.Rate.Offered)
	}
}
