package workloads

import (
	"bytes"
	"compress/flate"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func completed(t *testing.T, change func(*Workload)) Workload {
	t.Helper()
	w := Default()
	w.Warmup = 0
	change(&w)
	w, err := w.Complete()
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// dueTimes merges the producers' schedules.
func dueTimes(w Workload, producers int) []time.Duration {
	var all []time.Duration
	for producer := range producers {
		for s := w.Schedule(producer, producers, 1); s.Due() < w.Warmup+w.Duration; s.Advance() {
			all = append(all, s.Due())
		}
	}
	slices.Sort(all)
	return all
}

func stepped(t *testing.T, steps ...Step) Workload {
	return completed(t, func(w *Workload) { w.Rate, w.Duration, w.Steps = Rate{}, 0, steps })
}

func TestProducersAreStaggeredAndPauseWithoutABurst(t *testing.T) {
	on := Step{From: 50, To: 50, For: 10 * time.Second}
	dues := dueTimes(stepped(t, on, Step{For: 10 * time.Second}, on), 5)
	if len(dues) != 1000 {
		t.Fatalf("%d messages", len(dues))
	}
	for i, due := range dues {
		if want := time.Duration(i+i/500*500) * 20 * time.Millisecond; (due - want).Abs() > time.Microsecond {
			t.Fatalf("message %d is due at %s, want %s", i, due, want)
		}
	}
}

func TestRamps(t *testing.T) {
	dues := dueTimes(stepped(t, Step{To: 1000, For: 2 * time.Second}, Step{From: 1000, For: 2 * time.Second}), 3)
	for at, want := range map[time.Duration]int{time.Second: 250, 2 * time.Second: 1000, 3 * time.Second: 1750, 4 * time.Second: 2000} {
		if got, _ := slices.BinarySearch(dues, at); got < want-1 || got > want+1 {
			t.Errorf("%d are due by %s, want %d", got, at, want)
		}
	}
}

func TestBurstsKeepTheMeanRate(t *testing.T) {
	dues := dueTimes(completed(t, func(w *Workload) { w.Burst = 100 }), 2)
	if moments := len(slices.Compact(slices.Clone(dues))); len(dues) != 10_000 || moments != 100 {
		t.Errorf("%d messages at %d moments", len(dues), moments)
	}
}

func TestPoissonGapsAreExponential(t *testing.T) {
	dues := dueTimes(completed(t, func(w *Workload) { w.Arrival, w.Rate.PerSecond = Poisson, 10_000 }), 4)
	long := 0
	for i := 1; i < len(dues); i++ {
		if dues[i]-dues[i-1] > 100*time.Microsecond {
			long++
		}
	}
	if share := float64(long) / float64(len(dues)); math.Abs(float64(len(dues))-1e5) > 1000 || math.Abs(share-1/math.E) > 0.01 {
		t.Errorf("%d messages, and %.3f of the gaps are above the mean", len(dues), share)
	}
}

func TestSkippingAgreesWithAdvancing(t *testing.T) {
	w := stepped(t, Step{From: 10, To: 900, For: time.Second}, Step{For: time.Second}, Step{From: 333, To: 333, For: time.Second})
	w.Burst = 3
	for _, until := range []time.Duration{0, 123 * time.Millisecond, 1500 * time.Millisecond, 2987 * time.Millisecond} {
		walked, skipped, count := w.Schedule(1, 2, 1), w.Schedule(1, 2, 1), int64(0)
		for ; walked.Due() < until; walked.Advance() {
			count++
		}
		if got := skipped.SkipTo(until); got != count || skipped.Due() != walked.Due() {
			t.Errorf("until %s: skipped %d to %s, walked %d to %s", until, got, skipped.Due(), count, walked.Due())
		}
	}
}

func TestPayloadsCompressAsAsked(t *testing.T) {
	for _, share := range []float64{0, 0.5, 0.9} {
		payloads, err := completed(t, func(w *Workload) { w.Compressibility = share }).Payloads(1)
		if err != nil {
			t.Fatal(err)
		}
		var packed bytes.Buffer
		packer, _ := flate.NewWriter(&packed, flate.DefaultCompression)
		source := payloads.Source(rand.New(rand.NewPCG(1, 1)))
		for range 1024 {
			_, _ = packer.Write(source.Next())
		}
		_ = packer.Close()
		if removed := 1 - float64(packed.Len())/(1<<20); math.Abs(removed-share) > 0.03 {
			t.Errorf("a compressor removed %.3f, want %g", removed, share)
		}
	}
}

func TestZipfKeysAndHandlerMeans(t *testing.T) {
	const draws = 100_000
	random := rand.New(rand.NewPCG(1, 1))
	mix, counts := completed(t, func(w *Workload) { w.Keys = Keys{Count: 100, Distribution: "zipf"} }).Mix(), make([]float64, 100)
	for seq := range uint64(draws) {
		counts[mix.Key(random, seq)]++
	}
	if ratio := counts[0] / counts[9]; math.Abs(ratio-10) > 1 {
		t.Errorf("the first key is %.1f times as common as the tenth", ratio)
	}
	for _, distribution := range []string{"fixed", "uniform", "exponential", "lognormal"} {
		var sum time.Duration
		for range draws {
			sum += Handler{Distribution: distribution, Mean: time.Millisecond}.Sample(random)
		}
		if mean := sum / draws; (mean - time.Millisecond).Abs() > 20*time.Microsecond {
			t.Errorf("%s has the mean %s", distribution, mean)
		}
	}
}

func TestRotationChangesWhoSendsAndNotWhen(t *testing.T) {
	w := completed(t, func(w *Workload) { w.Rate.PerSecond, w.Duration, w.Burst = 1000, time.Second, 3 })
	var all []time.Duration
	for producer := range 4 {
		s, skipping := w.Schedule(producer, 4, 1), w.Schedule(producer, 4, 1)
		s.Rotating, skipping.Rotating = true, true
		places, skipped := map[int]bool{}, int64(0)
		for sent := int64(0); s.Due() < w.Duration; s.Advance() {
			if sent%21 == 0 {
				if skipped += skipping.SkipTo(s.Due() - time.Microsecond); skipped != sent || skipping.Due() != s.Due() {
					t.Fatalf("skipped %d up to %s, want %d up to %s", skipped, skipping.Due(), sent, s.Due())
				}
			}
			sent++
			all, places[int(s.Due().Round(time.Millisecond).Milliseconds())%12] = append(all, s.Due()), true
		}
		if len(places) != 4 {
			t.Errorf("producer %d took the places %v", producer, places)
		}
	}
	if slices.Sort(all); !slices.Equal(all, dueTimes(w, 4)) {
		t.Error("the load as a whole changed")
	}
}
