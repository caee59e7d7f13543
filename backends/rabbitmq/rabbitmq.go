// Package rabbitmq measures RabbitMQ's classic and quorum queues over AMQP 0-9-1.
package rabbitmq

import (
	"strconv"

	"mqbench/backends"
)

// Backend is RabbitMQ through amqp091-go.
var Backend = backends.Backend{
	Name:    "rabbitmq",
	Summary: "RabbitMQ classic and quorum queues, over AMQP 0-9-1",
	Schemes: syntax.Schemes(),
	Options: []backends.Option{
		{
			Name: "queue", Default: "auto", Values: []string{"auto", classic, quorum},
			Help: "the queue type; auto is quorum when synced or replicated, and otherwise classic",
		},
		{
			Name: "max-message-mib", Default: strconv.Itoa(MaxMessageBytes >> 20), Check: backends.IntBetween(1, 512),
			Help: "max_message_size of a broker that mqbench starts, in MiB",
		},
		{Name: "stomp", Default: "false", Values: backends.Booleans, Help: "also run the STOMP plugin on a broker that mqbench starts"},
	},
	Describe: describe,
	Program:  program,
	Connect:  connect,
}

const (
	classic = "classic"
	quorum  = "quorum"
)

func queueType(t backends.Target) string {
	switch {
	case t.Options["queue"] != "auto":
		return t.Options["queue"]
	case t.Durability == backends.Synced || t.Nodes > 1:
		return quorum
	}
	return classic
}

func maxMessageBytes(t backends.Target) int { return t.Options.Int("max-message-mib") << 20 }

func describe(t backends.Target) (backends.Capabilities, error) {
	if err := offered(t); err != nil {
		return backends.Capabilities{}, err
	}
	c := backends.Capabilities{
		Product: "RabbitMQ", Confirm: confirmMeaning(t), Order: backends.OrderPerQueue,
		Existing: backends.By("a passive declaration, which gives the queue's messages and consumers"),
		Features: map[backends.Feature]backends.Support{
			backends.FanOut:         backends.By("a fanout exchange with a queue for each subscription"),
			backends.ExactRouting:   backends.By("a direct exchange"),
			backends.PatternRouting: backends.By("a topic exchange"),
			backends.Priority:       backends.By("x-max-priority"),
			backends.Retry:          backends.By("basic.reject with requeue"),
			backends.DeadLetter:     backends.Lacking("a classic queue does not count deliveries; a quorum queue does"),
			backends.Expiry:         backends.By("x-message-ttl"),
			backends.Replay:         backends.Untested("a queue deletes what is acknowledged; RabbitMQ's streams keep it, but are not measured"),
			backends.Deduplication:  backends.Untested("queues do not deduplicate; the stream protocol does, but is not measured"),
			backends.Headers:        backends.By("the headers property"),
		},
	}
	if queueType(t) == quorum {
		c.Features[backends.Priority] = backends.By("the priority property: two levels served 2:1 up to RabbitMQ 4.2, 32 strict ones from 4.3")
		c.Features[backends.DeadLetter] = backends.By("x-delivery-limit, with at-least-once dead-lettering")
	}
	c.OtherProtocols = backends.Untested("STOMP is a plugin, which mqbench uses only on a broker that it starts with stomp=true")
	if t.URL == "" {
		c.MaxMessageBytes = maxMessageBytes(t)
		if t.Options.Bool("stomp") {
			c.OtherProtocols = backends.By(BridgeSetting)
		}
	}
	_, _, err := locate(t, backends.Endpoint{})
	return c, err
}

func offered(t backends.Target) error {
	switch kind := queueType(t); {
	case t.Nodes != 1 && t.Nodes != 3:
		return backends.Unsupported("RabbitMQ runs on 1 or 3 nodes")
	case kind == classic && t.Nodes > 1:
		return backends.Unsupported("a classic queue lives on one node; only quorum queues are replicated")
	case kind == classic && t.Durability == backends.Synced:
		return backends.Unsupported("a classic queue confirms without fsync, so it is at most written")
	case kind == quorum && t.Durability == backends.Written:
		return backends.Unsupported("a quorum queue always syncs before it confirms; ask for synced")
	}
	return nil
}

func confirmMeaning(t backends.Target) string {
	switch {
	case t.Durability == backends.None:
		return "The client has written the message to its socket. Publisher confirms are off."
	case t.Durability == backends.Written:
		return "A durable classic queue has written the message to a file without fsync, or a consumer has acknowledged it."
	case t.Nodes > 1:
		return "Two of the quorum queue's three members have synced the message to their logs."
	}
	return "The quorum queue has synced the message to its log."
}
