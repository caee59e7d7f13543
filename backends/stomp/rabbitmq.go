package stomp

import (
	"context"
	"math"

	"mqbench/backends"
	"mqbench/backends/rabbitmq"
	"mqbench/backends/stomp/wire"
)

var rabbitMQ = &dialect{
	name:     "rabbitmq",
	server:   "RabbitMQ/",
	describe: describeRabbitMQ,
	program:  func(backends.Target) backends.Program { return rabbitmq.STOMPProgram() },
	requeues: true,
	check:    within(math.MaxUint8, 0),
	destination: func(q backends.Queue) string {
		if isTopic(q) {
			return "/topic/" + topicName(q)
		}
		return plainDestination(q)
	},
	// A SEND to /queue/ declares the queue. One to /amq/queue/ would be confirmed with the queue gone.
	sendHeaders: func(b wire.Buffer, q backends.Queue, level backends.Durability) wire.Buffer {
		if isTopic(q) {
			return b
		}
		return queueArguments(b, q, level)
	},
	expiry: func(b wire.Buffer, q backends.Queue) wire.Buffer {
		return b.Number("expiration", uint64(q.Expiry.Milliseconds()))
	},
	subscribe: func(b wire.Buffer, q backends.Queue, subscription int, level backends.Durability) wire.Buffer {
		if isTopic(q) {
			return durableSubscription(b, q, subscription, level)
		}
		return queueArguments(b.Header("destination", plainDestination(q)), q, level)
	},
	prefetch: func(t backends.Tuning) (string, int) { return "prefetch-count", min(t.Prefetch, math.MaxUint16) },
	remove:   removeRabbitMQ,
}

// queueType is quorum where a sync is asked for, since a classic queue confirms without one.
func queueType(level backends.Durability) string {
	if level == backends.Synced {
		return "quorum"
	}
	return "classic"
}

func queueArguments(b wire.Buffer, q backends.Queue, level backends.Durability) wire.Buffer {
	b = b.Header("x-queue-type", queueType(level))
	if q.Priorities > 0 {
		b = b.Number("x-max-priority", uint64(q.Priorities))
	}
	return b
}

func durableSubscription(b wire.Buffer, q backends.Queue, subscription int, level backends.Durability) wire.Buffer {
	return queueArguments(b, q, level).Header("destination", "/topic/"+topicPattern(q, subscription)).
		Header("x-queue-name", subscriptionName(q, subscription)).Header("durable", "true").Header("auto-delete", "false")
}

// removeRabbitMQ makes the queue a durable subscription and ends that, which deletes the queue.
func removeRabbitMQ(ctx context.Context, s *session, q backends.Queue, subscription int, level backends.Durability) error {
	frames := wire.Buffer{}.Start("SUBSCRIBE").Header("id", "0").Header("ack", "client").Number("prefetch-count", 1)
	frames = durableSubscription(frames, q, subscription, level).End().Start("UNSUBSCRIBE").Header("id", "0")
	return s.request(ctx, durableSubscription(frames, q, subscription, level), nil)
}

func describeRabbitMQ(level backends.Durability) (backends.Capabilities, error) {
	confirm := "A classic queue has taken the persistent message, with no sync, and the broker has sent a receipt."
	priority := backends.By("the priority header and x-max-priority")
	if level == backends.Synced {
		confirm = "A quorum queue has synced the message, and the broker has sent a receipt."
		priority = backends.Lacking("a quorum queue takes no x-max-priority, and in 4.2 has no strict priorities")
	}
	topic := backends.By("durable subscriptions to amq.topic")
	return backends.Capabilities{
		Product: "RabbitMQ (STOMP plugin)", Confirm: confirm, Order: backends.OrderPerQueue,
		// The limit on a frame includes its headers.
		MaxMessageBytes: rabbitmq.MaxMessageBytes - 1<<20,
		OtherProtocols:  backends.By(rabbitmq.BridgeSetting),
		Features: map[backends.Feature]backends.Support{
			backends.FanOut:         topic,
			backends.ExactRouting:   topic,
			backends.PatternRouting: topic,
			backends.Priority:       priority,
			backends.Retry:          backends.By("NACK"),
			backends.DeadLetter:     backends.Untested("STOMP cannot set a queue's x-delivery-limit"),
			backends.Expiry:         backends.By("the expiration header"),
			backends.Replay:         backends.Lacking("an acknowledged message leaves a classic or quorum queue"),
			backends.Deduplication:  backends.Lacking("queues do not detect duplicates"),
		},
	}, nil
}
