// Package ledger accounts for every message of a trial. Its memory follows the gaps in what was
// confirmed and delivered, not the number of messages.
package ledger

import (
	"sync"
	"sync/atomic"
	"time"
)

// Layout says which messages are meant for whom.
type Layout struct {
	// Queues holds each producer's queue.
	Queues        []int
	Subscriptions int
	// Routes, unless empty, says for each route which subscriptions want it. A message's route is
	// its sequence number modulo the number of routes.
	Routes     [][]bool
	JudgeOrder bool
	// Shards, unless empty, holds the shard that runs each producer. The ledger then sees only a part
	// of the deliveries, and takes a bit for every message. Sender is this process, and is not 0.
	Shards []int
	Sender uint16
}

// Copies returns how many subscriptions want the message with that sequence number.
func (l *Layout) Copies(seq uint64) int {
	if len(l.Routes) == 0 {
		return l.Subscriptions
	}
	copies := 0
	for _, wanted := range l.Routes[seq%uint64(len(l.Routes))] {
		if wanted {
			copies++
		}
	}
	return copies
}

// Ledger is safe for concurrent use.
type Ledger struct {
	layout   Layout
	accounts []account
	backlog  atomic.Int64
}

// account holds one producer's messages. Sequence numbers count from 0.
type account struct {
	mu                 sync.Mutex
	confirmed, unknown set
	counts             Counts
	streams            []stream
	history            history
	// sender is a process that has sent as this producer, and mixed says that another has too.
	sender uint16
	mixed  bool
}

// stream is what one subscription has had from one producer.
type stream struct {
	// settled holds what was delivered, and what was never meant for this subscription.
	settled set
	// refused holds messages that a handler has failed and that have not come through since.
	refused map[uint64]struct{}
	order   order
}

// New makes an empty ledger.
func New(layout Layout) *Ledger {
	l := &Ledger{}
	l.open(layout)
	return l
}

func (l *Ledger) open(layout Layout) {
	l.layout, l.accounts = layout, make([]account, len(layout.Queues))
	for i := range l.accounts {
		l.accounts[i].streams = make([]stream, layout.Subscriptions)
	}
}

func (l *Ledger) sharded() bool { return len(l.layout.Shards) > 0 }

// Backlog is the number of deliveries that confirmed messages still owe. In a shard it is those that
// its own call for less those that it has had from anyone: it may be negative, and the shards' add up.
func (l *Ledger) Backlog() int64 { return l.backlog.Load() }

func (l *Ledger) wants(subscription int, seq uint64) bool {
	routes := l.layout.Routes
	return len(routes) == 0 || routes[seq%uint64(len(routes))][subscription]
}

// Send enters a producer's next n messages, before they leave.
func (l *Ledger) Send(producer, n int) {
	a := &l.accounts[producer]
	a.mu.Lock()
	defer a.mu.Unlock()
	first := uint64(a.counts.Sent)
	a.counts.Sent += int64(n)
	a.sentBy(l.layout.Sender)
	if len(l.layout.Routes) == 0 {
		return
	}
	for subscription := range a.streams {
		for seq := first; seq < first+uint64(n); seq++ {
			if !l.wants(subscription, seq) {
				a.streams[subscription].settled.add(seq)
			}
		}
	}
}

// Outcome is what became of a send.
type Outcome uint8

// The outcomes.
const (
	Confirmed Outcome = iota
	Rejected
	Unknown
)

// Settle enters the one outcome of n sent messages from first on.
func (l *Ledger) Settle(producer int, first uint64, n int, outcome Outcome, at time.Duration) {
	a, end := &l.accounts[producer], first+uint64(n)
	a.mu.Lock()
	defer a.mu.Unlock()
	switch outcome {
	case Rejected:
		a.counts.Rejected += int64(n)
	case Unknown:
		a.counts.Unknown += int64(n)
		a.unknown.addRange(first, end)
	case Confirmed:
		a.counts.Confirmed += int64(n)
		a.confirmed.addRange(first, end)
		owed := 0
		if l.sharded() {
			for seq := first; seq < end; seq++ {
				owed += l.layout.Copies(seq)
			}
			l.backlog.Add(int64(owed))
			return
		}
		for i := range a.streams {
			// A delivery can overtake its confirm.
			owed += n - a.streams[i].settled.countRange(first, end)
		}
		l.backlog.Add(int64(owed))
		a.history.note(end, at, a.owes)
	}
}

// owes reports whether any confirmed message in the range is undelivered.
func (a *account) owes(first, end uint64) bool {
	for i := range a.streams {
		for range a.confirmed.without(&a.streams[i].settled, first, end) {
			return true
		}
	}
	return false
}

// Arrival is an intact message that a consumer has received.
type Arrival struct {
	Identity
	Bytes int
	// Replayed says that a log was read again.
	Replayed bool
	// Disturbed excuses the message from order.
	Disturbed bool
	// Remote says that another shard sent it.
	Remote bool
	// First is set by Deliver on the first delivery to a subscription that the message is meant for.
	First bool
}

// Deliver enters what a subscription of a queue has received.
func (l *Ledger) Deliver(queue, subscription int, arrivals []Arrival) {
	for len(arrivals) > 0 {
		n := 1
		for n < len(arrivals) && arrivals[n].Producer == arrivals[0].Producer {
			n++
		}
		l.deliverFromOne(queue, subscription, arrivals[:n])
		arrivals = arrivals[n:]
	}
}

func (l *Ledger) deliverFromOne(queue, subscription int, arrivals []Arrival) {
	producer := arrivals[0].Producer
	a := &l.accounts[producer]
	s, paid := &a.streams[subscription], int64(0)
	a.mu.Lock()
	defer a.mu.Unlock()
	for i := range arrivals {
		m := &arrivals[i]
		a.sentBy(m.Sender)
		switch m.First = false; {
		case l.layout.Queues[producer] != queue || !l.wants(subscription, m.Seq):
			a.counts.Misrouted++
		case s.settled.add(m.Seq):
			m.First = true
			a.counts.Delivered++
			a.counts.DeliveredBytes += int64(m.Bytes)
			if l.sharded() || a.confirmed.has(m.Seq) {
				paid++
			}
			if l.layout.JudgeOrder && !m.Replayed && !m.Disturbed && s.order.late(m.Lane, m.Seq) {
				a.counts.Reordered++
			}
			if s.refused != nil {
				delete(s.refused, m.Seq)
			}
		case m.Replayed:
			a.counts.Replayed++
		default:
			a.counts.Duplicated++
		}
	}
	l.backlog.Add(-paid)
}

// Refuse says whether a handler fails this delivery, and counts it if so. A message fails either
// always or only on its first delivery.
func (l *Ledger) Refuse(subscription int, id *Identity, always bool) bool {
	a := &l.accounts[id.Producer]
	s := &a.streams[subscription]
	a.mu.Lock()
	defer a.mu.Unlock()
	if !always {
		if _, again := s.refused[id.Seq]; again || s.settled.has(id.Seq) {
			return false
		}
		if s.refused == nil {
			s.refused = map[uint64]struct{}{}
		}
		s.refused[id.Seq] = struct{}{}
	}
	a.counts.Refused++
	return true
}
