package experiment

import (
	"slices"
	"time"
)

// overtaken counts the messages that were first handled after a later one of the same lane.
func overtaken(arrivals []arrival, lanes int) int {
	late, highest, seen := 0, map[int]int{}, map[int]bool{}
	for _, a := range arrivals {
		n := a.number()
		if !seen[n] && n < highest[n%lanes] {
			late++
		}
		seen[n], highest[n%lanes] = true, max(highest[n%lanes], n)
	}
	return late
}

// unlessPromised keeps luck from passing for a guarantee.
func unlessPromised(promised bool, finding Finding) Finding {
	if !promised && finding.Outcome == Yes {
		finding.Outcome, finding.Evidence = Partly, finding.Evidence+" this time, but the broker does not promise that"
	}
	return finding
}

// Order looks whether one consumer gets one producer's messages in the order sent.
func Order(b *bench) Finding {
	sent := numbered(0, 300)
	b.send(sent...)
	late := overtaken(b.listen(0, 1, accept).collectAll(sent), 1)
	return unlessPromised(b.Capabilities.Order.Holds(),
		found(late == 0, "Of %d messages with one key, from one producer to one consumer, %d came out of order", len(sent), late))
}

// orderKeys is odd, so that a broker that deals messages out by turns keeps no key on one consumer.
const orderKeys = 7

// unevenly handles messages at speeds that differ enough for one to overtake another.
func (b *bench) unevenly(a arrival) bool {
	if b.sleep(time.Millisecond); a.number()%10 == 0 {
		b.sleep(30 * time.Millisecond)
	}
	return true
}

// SharedOrder looks whether competing consumers handle a whole queue in the order sent.
func SharedOrder(b *bench) Finding {
	sent, in := b.compete(orderKeys, b.unevenly)
	got := in.collectAll(sent)
	late := overtaken(got, 1)
	return found(late == 0, "%d consumers at uneven speeds finished %d of %d messages after a later one", workers(got), late, len(sent))
}

// KeyOrder looks whether competing consumers handle the messages of each key in the order sent.
func KeyOrder(b *bench) Finding {
	sent, in := b.compete(orderKeys, b.unevenly)
	got := in.collectAll(sent)
	late := overtaken(got, orderKeys)
	return unlessPromised(b.Capabilities.Order.HoldsPerKey(), found(late == 0,
		"%d consumers at uneven speeds, on %d keys, finished %d of %d messages after a later one of the same key",
		workers(got), orderKeys, late, len(sent)))
}

// OrderAfterRedelivery looks whether the message of a crashed consumer keeps its place.
func OrderAfterRedelivery(b *bench) Finding {
	sent := numbered(0, 20)
	b.crash(false, sent...)
	b.sleep(quiet) // The broker has to notice the dropped connection.
	got := b.listen(0, 1, accept).collectAll(sent)
	place := 1 + slices.IndexFunc(got, func(a arrival) bool { return a.number() == 0 })
	late := overtaken(got, 1)
	return unlessPromised(b.Capabilities.Order.Holds(), found(late == 0,
		"A consumer crashed holding the first of %d messages. The next consumer got that one in place %d, and %d out of order",
		len(sent), place, late))
}
