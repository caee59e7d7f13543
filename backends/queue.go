package backends

import (
	"cmp"
	"strings"
	"time"
)

// Queue is what producers send to: a table, an exchange with its queues, a topic or a stream.
type Queue struct {
	// Name is unique to a trial. It is at most 40 of a-z, 0-9 and _, and starts with a letter.
	// Whatever else the adapter makes for the queue has a name that starts with it.
	Name string
	// Existing, unless empty, is the user's own queue or topic, which clients use in place of one
	// called Name. It has one subscription and asks for no feature. Create never makes or changes it,
	// and Remove never deletes it: they see only to what is mqbench's own, such as a consumer group.
	Existing string
	// Partitions is at least 1, and exactly 1 unless the target is Partitioned.
	Partitions int
	// Subscriptions has at least one entry. Each gets its own copy of every message that it matches,
	// from Create on, whether or not a consumer is connected.
	Subscriptions []Subscription
	// Lease is how long a consumer may hold a message, on brokers that time it.
	Lease time.Duration
	// Priorities is the number of levels in use, or 0. Message.Priority is below it.
	Priorities int
	// MaxDeliveries, unless 0, moves a message to the subscription DeadLetters once that many
	// deliveries of it have been refused.
	MaxDeliveries int
	// Expiry, unless 0, is how long an undelivered message is kept.
	Expiry time.Duration
	// Retain keeps acknowledged messages, so that a rewind delivers them again.
	Retain bool
	// Deduplicate drops a message whose ID the broker has already seen.
	Deduplicate bool
}

// Subscription is one group of competing consumers.
type Subscription struct {
	// Binding selects messages by Message.Route: words of a-z and 0-9 between dots, where * stands
	// for one word. Either every subscription of a queue has a binding, or none has.
	Binding string
}

// DeadLetters is the subscription index of a queue's dead letters. MaxDeliveries needs a queue with
// a single subscription.
const DeadLetters = -1

// Matches reports whether the subscription is meant to get a message with this route.
func (s Subscription) Matches(route string) bool {
	if s.Binding == "" {
		return true
	}
	want, got := strings.Split(s.Binding, "."), strings.Split(route, ".")
	if len(want) != len(got) {
		return false
	}
	for i, word := range want {
		if word != "*" && word != got[i] {
			return false
		}
	}
	return true
}

// Place is the name of the queue, topic or stream that clients use.
func (q Queue) Place() string { return cmp.Or(q.Existing, q.Name) }

// Routed reports whether the queue's subscriptions have bindings.
func (q Queue) Routed() bool { return q.Subscriptions[0].Binding != "" }

// Needs lists the features that the queue asks of a broker.
func (q Queue) Needs() []Feature {
	var needs []Feature
	need := func(feature Feature, asked bool) {
		if asked {
			needs = append(needs, feature)
		}
	}
	patterns := false
	for _, s := range q.Subscriptions {
		patterns = patterns || strings.Contains(s.Binding, "*")
	}
	need(FanOut, len(q.Subscriptions) > 1 && !q.Routed())
	need(ExactRouting, q.Routed() && !patterns)
	need(PatternRouting, patterns)
	need(Priority, q.Priorities > 0)
	need(DeadLetter, q.MaxDeliveries > 0)
	need(Expiry, q.Expiry > 0)
	need(Replay, q.Retain)
	need(Deduplication, q.Deduplicate)
	return needs
}
