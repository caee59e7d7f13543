package experiment

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"mqbench/backends"
)

// crew is how many consumers compete in the experiments that have several.
const crew = 4

// compete feeds a crew of consumers in rounds until each has had work, as a broker may take seconds
// to share a queue out. The key of a message is its number modulo keys.
func (b *bench) compete(keys int, handle handler) (sent []backends.Message, in *inbox) {
	const round, fewestRounds = 80, 3
	if b.Capabilities.Partitioned {
		b.queue.Partitions = crew
	}
	in = b.listen(0, crew, handle)
	b.within(b.Patience, func() bool {
		messages := numbered(len(sent), round)
		for i := range messages {
			key := (len(sent) + i) % keys
			messages[i].Key, messages[i].Partition = "key"+strconv.Itoa(key), key%b.queue.Partitions
		}
		sent = append(sent, messages...)
		b.send(messages...)
		b.sleep(200 * time.Millisecond)
		return !in.await(len(sent)) || len(sent) >= fewestRounds*round && workers(in.seen()) == crew
	})
	return sent, in
}

// workers counts the consumers that handled anything.
func workers(arrivals []arrival) int {
	seen := map[int]bool{}
	for _, a := range arrivals {
		seen[a.consumer] = true
	}
	return len(seen)
}

// PointToPoint looks whether competing consumers share a queue, with each message going to one.
func PointToPoint(b *bench) Finding {
	sent, in := b.compete(40, func(arrival) bool {
		b.sleep(2 * time.Millisecond)
		return true
	})
	got := in.collect(len(sent))
	arrived, extra := compare(got, sent)
	return found(arrived == len(sent) && extra == 0 && workers(got) > 1,
		"%d of %d consumers shared %d messages: %d arrived, and %d came twice", workers(got), crew, len(sent), arrived, extra)
}

// distribute sends the messages, and says what each subscription got of those meant for it.
func (b *bench) distribute(sent []backends.Message) (exact bool, counts string) {
	b.send(sent...)
	var inboxes []*inbox
	for subscription := range b.queue.Subscriptions {
		inboxes = append(inboxes, b.listen(subscription, 1, accept))
	}
	var parts []string
	exact = true
	for i, subscription := range b.queue.Subscriptions {
		want := slices.DeleteFunc(slices.Clone(sent), func(m backends.Message) bool { return !subscription.Matches(m.Route) })
		arrived, extra := compare(inboxes[i].collect(len(want)), want)
		exact = exact && arrived == len(want) && extra == 0
		part := fmt.Sprintf("%d of %d", arrived, len(want))
		if subscription.Binding != "" {
			part = subscription.Binding + " got " + part
		}
		if extra > 0 {
			part += fmt.Sprintf(" and %d others", extra)
		}
		parts = append(parts, part)
	}
	return exact, strings.Join(parts, ", ")
}

func fanOut(b *bench) Finding {
	b.queue.Subscriptions = make([]backends.Subscription, 3)
	exact, counts := b.distribute(numbered(0, 100))
	return found(exact, "Three subscriptions, with no consumer connected during the sends, got: %s", counts)
}

func routing(bindings ...string) Experiment {
	routes := []string{"eu.new", "us.new", "us.old"}
	return func(b *bench) Finding {
		b.queue.Subscriptions = nil
		for _, binding := range bindings {
			b.queue.Subscriptions = append(b.queue.Subscriptions, backends.Subscription{Binding: binding})
		}
		sent := numbered(0, 30)
		for i := range sent {
			sent[i].Route = routes[i%len(routes)]
		}
		exact, counts := b.distribute(sent)
		return found(exact, "Ten messages went to each of %s. The subscription to %s", strings.Join(routes, ", "), counts)
	}
}

func priority(b *bench) Finding {
	const backlog, urgent = 300, 20
	b.queue.Priorities = 2
	sent := numbered(0, backlog+urgent)
	for i := range sent[backlog:] {
		sent[backlog+i].Priority = 1
	}
	b.send(sent...)
	b.sleep(quiet) // Without confirms, the last may still be on their way.
	first, last := 0, 0
	for i, a := range b.listen(0, 1, accept).collectAll(sent) {
		if a.number() >= backlog {
			first, last = cmp.Or(first, i+1), i+1
		}
	}
	return found(last <= backlog/2, "%d urgent messages sent behind a backlog of %d came in places %d to %d", urgent, backlog, first, last)
}
