package results

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// MaxLatency is the largest value that a histogram tells apart. Longer times count as this.
const MaxLatency = 24 * time.Hour

const significantDigits = 3

// NewHistogram returns an empty histogram of microseconds, exact to three digits.
func NewHistogram() *hdrhistogram.Histogram {
	return hdrhistogram.New(1, MaxLatency.Microseconds(), significantDigits)
}

// Micros converts a time to a histogram's unit. It rounds up, so that nothing real reads 0.
func Micros(d time.Duration) int64 {
	return (min(max(d, 1), MaxLatency) + time.Microsecond - 1).Microseconds()
}

// Latency is a distribution of microseconds. Its figures cover the Count messages that arrived.
type Latency struct {
	Count int64 `json:"count"`
	// Missing were due in the window and never arrived. Gates count them as infinitely late.
	Missing int64 `json:"missing,omitempty"`
	P50     int64 `json:"p50"`
	P90     int64 `json:"p90"`
	P99     int64 `json:"p99"`
	P999    int64 `json:"p999"`
	Max     int64 `json:"max"`
	// Encoded is the whole histogram in HdrHistogram's compressed V2 form, as base64.
	Encoded string `json:"histogram,omitempty"`
}

// NewLatency summarises a histogram made by NewHistogram.
func NewLatency(h *hdrhistogram.Histogram, missing int64) Latency {
	if h.TotalCount() == 0 {
		return Latency{Missing: missing}
	}
	encoded, err := h.Encode(hdrhistogram.V2CompressedEncodingCookieBase)
	if err != nil {
		panic(err) // It writes to memory, in a known encoding.
	}
	at := func(percentile float64) int64 { return valueAtRank(h, rank(percentile, h.TotalCount())) }
	return Latency{
		Count: h.TotalCount(), Missing: missing, Max: h.Max(), Encoded: string(encoded),
		P50: at(50), P90: at(90), P99: at(99), P999: at(99.9),
	}
}

// Histogram decodes the whole distribution.
func (l Latency) Histogram() (*hdrhistogram.Histogram, error) {
	if l.Encoded == "" {
		return NewHistogram(), nil
	}
	h, err := hdrhistogram.Decode([]byte(l.Encoded))
	if err == nil && (h.LowestTrackableValue() != 1 || h.HighestTrackableValue() != MaxLatency.Microseconds() ||
		h.SignificantFigures() != significantDigits) {
		err = errors.New("its range or precision is not mqbench's")
	}
	if err != nil {
		return nil, fmt.Errorf("damaged histogram: %w", err)
	}
	return h, nil
}

// MergeLatency adds up distributions. Percentiles cannot be averaged, so it merges the histograms.
// It leaves out a damaged one, which neither NewLatency nor LoadRun lets through.
func MergeLatency(parts ...Latency) Latency {
	if len(parts) == 1 {
		return parts[0]
	}
	merged, missing := NewHistogram(), int64(0)
	for _, part := range parts {
		if h, err := part.Histogram(); err == nil {
			merged.Merge(h)
			missing += part.Missing
		}
	}
	return NewLatency(merged, missing)
}

// At returns a percentile (0 to 100) of the messages that arrived, in microseconds.
// It reports false where there is no data.
func (l Latency) At(percentile float64) (float64, bool) {
	saved := map[float64]int64{50: l.P50, 90: l.P90, 99: l.P99, 99.9: l.P999, 100: l.Max}
	if value, ok := saved[percentile]; ok {
		return float64(value), l.Count > 0
	}
	return l.atRank(rank(percentile, l.Count))
}

// Strict returns a percentile (0 to 100) in microseconds, with missing messages counted as
// infinitely late. It is +Inf too where there is no data.
func (l Latency) Strict(percentile float64) float64 {
	value, ok := l.At(percentile)
	if l.Missing > 0 {
		value, ok = l.atRank(rank(percentile, l.Count+l.Missing))
	}
	if !ok {
		return math.Inf(1)
	}
	return value
}

func (l Latency) atRank(rank int64) (float64, bool) {
	h, err := l.Histogram()
	if err != nil || rank > h.TotalCount() {
		return 0, false
	}
	return float64(valueAtRank(h, rank)), true
}

// rank is the nearest rank, rounded up: the library rounds to the closest, which can hide a tail.
func rank(percentile float64, count int64) int64 {
	const roundingError = 1e-14
	return max(1, int64(math.Ceil(percentile/100*float64(count)*(1-roundingError))))
}

func valueAtRank(h *hdrhistogram.Histogram, rank int64) int64 {
	return h.ValueAtPercentile(100 * float64(rank) / float64(h.TotalCount()))
}
