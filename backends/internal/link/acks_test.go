package link

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"mqbench/backends"
)

// acksOf handles one message at each interval for a second, and returns the size of each acknowledgement.
func acksOf(t *testing.T, interval time.Duration, tuning backends.Tuning) (sizes []int) {
	synctest.Test(t, func(t *testing.T) {
		var handled, noted, covered int
		acks := NewAcks(tuning, func(n int) error {
			if sizes, covered = append(sizes, n), covered+n; covered != noted {
				t.Errorf("%d are covered, and the last is number %d", covered, noted)
			}
			return nil
		})
		for range time.Second / interval {
			handled++
			if err := acks.Add(1, func() { noted = handled }); err != nil {
				t.Fatal(err)
			}
			time.Sleep(interval)
		}
		time.Sleep(AckPeriod)
		synctest.Wait()
		if covered != handled {
			t.Errorf("%d of %d were acknowledged", covered, handled)
		}
	})
	return sizes
}

func TestOnlyABusyConsumerJoinsItsAcks(t *testing.T) {
	usual := backends.Tuning{Prefetch: 1000, AckBatch: 500}
	for name, c := range map[string]struct {
		interval time.Duration
		tuning   backends.Tuning
		largest  int
	}{
		"at ease":             {time.Millisecond, usual, 1},
		"for a period":        {99 * time.Microsecond, usual, 102},
		"within the prefetch": {10 * time.Microsecond, usual, 250},
		"within the batch":    {10 * time.Microsecond, backends.Tuning{Prefetch: 1000, AckBatch: 7}, 7},
		"a prefetch of one":   {10 * time.Microsecond, backends.Tuning{Prefetch: 1, AckBatch: 1}, 1},
	} {
		if got := slices.Max(acksOf(t, c.interval, c.tuning)); got != c.largest {
			t.Errorf("%s: the largest covers %d, want %d", name, got, c.largest)
		}
	}
}

func TestAFailedAckIsReported(t *testing.T) {
	broken := errors.New("broken")
	acks := NewAcks(backends.Tuning{Prefetch: 1, AckBatch: 1}, func(int) error { return broken })
	if err := acks.Add(1, func() {}); !errors.Is(err, broken) || !errors.Is(acks.Flush(), broken) {
		t.Errorf("got %v", err)
	}
}
