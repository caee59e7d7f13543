// Package search finds the highest rate at which a broker holds a latency limit with a steady backlog.
package search

import (
	"fmt"
	"math"
	"slices"
	"time"

	"mqbench/internal/engine"
	"mqbench/results"
	"mqbench/workloads"
)

const (
	firstRate   = 250
	lowestRate  = 1
	highestRate = 100e6
	// precision is the ratio of the lowest failing rate to the highest holding one at which to stop.
	precision = 1.06
	// A short try has at least this length and, time allowing, this many messages.
	tryLength   = 2 * time.Second
	tryMessages = 200
	tryWarmup   = 500 * time.Millisecond
)

// retreats are the shares of the rate found that are tried, in turn, for the full duration. The
// first comes twice, so that one stall does not lower the result.
var retreats = []float64{1, 1, 0.95, 0.85, 0.65, 0.4, 0.2, 0.1}

// Try runs one workload at a fixed rate, on fresh queues, to the end of its drain.
type Try func(workloads.Workload) results.Trial

type search struct {
	workload workloads.Workload
	try      Try
	outcome  results.Search
	last     results.Trial
}

// Run doubles the rate until it fails, bisects, and confirms the result for the workload's whole
// duration. The trial that it returns is the confirming try, with the course of the search.
func Run(w workloads.Workload, try Try) results.Trial {
	s := &search{workload: w, try: try}
	s.outcome = results.Search{Percentile: w.Limit.Percentile, LimitMicros: w.Limit.Latency.Microseconds()}
	began := time.Now()
	low, high := s.bracket()
	if low > 0 && high < math.Inf(1) {
		low = s.bisect(low, high, s.holdsBriefly)
	}
	trial := s.confirm(low)
	s.outcome.Converged = s.outcome.Rate > 0 && high < math.Inf(1) && !s.aborted()
	trial.Search, trial.Load, trial.Settings.Workload = &s.outcome, w.Load(), w.Settings()
	trial.StartedAt = began.UTC().Truncate(time.Millisecond)
	if !s.outcome.Converged && !s.aborted() {
		trial.Status, trial.Reason = results.Invalid, "the search did not converge: "+s.whyNot(low)
	}
	return trial
}

// bracket returns a rate that holds, or 0, and a higher one that does not, or +Inf.
func (s *search) bracket() (low, high float64) {
	high = math.Inf(1)
	for rate := float64(firstRate); rate >= lowestRate && rate <= highestRate && !s.aborted(); {
		if s.holdsBriefly(rate) {
			low, rate = rate, rate*2
		} else {
			high, rate = rate, rate/2
		}
		if low > 0 && high < math.Inf(1) {
			break
		}
	}
	return low, high
}

// bisect narrows a rate that holds and one that does not, and returns the one that holds.
func (s *search) bisect(low, high float64, holds func(float64) bool) float64 {
	for high/low > precision && !s.aborted() {
		if middle := math.Sqrt(low * high); holds(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// confirm finds the highest rate up to brief that holds for the whole duration, since buffers can
// hide an overload from a short try. It returns that try, or else the last.
func (s *search) confirm(brief float64) results.Trial {
	var best results.Trial
	holdsFully := func(rate float64) bool {
		held := s.holds(rounded(rate), s.workload.Warmup, s.workload.Duration)
		if held {
			best, s.outcome.Rate = s.last, rounded(rate)
		}
		return held
	}
	for i := 0; i < len(retreats) && brief > 0 && s.outcome.Rate == 0 && !s.aborted(); i++ {
		if holdsFully(brief * retreats[i]) {
			s.bisect(brief*retreats[i], brief*retreats[max(i-1, 0)], holdsFully)
		}
	}
	if s.outcome.Rate == 0 || s.aborted() {
		return s.last
	}
	return best
}

// holdsBriefly gives a rate two chances, since a passing stall can spoil one.
func (s *search) holdsBriefly(rate float64) bool {
	w := s.workload
	// An overload shows only once the backlog has had time to grow past the limit.
	length := min(w.Duration, max(tryLength, 20*w.Limit.Latency, time.Duration(tryMessages/rate*float64(time.Second))))
	once := func() bool { return s.holds(rounded(rate), min(w.Warmup, tryWarmup), length) }
	return once() || !s.aborted() && once()
}

func (s *search) holds(rate float64, warmup, length time.Duration) bool {
	w := s.workload
	w.Rate, w.Warmup, w.Duration = workloads.Rate{PerSecond: rate}, warmup, length
	s.last = s.try(w)
	if s.aborted() {
		return false
	}
	latency, reason := s.last.Latency.EndToEnd, Miss(s.last, w.Limit)
	s.outcome.Points = append(s.outcome.Points, results.SearchPoint{
		Offered: rate, Delivered: s.last.Rate.Delivered, Seconds: s.last.Seconds,
		P50: latency.P50, P99: latency.P99, Held: reason == "", Reason: reason,
	})
	return reason == ""
}

// Miss says why a trial at a fixed rate did not hold the limit, or nothing if it did.
func Miss(t results.Trial, limit workloads.Limit) string {
	latency := t.Latency.EndToEnd.Strict(limit.Percentile)
	switch {
	case t.Status == results.Invalid:
		return fmt.Sprintf("only %s were confirmed", results.FormatRate(t.Rate.Confirmed))
	case t.Status != results.OK:
		return t.Reason
	case t.Verdict != results.Kept:
		return t.Finding
	case t.HasNote(engine.NoteBacklogGrew):
		return "the backlog grew"
	case math.IsInf(latency, 1):
		return "too many messages never arrived"
	case latency > float64(limit.Latency.Microseconds()):
		return fmt.Sprintf("p%g was %s", limit.Percentile, results.FormatMicros(latency))
	default:
		return ""
	}
}

// aborted reports whether the last try found something that matters more than the rate.
func (s *search) aborted() bool {
	ended := []results.Status{results.Failed, results.Interrupted, results.Skipped}
	return slices.Contains(ended, s.last.Status) || s.last.Verdict == results.Broken
}

func (s *search) whyNot(low float64) string {
	last := s.outcome.Points[len(s.outcome.Points)-1]
	switch {
	case last.Held:
		return "every rate held"
	case low == 0:
		return fmt.Sprintf("no rate held %s; at %s, %s", s.workload.Limit, results.FormatRate(last.Offered), last.Reason)
	default:
		return fmt.Sprintf("%s held briefly, but for the whole duration not even %s did: %s",
			results.FormatRate(low), results.FormatRate(last.Offered), last.Reason)
	}
}

// rounded keeps three digits.
func rounded(rate float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(rate))-2)
	return math.Round(rate/unit) * unit
}
