package experiment

import (
	"errors"
	"time"

	"mqbench/backends"
)

func expiry(b *bench) Finding {
	const wait = 5 * time.Second
	b.queue.Expiry = time.Second
	old := numbered(0, 10)
	b.send(old...)
	b.sleep(wait)
	in := b.listen(0, 1, accept)
	// A fresh message shows that the queue works. On a busy machine one may expire too.
	if !b.within(b.Patience, func() bool {
		b.send(numbered(len(old), 1)...)
		return b.within(quiet, func() bool { return len(in.seen()) > 0 })
	}) {
		b.ok("receiving", errors.New("not even a fresh message arrived"))
	}
	survived, _ := compare(in.collect(1), old)
	return found(survived == 0, "Of %d messages kept for %s, %d arrived when a consumer came after %s. A fresh one did arrive",
		len(old), seconds(b.queue.Expiry), survived, seconds(wait))
}

func replay(b *bench) Finding {
	rewinder, able := b.Broker.(backends.Rewinder)
	if !able {
		return found(false, "The adapter cannot rewind a subscription")
	}
	b.queue.Retain = true
	sent := numbered(0, 100)
	b.send(sent...)
	b.listen(0, 1, accept).collectAll(sent)
	if unasked := b.read(0, 0); len(unasked) > 0 {
		b.ok("receiving", errors.New("acknowledged messages came again without a rewind"))
	}
	b.ok("rewinding", rewinder.Rewind(b.ctx, b.queue))
	arrived, extra := compare(b.read(0, len(sent)), sent)
	return found(arrived == len(sent) && extra == 0,
		"%d messages were read and acknowledged. After a rewind, %d deliveries brought %d of them again", len(sent), arrived+extra, arrived)
}
