package evaluate

import (
	"math"
	"time"

	"mqbench/internal/engine"
	"mqbench/results"
)

const (
	// The rate grows by headroomStep until it fails. The search ends once a rate that failed is
	// within headroomPrecision of one that held.
	headroomStep      = 4
	headroomPrecision = 1.25
	// firstHeadroomRate saves a small need the tries that any broker holds.
	firstHeadroomRate = 2000
	tryWarmup         = 500 * time.Millisecond
	tryLength         = 3 * time.Second
	// tryCost is the least that a try takes of HeadroomTime.
	tryCost = tryWarmup + tryLength
)

// headroom searches upwards from the rate needed, and starts no try after HeadroomTime. Its tries
// enter the run as one trial.
func (h *hearing) headroom() {
	needed, limit := h.Needs.peakRate(), h.Needs.limit()
	course := results.Search{Percentile: limit.Percentile, LimitMicros: limit.Latency.Microseconds()}
	kept, best := len(h.run.Trials), h.held
	low, high := needed, math.Inf(1)
	var spent time.Duration
	// doubted is a rate that missed in a way that a passing stall could explain.
	var doubted float64
	harnessBound := false
	for high/low > headroomPrecision && spent < h.HeadroomTime && !h.over() {
		rate := math.Min(max(low*headroomStep, firstHeadroomRate), math.Sqrt(low*high))
		if doubted > 0 {
			rate = doubted
		}
		t, took := h.try(rate)
		if spent += max(took, tryCost); h.over() {
			break
		}
		if t.Verdict == results.Broken {
			h.fail("at %s it %s", results.FormatRate(rate), t.Finding)
			best = t
			break
		}
		miss, latency := h.Needs.miss(t), t.Latency.EndToEnd
		course.Points = append(course.Points, results.SearchPoint{
			Offered: rate, Delivered: t.Rate.Delivered, Seconds: t.Seconds, P50: latency.P50, P99: latency.P99, Held: miss == "", Reason: miss,
		})
		if t.Status == results.Failed {
			break
		}
		switch {
		case miss == "":
			low, best, doubted = rate, t, 0
		case doubted == 0 && !overloaded(t):
			doubted = rate
		default:
			high, doubted, harnessBound = rate, 0, hasNote(t, "harness-busy")
		}
	}
	course.Rate, course.Converged = low, high/low <= headroomPrecision
	h.verdict.Headroom, h.verdict.HeadroomAtLeast = low/needed, !course.Converged || harnessBound

	best.Workload, best.Search, best.Load.Mode, best.Load.Rate = checkHeadroom, &course, results.ModeSearch, 0
	h.run.Trials = append(h.run.Trials[:kept], best)
	h.run.Planned = len(h.run.Trials)
}

// try returns a short trial at a rate, and how long it took without the start of a broker.
func (h *hearing) try(rate float64) (results.Trial, time.Duration) {
	w := h.Needs.loadAt(rate)
	w.Name, w.Warmup, w.Duration = checkHeadroom+" at "+results.FormatRate(rate), tryWarmup, tryLength
	// The drain limit also bounds how long overloaded producers catch up.
	w.Drain = min(w.Drain, tryLength)
	t := h.trial(w)
	if t.StartedAt.IsZero() {
		return t, 0
	}
	return t, time.Since(t.StartedAt)
}

// overloaded reports whether a try fell behind by more than a passing stall would leave it.
func overloaded(t results.Trial) bool {
	behind := t.Status == results.Invalid || hasNote(t, engine.NoteBacklogGrew)
	return behind && t.Rate.Delivered < 0.8*t.Load.Rate*t.Load.Copies
}
