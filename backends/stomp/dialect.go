package stomp

import (
	"context"
	"fmt"
	"strings"

	"mqbench/backends"
	"mqbench/backends/stomp/wire"
)

// dialect is all that STOMP leaves to the server.
type dialect struct {
	name string
	// server starts the CONNECTED frame's server header.
	server   string
	describe func(backends.Durability) (backends.Capabilities, error)
	program  func(backends.Target) backends.Program
	// configured lists what the recipe sets. STOMP cannot read it back.
	configured func(backends.Durability) map[string]string

	// transactions means that a batch is one transaction with one receipt.
	transactions bool
	// peeks means that a subscription with a prefetch of 0 gets no messages.
	peeks bool
	// requeues means that a NACK has the message delivered again.
	requeues bool
	// groups means that messages with the same JMSXGroupID go to one consumer.
	groups bool
	// duplicateID is the header by which the broker knows a message that it has seen.
	duplicateID string

	// check refuses a queue that is past the limits of a feature.
	check func(backends.Queue) error
	// destination is where to send. A routed message's route follows it.
	destination func(backends.Queue) string
	// sendHeaders adds what every SEND of a producer carries.
	sendHeaders func(wire.Buffer, backends.Queue, backends.Durability) wire.Buffer
	// expiry adds the header that makes a message expire.
	expiry func(wire.Buffer, backends.Queue) wire.Buffer
	// subscribe adds a SUBSCRIBE's destination and whatever makes its queue.
	subscribe func(wire.Buffer, backends.Queue, int, backends.Durability) wire.Buffer
	// prefetch is the header that bounds unacknowledged messages, and its value.
	prefetch func(backends.Tuning) (string, int)
	// remove deletes a subscription's queue. It is nil where STOMP cannot.
	remove func(context.Context, *session, backends.Queue, int, backends.Durability) error
}

var dialects = map[string]*dialect{"activemq": activeMQ, "artemis": artemis, "rabbitmq": rabbitMQ}

// recognise returns the dialect of a server header, and the version in it.
func recognise(server string) (*dialect, string) {
	for _, d := range dialects {
		if rest, ok := strings.CutPrefix(server, d.server); ok {
			version, _, _ := strings.Cut(rest, " ")
			return d, version
		}
	}
	return generic, server
}

// generic asks for nothing but the specification and the customary /queue/ and persistent.
var generic = &dialect{
	name: "generic",
	describe: func(backends.Durability) (backends.Capabilities, error) {
		features := map[backends.Feature]backends.Support{}
		for _, feature := range backends.AllFeatures {
			features[feature] = backends.Untested("STOMP leaves it to the server, and cannot read an external one's settings")
		}
		return backends.Capabilities{
			Product:  "STOMP server",
			Confirm:  "The server has sent a receipt for a persistent message. What it did first is unverified.",
			Order:    backends.Unordered,
			Features: features,
		}, nil
	},
	check: func(q backends.Queue) error {
		if needs := q.Needs(); len(needs) > 0 {
			return backends.Unsupported("needs %s, which STOMP leaves to the server", needs[0])
		}
		return nil
	},
	destination: plainDestination,
	sendHeaders: func(b wire.Buffer, _ backends.Queue, _ backends.Durability) wire.Buffer { return b },
	subscribe: func(b wire.Buffer, q backends.Queue, _ int, _ backends.Durability) wire.Buffer {
		return b.Header("destination", plainDestination(q))
	},
	prefetch: func(backends.Tuning) (string, int) { return "", 0 },
}

// within makes a check for the most priorities and deliveries that a broker can be asked for.
func within(priorities, deliveries int) func(backends.Queue) error {
	return func(q backends.Queue) error {
		switch {
		case q.Priorities > priorities:
			return backends.Unsupported("needs %d priorities: the broker has %d", q.Priorities, priorities)
		case q.MaxDeliveries > deliveries:
			return backends.Unsupported("needs dead letters after %d deliveries: the most is %d", q.MaxDeliveries, deliveries)
		case q.MaxDeliveries > 0 && q.Routed():
			return backends.Unsupported("needs dead letters on a routed queue, which this backend does not set up")
		}
		return nil
	}
}

func plainDestination(q backends.Queue) string { return "/queue/" + q.Name }

// isTopic reports whether the broker has to copy or route the queue's messages.
func isTopic(q backends.Queue) bool { return len(q.Subscriptions) > 1 || q.Routed() }

// topicName is the name of a topic, or what comes before the route.
func topicName(q backends.Queue) string {
	if q.Routed() {
		return q.Name + ".to."
	}
	return q.Name + ".to.all"
}

// topicPattern selects the messages of one subscription. All three brokers take * for a word.
func topicPattern(q backends.Queue, subscription int) string {
	return topicName(q) + q.Subscriptions[subscription].Binding
}

func subscriptionName(q backends.Queue, subscription int) string {
	if !isTopic(q) {
		return q.Name
	}
	return fmt.Sprintf("%s.s%d", q.Name, subscription)
}
