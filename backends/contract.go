package backends

import (
	"context"
	"time"
)

// Broker makes queues and opens clients. It is safe for concurrent use, and dials again by itself
// when the server has restarted. Every method returns soon after its context ends.
//
// The context of Producer and Consumer bounds the opening only. Each client has connections of its
// own, as a separate application would, and tries every node of a cluster.
type Broker interface {
	// Inspect reads the version and settings that apply to a created queue. Recipes are checked
	// like external brokers: from what the server says, where the protocol allows.
	Inspect(ctx context.Context, q Queue) (Info, error)
	// Create makes whatever part of the queue is missing and keeps the rest, messages included.
	// Several processes may call it at once. On return the queue has all its replicas.
	Create(ctx context.Context, q Queue) error
	// Remove deletes exactly what Create made. What is already gone is no error. Where the protocol
	// cannot delete, it returns an Unsupported error that names what stays.
	Remove(ctx context.Context, q Queue) error
	Producer(ctx context.Context, q Queue, tuning Tuning, sink Sink) (Producer, error)
	// Consumer joins the subscription with that index in q.Subscriptions, or DeadLetters.
	Consumer(ctx context.Context, q Queue, subscription int, tuning Tuning) (Consumer, error)
	Close() error
}

// Info is what a running broker says of itself.
type Info struct {
	Version string
	// Durability is the level that the broker's own settings give, or empty if they cannot be read.
	Durability Durability
	// Broker and Client hold the effective settings that bear on speed or safety, under the names
	// that the broker and the client library use. They hold nothing that differs between two runs of
	// one target (names, ports, paths) and no credential.
	Broker, Client map[string]string
}

// Tuning holds the client settings that are alike across backends.
type Tuning struct {
	// Batch is the most messages in one Send, and in one request or transaction.
	Batch int
	// Window is the most unsettled messages of a producer. The engine enforces it.
	Window int
	// Prefetch is the most messages that a consumer takes ahead of acknowledging them.
	Prefetch int
	// AckBatch is the most handles in one Ack. At 1, Ack waits for the broker where it can.
	AckBatch int
	// MessageBytes is the largest body to come, for protocols that count in bytes.
	MessageBytes int
	// Timeout is how long a silent broker may take before the connection counts as broken.
	// Heart-beats and session timeouts derive from it.
	Timeout time.Duration
}

// Producer sends messages. One goroutine calls Send. It never retries, reconnects or waits for more
// messages, and it spends no goroutine or future on a message.
type Producer interface {
	// Send hands over messages with consecutive sequence numbers that follow the last call's, and
	// need not wait for their outcome. The slice is the adapter's during the call; what the messages
	// point to is the adapter's until they are settled or Close returns.
	//
	// An error means that the producer is broken. The engine then closes it and counts whatever is
	// unsettled as unknown. Every call gets the same context, and returns soon after that ends.
	Send(ctx context.Context, batch []Message) error
	// Close drops the connection without waiting for outcomes. It returns within about a second,
	// even if the broker hangs, and the sink is not called afterwards.
	Close() error
}

// Sink takes the outcomes of sends. It is safe for concurrent use and never blocks.
type Sink interface {
	// Settle reports, at most once for each message, the outcome of n messages from first on:
	// confirmed if err is nil, rejected if IsRejected(err), and otherwise unknown. An unknown outcome
	// also tells the engine that the producer is broken; n may be 0 to say only that.
	Settle(first uint64, n int, err error)
}

// Message is one message to send.
type Message struct {
	Seq  uint64
	Body []byte
	// Key is empty or the same for messages that belong in order. It is ASCII.
	Key string
	// Partition is below Queue.Partitions. The engine picks it from the key, or by turns.
	Partition int
	// Route is set on a routed queue.
	Route string
	// Priority is below Queue.Priorities. Higher is more urgent.
	Priority int
	// ID is set on a queue that deduplicates.
	ID      string
	Headers []Header
}

// Header is one application header. Its name is of a-z, 0-9 and _, and its value is UTF-8.
type Header struct{ Name, Value string }

// Consumer receives messages. One goroutine calls its methods. An error from any of them means that
// the consumer is broken, and the engine then closes it.
type Consumer interface {
	// Receive waits until there is at least one message, and fills into with what is at hand. What
	// the deliveries point to is valid until the next Receive. When the context ends it returns the
	// context's error, and the consumer is closed next.
	Receive(ctx context.Context, into []Delivery) (int, error)
	// Ack acknowledges deliveries. The engine answers every delivery, with Ack or Nack, in the
	// order received and before its next Receive, so a cumulative acknowledgement is right. Ack need
	// not wait for the broker, but must send them within about 10 ms, also while Receive waits.
	Ack(ctx context.Context, done []Handle) error
	// Close completes earlier acknowledgements and leaves. What is unacknowledged will be delivered
	// again. It returns within about two seconds, even if the broker hangs.
	Close() error
	// Abort stands in for Close when the consumer is to crash: it drops the connection and tells the
	// broker nothing.
	Abort()
}

// Delivery is one received message.
type Delivery struct {
	Body    []byte
	Headers []Header
	Handle  Handle
	// Replayed marks a message read again because the consumer's position was past the end of a log
	// that shrank.
	Replayed bool
}

// Handle identifies a delivery to the consumer that received it.
type Handle uint64

// Nacker is a Consumer on a target that offers Retry.
type Nacker interface {
	// Nack refuses one delivery. The broker delivers it again without waiting out the lease, or
	// dead-letters it after Queue.MaxDeliveries.
	Nack(ctx context.Context, failed Handle) error
}

// Rewinder is a Broker whose subscriptions are positions in a log.
type Rewinder interface {
	// Rewind moves every subscription to the oldest message kept. No consumer is connected. For a
	// queue without positions it returns an Unsupported error.
	Rewind(ctx context.Context, q Queue) error
}

// Adopter is a Broker that can use a Queue.Existing. The engine acknowledges its deliveries singly,
// and aborts the consumer at the first message that is not its own.
type Adopter interface {
	// Adopt comes before Create, and returns q with the partitions that the queue has. It refuses a
	// queue that is missing and, where consuming destroys messages, one that holds messages, has
	// consumers, or cannot be checked for them.
	Adopt(ctx context.Context, q Queue) (Queue, error)
}

// LeaderFinder is a Broker that can run as a cluster.
type LeaderFinder interface {
	// Leader returns the index of the node that takes writes for the queue's first partition.
	Leader(ctx context.Context, q Queue) (int, error)
}

// Promoter is a clustered Broker that elects no leader by itself.
type Promoter interface {
	// Promote makes the surviving node that is furthest ahead the leader, and the others follow it.
	// The lost node never takes part again.
	Promote(ctx context.Context, lost int) error
}

// Gauger is a Broker with figures of its own that are worth a timeline.
type Gauger interface {
	// Gauges is cheap enough to call every second. Names end in their unit: dead_rows, table_bytes.
	Gauges(ctx context.Context, q Queue) (map[string]float64, error)
}
