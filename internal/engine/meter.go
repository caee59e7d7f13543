package engine

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"mqbench/backends"
	"mqbench/internal/ledger"
	"mqbench/results"
)

// meter holds a trial's times and counts, apart from the ledger. Clients update it once a batch.
// A message is measured if it was due in the window.
type meter struct {
	// endToEnd holds measured messages until the timeline takes them; late holds those due after
	// the window, which only the timeline shows.
	endToEnd, late         *timing
	confirm, lag, draining *timing
	classes                []*timing

	// sentInWindow, owedInWindow and unsentInWindow count measured messages and their copies.
	sentInWindow, owedInWindow, unsentInWindow atomic.Int64
	// These count measured messages that got that far before the window's end.
	confirmedInWindow, deliveredInWindow, bytesInWindow atomic.Int64
	// These count warm-up messages that got that far only in the window.
	carriedConfirmed, carriedDelivered atomic.Int64
	// untimed counts measured deliveries that enter no latency figure.
	untimed atomic.Int64
	// These count all that was due after warm-up, and deliveredSoFar what was carried too.
	confirmedSoFar, deliveredSoFar atomic.Int64
	// warmUpDelivered is only for pacing the warm-up and showing its progress.
	warmUpDelivered atomic.Int64

	unsent, corrupt, foreign, deadLettered, reconnects atomic.Int64

	// measuredArrived counts measured deliveries however late, and repeats refusals and replays.
	sentInAll, measuredArrived, repeats atomic.Int64
	// producersWaited is the nanoseconds that flat-out producers waited in the window.
	producersWaited atomic.Int64

	lastDue, lastConfirm, lastDelivery instant
	// consumerBroke is when a connection last failed, perhaps with messages leased to it.
	consumerBroke instant
	// heldUntil keeps messages due before it out of latency, because mqbench held them back.
	heldUntil instant
	// consumerLeft says that what a consumer held may now come back among later messages.
	consumerLeft atomic.Bool
	// backlogDraining sends confirm times to draining.
	backlogDraining atomic.Bool
}

func newMeter(classes int) *meter {
	shards := min(runtime.GOMAXPROCS(0), 4)
	m := &meter{
		endToEnd: newTiming(shards), late: newTiming(1),
		confirm: newTiming(shards), lag: newTiming(shards), draining: newTiming(1),
	}
	for range classes {
		m.classes = append(m.classes, newTiming(1))
	}
	return m
}

// idleFor is the time without a confirm or a delivery, counted from since at the earliest.
func (m *meter) idleFor(since, now time.Duration) time.Duration {
	return now - max(since, m.lastConfirm.get(), m.lastDelivery.get())
}

func (m *meter) sent(t *trial, producer int, first uint64, dues []time.Duration, now time.Duration) {
	start, end := t.windowStart.get(), t.windowEnd.get()
	lag, count, owed := m.lag.begin(producer), 0, 0
	for i, due := range dues {
		if due >= start && due < end {
			lag.add(now - due)
			count++
			owed += t.layout.Copies(first + uint64(i))
		}
	}
	lag.end()
	m.lastDue.raise(dues[len(dues)-1])
	m.sentInAll.Add(int64(len(dues)))
	m.sentInWindow.Add(int64(count))
	m.owedInWindow.Add(int64(owed))
}

func (m *meter) confirmed(t *trial, producer int, s *session, first uint64, n int, now time.Duration) {
	start, end := t.windowStart.get(), t.windowEnd.get()
	confirm, draining := m.confirm.begin(producer), m.draining.begin(0)
	measured, later := 0, 0
	for seq := first; seq < first+uint64(n); seq++ {
		switch slot := s.slot(seq); {
		case slot.due < start:
		case slot.due < end:
			confirm.add(now - slot.sentAt)
			measured++
		default:
			later++
			if m.backlogDraining.Load() {
				draining.add(now - slot.sentAt)
			}
		}
	}
	confirm.end()
	draining.end()
	m.lastConfirm.set(now)
	m.confirmedSoFar.Add(int64(measured + later))
	if now < end {
		m.confirmedInWindow.Add(int64(measured))
		if now >= start {
			m.carriedConfirmed.Add(int64(n - measured - later))
		}
	}
}

