package evaluate

import (
	"fmt"
	"math"
	"strings"

	"mqbench/internal/engine"
	"mqbench/internal/search"
	"mqbench/results"
)

// The codes of the notes that say that the broker was not the only limit.
const (
	harnessBusy = "harness-busy"
	machineBusy = "machine-busy"
)

// excusable is how many times slower other programs are taken to make a broker, at most.
const excusable = 10

// load judges rate and latency. A first try that holds settles it. After one that does not, two
// must hold in a row: a passing stall condemns no backend, and a lucky try acquits none.
func (h *hearing) load() {
	var misses []string
	excused := false
	for holds := 0; len(misses) < 2; {
		t := h.trial(h.Needs.load)
		miss := h.Needs.miss(t)
		switch {
		case h.over():
			return
		case t.Verdict == results.Broken:
			h.fail("%s", t.Finding)
			return
		case t.Status == results.Skipped:
			h.fail("%s", t.Reason)
			h.featureMissing = true
			return
		case t.Status == results.Failed:
			h.halt("its trial failed: " + t.Reason)
			return
		case miss != "":
			misses, excused = append(misses, miss), excused || h.Needs.excuses(t)
		case holds < len(misses):
			holds++
		default:
			h.hold(t, misses)
			return
		}
	}
	figures := fmt.Sprintf("%s (on another try, %s)", h.Needs.against(misses[1]), misses[0])
	if excused {
		h.halt("its speed, since other programs were using the CPU: " + figures)
	} else {
		h.fail("%s", figures)
	}
}

// excuses reports whether other programs could be why a trial missed.
func (n Needs) excuses(t results.Trial) bool {
	inReach := carried(t)*excusable >= t.Load.Rate &&
		(n.P99 == 0 || t.Latency.EndToEnd.Strict(99) <= excusable*float64(n.P99.Microseconds()))
	return t.HasNote(machineBusy) && inReach
}

// miss says why a trial did not hold the load, or nothing if it did.
func (n Needs) miss(t results.Trial) string {
	if t.Status == results.OK && t.Verdict == results.Kept && t.HasNote(engine.NoteBacklogGrew) {
		return fmt.Sprintf("consumers got only %s", results.FormatRate(carried(t)))
	}
	return search.Miss(t, n.limit())
}

// carried is the rate of messages delivered, however many copies there are of each.
func carried(t results.Trial) float64 { return t.Rate.Delivered / t.Load.Copies }

// against puts a miss beside the need.
func (n Needs) against(miss string) string {
	if strings.HasPrefix(miss, "p99") {
		miss += ", over the " + results.FormatMicros(float64(n.limit().Latency.Microseconds())) + " needed"
	}
	return "at " + results.FormatRate(n.load.MeanRate()) + ", " + miss
}

func (h *hearing) hold(t results.Trial, misses []string) {
	text := fmt.Sprintf("it held %s with a p99 of %s",
		results.FormatRate(h.Needs.load.MeanRate()), results.FormatMicros(t.Latency.EndToEnd.Strict(99)))
	if len(misses) > 0 {
		text += " in two tries of three (in the other, " + misses[0] + ")"
	}
	h.meet("%s", text)
	h.held, h.verdict.Cost, h.verdict.BillableRequests = t, t.Cost, billed(t)
	h.verdict.CPUCores = cores(t)

	adopt := results.Settings{Options: t.Settings.Options, Broker: t.Settings.Broker, Client: with(nil, t.Settings.Client)}
	for key, value := range t.Settings.Workload {
		if name, shared := strings.CutPrefix(key, "client."); shared {
			adopt.Client[name] = value
		}
	}
	h.verdict.Adopt = &adopt
}

func cores(t results.Trial) float64 {
	if t.Cost == nil {
		return 0
	}
	return t.Cost.CPUSeconds / t.Seconds
}

// bill runs the load on an emulator for the one figure that carries over to the real service.
func (h *hearing) bill() {
	t := h.trial(h.Needs.load)
	switch {
	case h.over():
	case t.Status != results.OK:
		// Batches fill up under overload, so the count would not be that of the rate needed.
		h.leaveOpen("its billable requests, as the emulator did not carry the load: %s", t.Reason)
	default:
		h.held, h.verdict.BillableRequests = t, billed(t)
	}
}

// billed gives the billable requests per million messages, or 0. The gauge is a running count that
// includes set-up, so only its rise within the measured window counts.
func billed(t results.Trial) float64 {
	count, step := t.Series.Gauges["billable_requests"], t.Series.GaugeStepSeconds
	if len(count) == 0 || t.Rate.Confirmed == 0 {
		return 0
	}
	last := min(len(count), int(t.Seconds/step)) - 1
	if last < 1 {
		return 0
	}
	return math.Round((count[last] - count[0]) / (float64(last) * step * t.Rate.Confirmed) * 1e6)
}
