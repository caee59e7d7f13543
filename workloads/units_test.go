package workloads

import (
	"math/rand/v2"
	"testing"
	"time"
)

func checkParser[T any](t *testing.T, parse func(string) (T, error), good map[string]T, bad map[string]string) {
	t.Helper()
	for text, want := range good {
		got, err := parse(text)
		if err != nil {
			t.Error(err)
		}
		same(t, got, want)
	}
	for text, cause := range bad {
		_, err := parse(text)
		wantError(t, err, cause)
	}
}

func TestParseSize(t *testing.T) {
	checkParser(t, ParseSize, map[string]Size{
		"512": 512, "1 KB": 1000, "1kib": 1024, "1.5MiB": 3 << 19, "10,000 bytes": 10000, "2 gb": 2e9, "1\u00a0KiB": 1024,
	}, map[string]string{
		"1k": "KB ... KiB", "1,5KB": "not a size", "-1": "not a size", "1.5": "whole", "1.000": "not a size",
		"": "not a size", "9e99TB": "too large", "0x40": "not a size", "1KiB 2": "not a size",
	})
}

func TestParseDuration(t *testing.T) {
	checkParser(t, ParseDuration, map[string]time.Duration{
		"2 min": 2 * time.Minute, "1m30s": 90 * time.Second, "1 Hour 5 SEC": 3605 * time.Second, "0": 0,
		"0.1s": 100 * time.Millisecond, "250µs": 250 * time.Microsecond, "1,500ms": 1500 * time.Millisecond,
	}, map[string]string{
		"10": "needs a unit", "1m30": "needs a unit", "-1s": "not a time", "1:30": "not a time", "1,5s": "not a time",
		"": "not a time", "31d": "limit", "1 month": "not a time",
	})
}

func TestParseRate(t *testing.T) {
	tenThousand := Rate{PerSecond: 10000}
	checkParser(t, ParseRate, map[string]Rate{
		"10,000": tenThousand, "10k": tenThousand, "10_000": tenThousand, "1e4": tenThousand, "10K msg/s": tenThousand,
		"10000/s": tenThousand, "1.1k": {PerSecond: 1100}, "0.5": {PerSecond: 0.5}, "MAX": {Max: true}, "Search": {Search: true},
	}, map[string]string{
		"0": "write max", "NaN": "not a rate", ".inf": "not a rate", "10.000": "ambiguous", "1,00": "not a rate",
		"100/min": "not a rate", "010": "not a rate", "10 000": "not a rate", "1e12": "is not from",
	})
}

func TestParseLimit(t *testing.T) {
	checkParser(t, ParseLimit, map[string]Limit{
		"p99<100ms": {99, 100 * time.Millisecond}, "P99.9 <= 1 s": {99.9, time.Second}, "p999<1s": {99.9, time.Second},
	}, map[string]string{"100ms": "such as", "p99>1s": "such as", "p99<100": "needs a unit", "p0<1s": "above 0"})
}

func TestSizesAndTimesReadBackExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		unit := []int64{1, 1000, 1024, 1e6, 1e9, 60e9}[random.IntN(6)]
		n := random.Int64N(10000)*unit + random.Int64N(2)
		size, _ := ParseSize(Size(n).String())
		duration, _ := ParseDuration(formatDuration(time.Duration(n)))
		same(t, []int64{int64(size), int64(duration)}, []int64{n, n})
	}
}