func (m *meter) delivered(t *trial, c *consumer, now time.Duration) {
	start, end, heldUntil := t.windowStart.get(), t.windowEnd.get(), m.heldUntil.get()
	dead := c.subscription == backends.DeadLetters
	endToEnd, late := m.endToEnd.begin(c.id), m.late.begin(0)
	var warmUp, carried, measured, later, untimed, bytes int64
	for i := range c.arrivals {
		a := &c.arrivals[i]
		timed := a.Due >= heldUntil && !dead && !a.Remote
		switch {
		case !a.First:
		case a.Due < start && now >= start:
			carried++
		case a.Due < start:
			warmUp++
		case a.Due >= end:
			if later++; timed {
				late.add(now - a.Due)
			}
		default:
			measured, bytes = measured+1, bytes+int64(a.Bytes)
			if timed {
				endToEnd.add(now - a.Due)
			} else {
				untimed++
			}
			if len(m.classes) > 0 && a.Due >= heldUntil && !a.Remote {
				m.timeClass(a, now)
			}
		}
	}
	endToEnd.end()
	late.end()
	if warmUp+carried+measured+later > 0 {
		m.lastDelivery.set(now)
	} else if c.arrivals[0].Replayed {
		m.repeated(t, len(c.arrivals), now)
	}
	m.measuredArrived.Add(measured)
	if dead {
		m.deadLettered.Add(warmUp + carried + measured + later)
	}
	m.warmUpDelivered.Add(warmUp)
	m.untimed.Add(untimed)
	m.deliveredSoFar.Add(carried + measured + later)
	if now < end {
		m.deliveredInWindow.Add(measured)
		m.carriedDelivered.Add(carried)
		m.bytesInWindow.Add(bytes)
	}
}

// repeated counts refusals and replays as progress, but no more of them than the messages can
// account for, so that a broker that redelivers for ever cannot keep a drain waiting.
func (m *meter) repeated(t *trial, n int, now time.Duration) {
	w := t.Workload
	if m.repeats.Add(int64(n)) <= m.sentInAll.Load()*int64(w.Subscriptions*(w.MaxDeliveries+3)) {
		m.lastDelivery.set(now)
	}
}

func (m *meter) timeClass(a *ledger.Arrival, now time.Duration) {
	class := m.classes[a.Class].begin(0)
	class.add(now - a.Due)
	class.end()
}

// timing is a histogram in shards, so that clients on different cores seldom wait for each other.
type timing struct{ shards []shard }

type shard struct {
	mu        sync.Mutex
	histogram *hdrhistogram.Histogram
	_         [48]byte // Its own cache line.
}

func newTiming(shards int) *timing { return &timing{shards: make([]shard, shards)} }

// recording adds a batch of times. It takes the shard's lock only when it has something to record,
// and records a run of equal times at once.
type recording struct {
	shard *shard
	value time.Duration
	count int64
	held  bool
}

func (t *timing) begin(client int) recording {
	return recording{shard: &t.shards[client%len(t.shards)]}
}

func (r *recording) add(d time.Duration) {
	if d != r.value {
		r.flush()
		r.value = d
	}
	r.count++
}

func (r *recording) flush() {
	if r.count == 0 {
		return
	}
	if !r.held {
		r.shard.mu.Lock()
		r.held = true
		if r.shard.histogram == nil {
			r.shard.histogram = results.NewHistogram()
		}
	}
	_ = r.shard.histogram.RecordValues(results.Micros(r.value), r.count) // Micros keeps it in range.
	r.count = 0
}

func (r *recording) end() {
	if r.flush(); r.held {
		r.shard.mu.Unlock()
	}
}

// moveTo adds what has been recorded to into. spare is an empty histogram that takes each shard's
// place in turn, so that no client waits for a merge; another is returned.
func (t *timing) moveTo(into, spare *hdrhistogram.Histogram) *hdrhistogram.Histogram {
	for i := range t.shards {
		s := &t.shards[i]
		s.mu.Lock()
		if s.histogram != nil {
			s.histogram, spare = spare, s.histogram
		}
		s.mu.Unlock()
		if spare.TotalCount() > 0 {
			into.Merge(spare)
			spare.Reset()
		}
	}
	return spare
}

// take returns what has been recorded.
func (t *timing) take() *hdrhistogram.Histogram {
	total := results.NewHistogram()
	t.moveTo(total, results.NewHistogram())
	return total
}
