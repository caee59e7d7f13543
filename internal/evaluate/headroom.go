package evaluate

import (
	"cmp"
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
	// A small need skips the tries below these, which any broker holds.
	easyRate, easyBandwidth = 2000, 4 << 20
	tryWarmup               = 500 * time.Millisecond
	tryLength               = 3 * time.Second
	// tryCost is the least that a try takes of HeadroomTime.
	tryCost = tryWarmup + tryLength
)

// bracket is what is known of the highest rate that holds.
type bracket struct {
	// low held, high did not, and next is to be tried.
	low, high, next float64
	// doubted means that next has missed once, in a way that a passing stall could explain.
	doubted bool
}

func (b *bracket) closed() bool { return b.high/b.low <= headroomPrecision }

// narrow takes in the try at the next rate.
func (b *bracket) narrow(t results.Trial, held bool) {
	switch {
	case held:
		b.low = b.next
	case !b.doubted && !overloaded(t):
		b.doubted = true
		return
	default:
		b.high = b.next
	}
	b.doubted, b.next = false, min(b.low*headroomStep, math.Sqrt(b.low*b.high))
	if !held && overloaded(t) {
		// What an overloaded broker carried is close to its limit.
		const margin = 1.2
		b.next = min(max(carried(t), b.low*margin), b.high/margin)
	}
}

// headroom searches upwards from the rate needed, and starts no try after HeadroomTime. Its tries
// enter the run as one trial.
func (h *hearing) headroom() {
	needed, limit := h.Needs.peakRate(), h.Needs.limit()
	course := results.Search{Percentile: limit.Percentile, LimitMicros: limit.Latency.Microseconds(), Rate: needed}
	easy := min(easyRate, easyBandwidth/float64(h.Needs.load.MeanSize()))
	b := bracket{low: needed, high: math.Inf(1), next: max(needed*headroomStep, easy)}
	kept, best, hindered := len(h.run.Trials), h.held, false
	var began time.Time
	for spent := time.Duration(0); !b.closed() && spent < h.HeadroomTime; spent = max(spent+tryCost, time.Since(began)) {
		t := h.try(b.next)
		if h.over() {
			break
		}
		if t.Verdict == results.Broken {
			h.fail("at %s: %s", results.FormatRate(b.next), t.Finding)
			best = t
			break
		}
		miss, latency := h.Needs.miss(t), t.Latency.EndToEnd
		course.Points = append(course.Points, results.SearchPoint{
			Offered: b.next, Delivered: t.Rate.Delivered, Seconds: t.Seconds, P50: latency.P50, P99: latency.P99, Held: miss == "", Reason: miss,
		})
		if t.Status == results.Failed {
			break
		}
		if miss == "" {
			// A short try can hold while it falls a little behind.
			best, course.Rate = t, max(course.Rate, min(b.next, carried(t)))
		} else {
			hindered = t.HasNote(harnessBusy) || t.HasNote(machineBusy)
		}
		b.narrow(t, miss == "")
		// The clock starts with the first try, so not with a broker that it had to wait for.
		began = cmp.Or(began, t.StartedAt, time.Now())
	}
	course.Converged = b.closed()
	h.verdict.Headroom, h.verdict.HeadroomAtLeast = course.Rate/needed, !course.Converged || hindered

	best.Workload, best.Search, best.Load.Mode, best.Load.Rate = checkHeadroom, &course, results.ModeSearch, 0
	h.run.Trials = append(h.run.Trials[:kept], best)
	h.run.Planned = len(h.run.Trials)
}

func (h *hearing) try(rate float64) results.Trial {
	w := h.Needs.loadAt(rate)
	w.Name, w.Warmup, w.Duration = checkHeadroom+" at "+results.FormatRate(rate), tryWarmup, tryLength
	// The drain limit also bounds how long overloaded producers catch up.
	w.Drain = min(w.Drain, tryLength)
	return h.trial(w)
}

// overloaded reports whether a try fell behind by more than a passing stall would leave it.
func overloaded(t results.Trial) bool {
	behind := t.Status == results.Invalid || t.HasNote(engine.NoteBacklogGrew)
	return behind && carried(t) < 0.8*t.Load.Rate
}
