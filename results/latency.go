package results

import (
	"fmt"
	"math"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// MaxLatency is the largest value that a histogram tells apart. Longer times count as this.
const MaxLatency = 24 * time.Hour

// NewHistogram returns an empty histogram of microseconds, exact to three digits.
func NewHistogram() *hdrhistogram.Histogram {
	return hdrhistogram.New(1, MaxLatency.Microseconds(), 3)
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
	return Latency{
		Count: h.TotalCount(), Missing: missing, Max: h.Max(), Encoded: string(encoded),
		P50: h.ValueAtPercentile(50), P90: h.ValueAtPercentile(90),
		P99: h.ValueAtPercentile(99), P999: h.ValueAtPercentile(99.9),
	}
}

// Histogram decodes the whole distribution.
func (l Latency) Histogram() (*hdrhistogram.Histogram, error) {
	if l.Encoded == "" {
		return NewHistogram(), nil
	}
	h, err := hdrhistogram.Decode([]byte(l.Encoded))
	if err != nil {
		return nil, fmt.Errorf("damaged histogram: %w", err)
	}
	return h, nil
}

// Strict returns a percentile (0 to 100) in microseconds, with missing messages counted as
// infinitely late. It is +Inf too where there is no data.
func (l Latency) Strict(percentile float64) float64 {
	h, err := l.Histogram()
	rank := math.Ceil(percentile/100*float64(l.Count+l.Missing) - 1e-9)
	if err != nil || l.Count == 0 || rank > float64(l.Count) {
		return math.Inf(1)
	}
	return float64(h.ValueAtPercentile(100 * rank / float64(l.Count)))
}
