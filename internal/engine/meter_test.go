package engine

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mqbench/results"
)

func record(samples []time.Duration, workers int) results.Latency {
	timing := newTiming(3)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			r := timing.begin(worker)
			for i := worker; i < len(samples); i += workers {
				r.add(samples[i])
			}
			r.end()
		})
	}
	group.Wait()
	return results.NewLatency(timing.take(), 0)
}

func matchesSorting(t interface{ Errorf(string, ...any) }, got results.Latency, samples []time.Duration) {
	sorted := slices.Sorted(slices.Values(samples))
	for _, percentile := range []float64{50, 90, 99, 99.9, 99.99, 99.999, 100} {
		exact := float64(sorted[int(math.Ceil(percentile/100*float64(len(sorted))-1e-9))-1]) / 1000
		if value := got.Strict(percentile); value < exact || value > exact*1.001+1 {
			t.Errorf("p%g of %d: got %g µs, exactly %g", percentile, len(samples), value, exact)
		}
	}
}

func TestPercentilesOfAHeavyTailInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	samples := make([]time.Duration, 1_000_000)
	for i := range samples {
		samples[i] = time.Duration(200e3 / math.Pow(1-random.Float64(), 0.9))
	}
	first := record(samples, 4)
	matchesSorting(t, first, samples)
	slices.Reverse(samples)
	if second := record(samples, 4); second != first {
		t.Error("the order of the samples changed the histogram")
	}
}

func TestPercentilesMatchSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var samples []time.Duration
		for _, nanos := range rapid.SliceOfN(rapid.Int64Range(1, int64(3*time.Hour)), 1, 200).Draw(t, "samples") {
			samples = append(samples, slices.Repeat([]time.Duration{time.Duration(nanos)}, int(nanos%3)+1)...)
		}
		matchesSorting(t, record(samples, rapid.IntRange(1, 5).Draw(t, "workers")), samples)
	})
}

func TestAnHoursLongLatencyIsKept(t *testing.T) {
	got := record(append(slices.Repeat([]time.Duration{time.Millisecond}, 999), 2*time.Hour), 1)
	if got.Count != 1000 || got.P99 != 1000 || got.Max < (2*time.Hour).Microseconds() {
		t.Errorf("count %d, p99 %d, max %d", got.Count, got.P99, got.Max)
	}
}
