package engine

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"mqbench/internal/ledger"
	"mqbench/results"
)

// Part is one shard's result of a trial.
type Part struct {
	Shard int
	results.Trial
	// Open gives the ledger that was saved under Label.
	Open  func() (io.ReadCloser, error)
	Label string
}

// Join makes one trial of its parts, which are in the order of their shards and at least one. flaws
// say what is already known to be wrong with the set. Any flaw makes the trial invalid, and what is
// missing unseen rather than lost.
func Join(parts []Part, shards int, flaws []string) results.Trial {
	first := parts[0].Trial
	first.Share = nil
	if len(flaws) == 0 && (first.Status == results.Skipped || first.Status == results.Failed) &&
		!slices.ContainsFunc(parts, func(p Part) bool { return p.Status != first.Status }) {
		first.Finding = ""
		return first
	}
	j := joining{flaws: slices.Clone(flaws), shards: shards}
	for _, part := range parts {
		j.admit(part)
	}
	r := first
	if len(j.parts) > 0 {
		r = j.total()
	}
	if len(j.flaws) > 0 {
		r.Status, r.Reason = results.Invalid, strings.Join(j.flaws, "; ")
	}
	// A sharded trial has no faults, so a blank one judges it.
	if r.Verdict, r.Finding = new(trial).judge(r); len(j.flaws) > 0 && r.Verdict != results.Broken {
		r.Verdict, r.Finding = results.Inconclusive, "loss cannot be judged without every shard's whole part"
	}
	return r
}

type joining struct {
	shards int
	// parts are those that reached the engine.
	parts  []Part
	ledger ledger.Ledger
	flaws  []string
}

func (j *joining) flaw(shard int, format string, args ...any) {
	text := fmt.Sprintf("shard %d ", shard) + fmt.Sprintf(format, args...)
	if !slices.Contains(j.flaws, text) {
		j.flaws = append(j.flaws, text)
	}
}

func (j *joining) admit(p Part) {
	switch {
	case p.Status != results.OK && p.Status != results.Invalid || p.Share == nil || len(p.Share.Received) != j.shards:
		j.flaw(p.Shard, "did not finish (%s): %s", p.Status, p.Reason)
	case p.Share.Late != "":
		j.flaw(p.Shard, "was late: %s", p.Share.Late)
	case p.Share.ClockBehindSeconds > skewLimit.Seconds():
		j.flaw(p.Shard, "was late: its clock is at least %s behind another's", results.FormatSeconds(p.Share.ClockBehindSeconds))
	}
	if p.Share == nil || len(p.Share.Received) != j.shards {
		return
	}
	j.parts = append(j.parts, p)
	saved, err := p.Open()
	if err == nil {
		defer saved.Close()
		err = j.ledger.Join(saved, p.Label)
	}
	if err != nil {
		j.flaw(p.Shard, "has no usable ledger: %v", err)
	}
}

// total adds up the parts.
func (j *joining) total() results.Trial {
	r := j.parts[0].Trial
	r.Status, r.Reason, r.Share, r.Shards, r.Notes = results.OK, "", nil, j.shards, nil
	r.Messages, r.Rate, r.Harness, r.Series = results.Messages{}, results.Rate{}, results.Harness{}, results.Series{}
	r.Settings.Launch = map[string]string{"shards": strconv.Itoa(j.shards)}
	maps.Copy(r.Settings.Launch, j.parts[0].Settings.Launch)
	var owed, arrived, carried int64
	for _, p := range j.parts {
		r.Messages.Add(p.Messages)
		r.Rate.Add(p.Rate)
		r.Harness.Add(p.Harness)
		r.Series.Add(p.Series)
		r.Seconds, owed, arrived = max(r.Seconds, p.Seconds), owed+p.Share.Owed, arrived+p.Share.Arrived
		if carried += p.Share.Carried; p.Status == results.Invalid && r.Status == results.OK {
			r.Status, r.Reason = p.Status, fmt.Sprintf("in shard %d, %s", p.Shard, p.Reason)
		}
		for _, note := range p.Notes {
			if !r.HasNote(note.Code) {
				note.Text = fmt.Sprintf("Shard %d: %s", p.Shard, note.Text)
				r.Notes = append(r.Notes, note)
			}
		}
	}
	for i, backlog := range r.Series.Backlog {
		r.Series.Backlog[i] = max(0, backlog) // The shards' steps do not end at quite the same time.
	}
	firstDeliveries := r.Messages.Delivered
	j.account(&r)
	// A message that reached two shards was new to both. Which ones were due in the window is not
	// known, so all come off the rate.
	twice := max(0, firstDeliveries-r.Messages.Delivered)
	if twice > 0 && r.Rate.Delivered > 0 {
		distinct := max(0, 1-float64(twice)/(r.Rate.Delivered*r.Seconds))
		r.Rate.Delivered, r.Rate.DeliveredBytes = r.Rate.Delivered*distinct, r.Rate.DeliveredBytes*distinct
	}
	j.time(&r, max(owed-arrived, min(owed-arrived+twice, undelivered(r))), arrived)
	r.Notes = append(r.Notes, j.notes(r, arrived)...)
	carryBacklog(&r, carried)
	return r
}

