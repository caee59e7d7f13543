package ledger

import "time"

// Counts are totals. From Delivered on they are summed over subscriptions.
type Counts struct {
	Sent, Confirmed, Rejected, Unknown int64

	Delivered, DeliveredBytes, UnknownArrived int64
	// Missing were confirmed and not delivered. Whether they are lost is for the drain to say.
	Missing                                             int64
	Duplicated, Replayed, Reordered, Misrouted, Refused int64
}

// Gap is a range of one producer's confirmed messages that a subscription lacks. Messages not
// meant for the subscription do not break a range.
type Gap struct {
	Producer, Subscription int
	First, Last            uint64
	// FirstAt and LastAt are about when they were confirmed.
	FirstAt, LastAt time.Duration
}

// Balance adds up the accounts, and lists the first maxGaps gaps.
func (l *Ledger) Balance(maxGaps int) (Counts, []Gap) {
	var total Counts
	var gaps []Gap
	for producer := range l.accounts {
		a := &l.accounts[producer]
		a.mu.Lock()
		total.add(a.counts)
		for subscription := range a.streams {
			settled, end := &a.streams[subscription].settled, uint64(a.counts.Sent)
			for seq := range a.unknown.without(&set{}, 0, end) {
				if settled.has(seq) && l.wants(subscription, seq) {
					total.UnknownArrived++
				}
			}
			var open *Gap
			for seq := range a.confirmed.without(settled, 0, end) {
				total.Missing++
				if open == nil || !l.adjoins(subscription, open.Last, seq) {
					if open = nil; len(gaps) == maxGaps {
						continue
					}
					gaps = append(gaps, Gap{Producer: producer, Subscription: subscription, First: seq, FirstAt: a.history.when(seq)})
					open = &gaps[len(gaps)-1]
				}
				open.Last, open.LastAt = seq, a.history.when(seq)
			}
		}
		a.mu.Unlock()
	}
	return total, gaps
}

// adjoins reports whether next is the first message after last that the subscription wants.
func (l *Ledger) adjoins(subscription int, last, next uint64) bool {
	for seq := last + 1; seq < next; seq++ {
		if l.wants(subscription, seq) {
			return false
		}
	}
	return true
}

func (c *Counts) add(other Counts) {
	c.Sent += other.Sent
	c.Confirmed += other.Confirmed
	c.Rejected += other.Rejected
	c.Unknown += other.Unknown
	c.Delivered += other.Delivered
	c.DeliveredBytes += other.DeliveredBytes
	c.Duplicated += other.Duplicated
	c.Replayed += other.Replayed
	c.Reordered += other.Reordered
	c.Misrouted += other.Misrouted
	c.Refused += other.Refused
}

// BacklogSince is the part of the backlog that was confirmed from about that time on.
func (l *Ledger) BacklogSince(since time.Duration) int64 {
	var owed int64
	for producer := range l.accounts {
		a := &l.accounts[producer]
		a.mu.Lock()
		first := a.history.firstSince(since)
		for i := range a.streams {
			for range a.confirmed.without(&a.streams[i].settled, first, uint64(a.counts.Sent)) {
				owed++
			}
		}
		a.mu.Unlock()
	}
	return owed
}
