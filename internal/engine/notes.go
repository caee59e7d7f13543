package engine

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"mqbench/results"
)

// The codes of the notes that a trial can carry.
const (
	NoteBacklogGrew = "backlog-grew"
	noteDrift       = "drift"
	noteHarnessBusy = "harness-busy"
	noteMachineBusy = "machine-busy"
	noteScheduleLag = "schedule-lag"
	noteFewSamples  = "few-samples"
	noteSendErrors  = "send-errors"
	noteForeign     = "foreign"
	noteReordered   = "reordered"
	noteRewound     = "rewound"
	noteUnsynced    = "weaker-settings"
	noteSampled     = "sampled"
	noteClocks      = "clocks-differ"
)

type noteList []results.Note

func (l *noteList) add(applies bool, code, remedy, format string, args ...any) {
	if applies {
		*l = append(*l, results.Note{Code: code, Text: fmt.Sprintf(format, args...), Remedy: remedy})
	}
}

// shortOf reports whether one rate falls short of another by more than what may be on its way when
// the window ends: 2% beyond a steady lag, a quarter of a second's worth, or a burst from each producer.
func shortOf(rate, target, seconds, lag float64, bursts int) bool {
	return (target-rate)*seconds > max(target*(0.02*seconds+lag), target*backlogSeconds, float64(bursts))
}

// steadyLag is the seconds that messages took from the window's start on. A broker that stays that
// far behind is slow, and not overloaded. A lag of half the window cannot be told from growth.
func steadyLag(r results.Trial) float64 {
	for step, median := range r.Series.P50 {
		if median > 0 && float64(step)*r.Series.StepSeconds < r.Seconds/2 {
			return float64(min(median, r.Latency.EndToEnd.P50)) / 1e6
		}
	}
	return 0
}

// missedRate reports whether a fixed rate was missed with no fault.
func (t *trial) missedRate(r results.Trial) bool {
	w := t.Workload
	lag := min(steadyLag(r), float64(r.Latency.ScheduleLag.P50+r.Latency.Confirm.P50)/1e6)
	return !w.Rate.Max && len(w.Faults) == 0 && shortOf(r.Rate.Confirmed, r.Rate.Offered, t.spans().confirming, lag, len(t.steady())*w.Burst)
}

// carryBacklog adds to the delivered rate the warm-up messages that came within the window, if the
// broker was behind. They took the place of measured ones, and without them the rate could read 0.
func carryBacklog(r *results.Trial, carried int64) {
	if carried == 0 || r.Messages.Delivered == 0 || !r.HasNote(NoteBacklogGrew) && r.Status != results.Invalid && r.Load.Mode != results.ModeMax {
		return
	}
	rate := float64(carried) / r.Seconds
	r.Rate.Delivered += rate
	r.Rate.DeliveredBytes += rate * float64(r.Messages.DeliveredBytes) / float64(r.Messages.Delivered)
}

// harnessLimits reports whether mqbench's own CPU may have set the rate.
func (t *trial) harnessLimits(r results.Trial) bool {
	harness, broker := r.Harness.CPUSeconds/r.Seconds, 0.0
	if r.Cost != nil {
		broker = r.Cost.CPUSeconds / r.Seconds
	} else if t.Target.URL == "" {
		return false // The broker's work is done in this process, or cannot be told from it.
	}
	crowded := harness > broker && harness+broker > 0.85*float64(runtime.NumCPU())
	// A client is one goroutine, so it can be at its limit while other cores idle.
	producers := float64(len(t.steady()))
	consumers := float64(r.Load.Consumers) * producers / float64(r.Load.Producers)
	waited := time.Duration(t.meter.producersWaited.Load()).Seconds() / r.Seconds / producers
	producersPinned := t.Workload.Rate.Max && waited < 0.1 && harness > 0.9*producers
	return crowded || producersPinned || harness > 0.9*(producers+consumers)
}

