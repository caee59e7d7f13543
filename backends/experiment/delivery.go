package experiment

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"mqbench/backends"
)

// Confirms looks whether a confirm is the broker's own word. It freezes the broker, so it runs alone.
func Confirms(b *bench) Finding {
	const n = 100
	sent := numbered(0, n+1)
	b.send(sent[:n]...)
	if b.Cluster == nil {
		if b.Target.URL != "" && b.Target.Durability == backends.None && !b.Capabilities.Emulator {
			b.abandon(backends.Unsupported("at the level none, only freezing the broker tells its confirm from a completed write"))
		}
		arrived, _ := compare(b.read(0, n), sent)
		return found(arrived == n, "%d sends were confirmed, and %d of them arrived", n, arrived)
	}
	var confirmed atomic.Bool
	done := make(chan struct{})
	b.eachNode("freezing the broker", b.Cluster.Pause)
	go func() {
		defer close(done)
		b.send(sent[n])
		confirmed.Store(true)
	}()
	early := b.within(quiet, confirmed.Load)
	b.eachNode("thawing the broker", b.Cluster.Resume)
	<-done
	if early {
		return found(false, "A send to a frozen broker counted as confirmed, so the producer does not hear from the broker")
	}
	return found(true, "%d sends were confirmed. One more, to a broker frozen for %s, was confirmed only once that ran again", n, seconds(quiet))
}

// eachNode does its step even in an abandoned experiment, so that no node stays frozen.
func (b *bench) eachNode(step string, do func(context.Context, int) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(b.ctx), removalLimit)
	defer cancel()
	for node := range b.Target.Nodes {
		b.ok(step, do(ctx, node))
	}
}

// crashTimeout is how long a broker that relies on heart-beats waits for a crashed consumer.
const crashTimeout = 6 * time.Second

// crash sends the messages, and has a consumer take the first and die without a word.
func (b *bench) crash(acknowledge bool, sent ...backends.Message) (crashed time.Time) {
	b.queue.Lease = shortLease
	b.send(sent...)
	usual := b.tuning
	b.tuning.Prefetch, b.tuning.AckBatch, b.tuning.Timeout = 1, 1, crashTimeout
	consumer := b.join(0)
	if b.tuning = usual; consumer == nil {
		return time.Now()
	}
	defer consumer.Abort()
	ctx, cancel := context.WithTimeout(b.ctx, b.Patience)
	defer cancel()
	got := make([]backends.Delivery, 1)
	if _, err := consumer.Receive(ctx, got); b.ok("receiving", err) && acknowledge {
		b.ok("acknowledging", answer(b.ctx, consumer, got[0].Handle, true))
		b.sleep(quiet / 4) // The handler is at work.
	}
	return time.Now()
}

// Redelivery times the return of a message whose consumer has crashed.
func Redelivery(b *bench) Finding {
	crashed := b.crash(false, numbered(0, 1)...)
	got := b.read(0, 1)
	if len(got) == 0 {
		return found(false, "The message of a crashed consumer reached no other within %s", seconds(b.Patience))
	}
	took := seconds(got[0].at.Sub(crashed))
	clock := "heart-beat timeout"
	limit := crashTimeout
	if b.Capabilities.Leased {
		clock, limit = "lease", shortLease
	}
	finding := found(true, "A consumer with a %s of %s dropped its connection while it held a message. Another had it %s later",
		clock, seconds(limit), took)
	finding.Figure = took
	return finding
}

// AtMostOnce looks whether a message that was acknowledged before a crash stays away.
func AtMostOnce(b *bench) Finding {
	b.crash(true, numbered(0, 1)...)
	later := numbered(1, 1)
	b.send(later...)
	in := b.listen(0, 1, accept)
	in.await(1)
	b.sleep(shortLease + quiet)
	if slices.ContainsFunc(in.collectAll(later), func(a arrival) bool { return a.number() == 0 }) {
		return found(false, "A consumer acknowledged a message and crashed while handling it, and the message came again")
	}
	return found(true, "A consumer acknowledged a message and crashed while handling it. The next consumer got a later message, and never that one")
}

// SlowHandler looks whether a message stays with a live consumer that outlasts the lease.
func SlowHandler(b *bench) Finding {
	const handling = 2 * shortLease
	b.queue.Lease = shortLease
	var taken atomic.Bool
	in := b.listen(0, 2, func(arrival) bool {
		if !taken.Swap(true) {
			b.sleep(handling)
		}
		return true
	})
	b.sleep(quiet) // The two settle who gets what.
	sent := numbered(0, 1)
	b.send(sent...)
	b.within(b.Patience, taken.Load)
	b.sleep(handling)
	got := in.collectAll(sent)
	if len(got) < 2 {
		return found(true, "A handler held a message for %s while a second consumer waited, and it was not delivered again. Limits of minutes are not tested",
			seconds(handling))
	}
	slices.SortFunc(got, func(a, b arrival) int { return a.at.Compare(b.at) })
	return found(false, "A handler took %s under a lease of %s that it did not extend. The message was delivered again after %s, and so handled twice",
		seconds(handling), seconds(shortLease), seconds(got[1].at.Sub(got[0].at)))
}

func retry(b *bench) Finding {
	const refusals = 2
	b.send(numbered(0, 1)...)
	deliveries := 0
	got := b.listen(0, 1, func(arrival) bool {
		deliveries++
		return deliveries > refusals
	}).collect(refusals + 1)
	if len(got) != refusals+1 {
		return found(false, "A message that was to be refused twice and then accepted had %d deliveries", len(got))
	}
	return found(true, "A message that was refused twice came back each time, the first time after %s, and not once it was accepted",
		seconds(got[1].at.Sub(got[0].at)))
}

func deadLetter(b *bench) Finding {
	b.queue.MaxDeliveries = 3
	sent := numbered(0, 1)
	b.send(sent...)
	// The consumer stays, as some brokers move a message only when it is next asked for.
	failing := b.listen(0, 1, func(arrival) bool {
		b.sleep(10 * time.Millisecond) // A broker with no limit would otherwise be flooded.
		return false
	})
	failing.await(b.queue.MaxDeliveries)
	dead := b.read(backends.DeadLetters, 1)
	failing.close()
	arrived, extra := compare(dead, sent)
	return found(arrived == 1 && extra == 0 && len(failing.seen()) == b.queue.MaxDeliveries,
		"With a limit of %d, a message that always fails had %d deliveries, and the dead-letter queue then held %d",
		b.queue.MaxDeliveries, len(failing.seen()), len(dead))
}

func deduplication(b *bench) Finding {
	const n = 10
	b.queue.Deduplicate = true
	sent := numbered(0, n+1)
	for i := range sent {
		sent[i].ID = "id-" + string(sent[i].Body)
	}
	b.send(sent[:n]...)
	b.closeProducer()
	// The last message is new, and comes behind any repeats.
	b.send(sent...)
	in := b.listen(0, 1, accept)
	b.within(b.Patience, func() bool { return slices.ContainsFunc(in.seen(), func(a arrival) bool { return a.number() == n }) })
	got := len(in.collectAll(sent)) - 1
	return found(got == n, "Two producers sent the same %d IDs, and %d messages arrived", n, got)
}