// undelivered is the most deliveries that can have failed to happen, in the window or before it.
func undelivered(r results.Trial) int64 {
	m := r.Messages
	return m.Lost + m.Unseen + int64(math.Ceil(float64(m.Unsent+m.Rejected+m.Unknown)*r.Load.Copies))
}

func (j *joining) account(r *results.Trial) {
	counts, gaps := j.ledger.Balance(results.MaxLosses)
	for _, producer := range j.ledger.Standings() {
		if producer.Repeated {
			j.flaw(producer.Shard, "is repeated: more than one process sent its messages")
		}
	}
	// A handful of messages may all happen to stay at home.
	if len(j.flaws) == 0 && (counts.Missing > 0 || counts.Delivered >= int64(20*j.shards)) {
		for _, shard := range j.strangers() {
			j.flaw(shard, "shared no messages with shard 0: it ran at another time or on another broker")
		}
	}
	if j.parts[0].Shard != 0 && j.parts[0].Messages.Sent > 0 {
		j.flaw(0, "removes the queues, so those named %s_* may remain", j.parts[0].Share.Queues)
	}
	m := &r.Messages
	m.Delivered, m.DeliveredBytes = counts.Delivered, counts.DeliveredBytes
	m.Duplicated, m.UnknownArrived = counts.Duplicated, counts.UnknownArrived
	if len(j.flaws) == 0 && j.parts[0].Share.Drained {
		m.Lost, r.Losses = counts.Missing, new(trial).losses(gaps)
	} else {
		m.Unseen = counts.Missing
	}
	if len(j.flaws) == 0 && !j.parts[0].Share.Drained && counts.Missing == 0 {
		r.Status, r.Reason = results.Failed, stoppedServing
	}
}

// strangers lists the shards that no chain of messages links to shard 0. Every shard has a part.
func (j *joining) strangers() []int {
	linked, apart := []int{0}, []int{}
	for shard := 1; shard < j.shards; shard++ {
		apart = append(apart, shard)
	}
	for i := 0; i < len(linked); i++ {
		apart = slices.DeleteFunc(apart, func(shard int) bool {
			met := j.parts[shard].Share.Received[linked[i]]+j.parts[linked[i]].Share.Received[shard] > 0
			if met {
				linked = append(linked, shard)
			}
			return met
		})
	}
	return apart
}

func (j *joining) time(r *results.Trial, missing, arrived int64) {
	merge := func(of func(Part) results.Latency) results.Latency {
		var all []results.Latency
		for _, p := range j.parts {
			all = append(all, of(p))
		}
		return results.MergeLatency(all...)
	}
	r.Latency = results.Latencies{
		EndToEnd:    merge(func(p Part) results.Latency { return p.Latency.EndToEnd }),
		Confirm:     merge(func(p Part) results.Latency { return p.Latency.Confirm }),
		ScheduleLag: merge(func(p Part) results.Latency { return p.Latency.ScheduleLag }),
	}
	// Only a sample was timed, and those that never came weigh on it in proportion.
	sampled := cmp.Or(float64(r.Latency.EndToEnd.Count)/float64(max(arrived, 1)), 1)
	r.Latency.EndToEnd.Missing = int64(math.Ceil(float64(max(0, missing)) * sampled))
	r.Classes = slices.Clone(r.Classes)
	for i := range r.Classes {
		r.Classes[i].Latency = merge(func(p Part) (latency results.Latency) {
			if i < len(p.Classes) {
				latency = p.Classes[i].Latency
			}
			return latency
		})
	}
}

func (j *joining) notes(r results.Trial, arrived int64) []results.Note {
	burst, _ := strconv.Atoi(r.Settings.Workload["burst"])
	var notes noteList
	if len(j.flaws) == 0 {
		notes = deliveryNotes(r, burst)
	}
	notes.add(arrived > 0, noteSampled, "Run for longer to time more.",
		"End-to-end latency comes from the %s of %s messages that one shard both sent and received, so that no two clocks are compared.",
		results.FormatCount(r.Latency.EndToEnd.Count), results.FormatCount(arrived))
	behind := slices.MaxFunc(j.parts, func(a, b Part) int { return cmp.Compare(a.Share.ClockBehindSeconds, b.Share.ClockBehindSeconds) })
	notes.add(behind.Share.ClockBehindSeconds > r.Seconds/100, noteClocks, "Synchronise the clocks, or run for longer.",
		"The clock of shard %d is at least %s behind another's, which shifts the delivered rate.",
		behind.Shard, results.FormatSeconds(behind.Share.ClockBehindSeconds))
	return notes
}