// deliveryNotes are those that rest on all of a trial's deliveries, which no single shard sees.
func deliveryNotes(r results.Trial, burst int) (notes noteList) {
	load, timed := r.Load, r.Latency.EndToEnd.Count
	if load.Mode == results.ModeMax || load.Consumers == 0 || len(load.Faults) > 0 {
		return nil
	}
	behind := shortOf(r.Rate.Delivered, r.Rate.Confirmed*load.Copies, r.Seconds, steadyLag(r), load.Producers*burst)
	notes.add(behind, NoteBacklogGrew,
		"Lower the rate, or add consumers.", "Consumers fell behind, so latency depends on the length of the trial.")
	notes.add(timed > 0 && timed < 1000, noteFewSamples, "Raise the duration or the rate.",
		"Fewer than 1,000 messages were timed in a trial, so its p99 and above rest on a handful.")
	return notes
}

// notes lists the reasons to doubt the figures of a trial that ran to its end.
func (t *trial) notes(r results.Trial) []results.Note {
	var notes noteList
	if t.Shard == nil {
		notes = deliveryNotes(r, t.Workload.Burst)
	}
	note := notes.add
	w, m, count := t.Workload, r.Messages, results.FormatCount
	calm := len(w.Faults) == 0
	endToEnd, lag := r.Latency.EndToEnd, r.Latency.ScheduleLag

	drift := t.drift(r)
	note(calm && drift != "", noteDrift, "Read the timeline, and run for longer to see where it settles.", "%s", drift)

	note(t.harnessLimits(r), noteHarnessBusy, "Add producers and consumers, or use a machine with more cores.",
		"mqbench's own CPU was a limit, so the broker may be faster than shown.")
	// A restart and a loop device cost CPU that is booked to nobody.
	note(calm && t.sampler.othersCPU()/r.Seconds > 0.2*float64(runtime.NumCPU()), noteMachineBusy,
		"Close other programs and run again.", "Other programs took more than a fifth of the machine's CPU.")
	note(calm && !w.Rate.Max && w.Client.Linger == 0 && lag.P99 > 2000 && lag.P99 > endToEnd.P99/2, noteScheduleLag,
		"Close other programs, or raise the client's window if confirms are slow.",
		"Most of the p99 latency passed before messages were sent: the machine was busy or the window was full.")

	note(calm && w.Rate.Max && w.Count == 0 && r.Rate.Confirmed*r.Seconds < float64(20*w.Client.Batch), noteFewSamples,
		"Raise --duration, or lower --batch.", "Fewer than 20 batches fitted in the window, so the rate is coarse.")

	note(calm && m.Rejected+m.Unknown > 0, noteSendErrors, "Read the broker's log.",
		"With no fault, %s sends were rejected and %s have an unknown outcome%s.", count(m.Rejected), count(m.Unknown), t.because())
	note(m.Foreign > 0, noteForeign, "Find out who else sends to these queues.",
		"%s messages were not this trial's, and enter no other figure.", count(m.Foreign))
	note(m.Reordered > 0, noteReordered, "Do not rely on order with these settings.",
		"%s messages arrived out of the order that the target promises.", count(m.Reordered))
	skipped := t.faults.beforeRewind - m.Lost - m.Unseen
	note(skipped > 0, noteRewound, "Rewind consumers after such a failure.",
		"%s confirmed messages arrived only after mqbench rewound the log: a consumer that resumes where it was would skip them.", count(skipped))
	note(t.info.Durability != "" && !t.info.Durability.AtLeast(t.Target.Durability), noteUnsynced, "Change the broker's settings, or ask for that level.",
		"The broker's own settings give only the level %s.", t.info.Durability)
	return notes
}

// drift compares the first and the last quarter of a long, steady window.
func (t *trial) drift(r results.Trial) string {
	steps := min(int(r.Seconds/r.Series.StepSeconds), len(r.Series.P50))
	if r.Seconds < 30 || len(t.Workload.Steps) > 0 || steps < 4 {
		return ""
	}
	ends := func(column []int64) (first, last int64) {
		median := func(part []int64) int64 { return slices.Sorted(slices.Values(part))[len(part)/2] }
		return median(column[:steps/4]), median(column[steps-steps/4 : steps])
	}
	if first, last := ends(r.Series.Delivered); last*10 < first*8 {
		return fmt.Sprintf("Throughput fell from %s to %s msg/s during the trial.", results.FormatCount(first), results.FormatCount(last))
	}
	if first, last := ends(r.Series.P50); !t.Workload.Rate.Max && last > 2*first && last > first+1000 {
		return fmt.Sprintf("Median latency rose from %s to %s during the trial.", results.FormatMicros(float64(first)), results.FormatMicros(float64(last)))
	}
	return ""
}
