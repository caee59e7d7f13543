package backendtest

import (
	"context"
	"slices"
	"strings"
	"testing"

	"mqbench/backends"
)

func existingQueue(t *testing.T, s Subject) {
	_, adopts := s.Broker.(backends.Adopter)
	if support := s.Capabilities.Existing; support.Offered != adopts || support.Detail == "" {
		t.Fatalf("the broker is an Adopter: %t, and its capabilities say %+v", adopts, support)
	}
	if adopts {
		Borrow(t, s, s)
	}
}

// Borrow checks that a queue of the owner's comes unharmed through its use by the guest, whose
// account need not be able to create one.
func Borrow(t *testing.T, owner, guest Subject) {
	theirs, q := NewQueue(), NewQueue()
	// Reading a log takes nothing from its other readers.
	theirs.Retain, q.Existing = owner.Capabilities.Features[backends.Replay].Offered, theirs.Name
	if owner.Capabilities.Partitioned {
		theirs.Partitions = 2
	}
	adopt := func(ctx context.Context) (err error) {
		q, err = guest.Broker.(backends.Adopter).Adopt(ctx, q)
		return err
	}
	refused := func(state, want string) {
		t.Helper()
		if err := adopt(deadline(t)); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("adopting a queue that %s gave %v, want %q", state, err, want)
		}
	}
	if guest.Broker.Create(deadline(t), q) == nil {
		t.Fatal("a missing queue passed for created")
	}
	refused("is missing", "there is no")

	all := Numbered(6)
	earlier, ours, mixed, foreign := all[:1], all[1:3], all[3:], all[4:]
	planter := owner.Sender(t, owner.Create(t, theirs))
	planter.Send(t, earlier)
	if !theirs.Retain {
		refused("holds a message", "messages: 1")
		reader := owner.Consumer(t, theirs, 0)
		sameSet(t, Read(t, reader, 1), bodiesOf(earlier))
		refused("has a consumer", "consumers: 1")
		must(t, reader.Close())
	} else if owner.Target.Durability == backends.None {
		// Without a confirm, only a delivery shows that the message is in the log.
		owner.Expect(t, theirs, 0, earlier)
		all = all[1:]
	}
	Eventually(t, "the queue to be adopted", adopt)
	if q.Partitions != theirs.Partitions {
		t.Fatalf("adopted %d partitions of %d", q.Partitions, theirs.Partitions)
	}

	guest.Sender(t, guest.Create(t, q)).Send(t, ours)
	guest.Create(t, q)
	info, err := guest.Broker.Inspect(deadline(t), q)
	if must(t, err); info.Durability != "" && !owner.Target.Durability.AtLeast(info.Durability) {
		t.Errorf("a queue made as %s passes for %s", owner.Target.Durability, info.Durability)
	}
	guest.Expect(t, q, 0, ours)

	planter.Send(t, mixed)
	must(t, guest.meetForeign(t, q, mixed[:1]).Close())
	guest.meetForeign(t, q, nil).Abort()
	guest.remove(t, q)
	if theirs.Retain {
		foreign = all
	}
	owner.Expect(t, theirs, 0, foreign)
}

// meetForeign acknowledges its own messages singly, and returns once it has received another, with
// any behind that one prefetched.
func (s Subject) meetForeign(t *testing.T, q backends.Queue, own []backends.Message) backends.Consumer {
	tuning, got := Tuning, make([]backends.Delivery, 1)
	tuning.AckBatch = 1
	consumer, err := s.Broker.Consumer(deadline(t), q, 0, tuning)
	for must(t, err); ; must(t, consumer.Ack(deadline(t), []backends.Handle{got[0].Handle})) {
		_, err := consumer.Receive(deadline(t), got)
		if must(t, err); !slices.Contains(bodiesOf(own), string(got[0].Body)) {
			return consumer
		}
	}
}
