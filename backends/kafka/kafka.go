// Package kafka measures Apache Kafka: a topic for each queue and a consumer group for each
// subscription.
//
// It speaks through kafka-go's protocol package. That library's Writer and Reader keep one request
// in flight, wait on timers and allocate for every message, all of which would be measured.
package kafka

import (
	"context"
	"strconv"
	"sync"

	"mqbench/backends"
)

const (
	optionClient      = "client"
	optionCompression = "compression"
	optionInFlight    = "max-in-flight"
	optionMaxBytes    = "max-message-bytes"

	defaultClient = "kafka-go"
	franzClient   = "franz-go"

	// stockMaxBytes is Kafka's default limit on a record batch.
	stockMaxBytes = 1<<20 + 12
	clusterNodes  = 3
)

// Backend is Apache Kafka in KRaft mode.
var Backend = backends.Backend{
	Name:    "kafka",
	Summary: "Apache Kafka: partitioned logs read by consumer groups",
	Schemes: syntax.Schemes(),
	Options: []backends.Option{
		{
			Name: optionClient, Default: defaultClient, Values: []string{defaultClient, franzClient},
			Help: "the library that sends and fetches; franz-go's sends are idempotent",
		},
		{
			Name: optionCompression, Default: "none", Values: []string{"none", "gzip", "snappy", "lz4", "zstd"},
			Help: "the codec that producers compress each batch with",
		},
		{
			Name: optionInFlight, Default: "5", Check: backends.IntBetween(1, 100),
			Help: "the most produce requests that await an answer on one connection",
		},
		{
			Name: optionMaxBytes, Default: strconv.Itoa(stockMaxBytes), Check: backends.IntBetween(1<<10, 96<<20),
			Help: "the topic's max.message.bytes; raise it for bodies of 1 MiB or more",
		},
	},
	Describe: describe,
	Program:  program,
	Connect:  connect,
}

func describe(t backends.Target) (backends.Capabilities, error) {
	if t.Nodes != 1 && t.Nodes != clusterNodes {
		return backends.Capabilities{}, backends.Unsupported("Kafka runs on 1 node or %d", clusterNodes)
	}
	if idempotent(t) && t.Options.Int(optionInFlight) != franzInFlight {
		return backends.Capabilities{}, backends.Unsupported("franz-go's idempotent producer keeps %s at %d", optionInFlight, franzInFlight)
	}
	const noRouting = "every consumer group reads the whole topic; the broker filters nothing"
	caps := backends.Capabilities{
		Product:         "Apache Kafka",
		Confirm:         confirmMeaning(t),
		Order:           backends.OrderPartition,
		Partitioned:     true,
		MaxMessageBytes: t.Options.Int(optionMaxBytes) - batchHeaderBytes - recordOverhead,
		Existing:        backends.By("a consumer group of mqbench's own, which starts at the end of the topic"),
		OtherProtocols:  backends.Lacking("a broker speaks only Kafka's own protocol; any other takes a proxy or Kafka Connect"),
		Features: map[backends.Feature]backends.Support{
			backends.FanOut:         backends.By("a consumer group for each subscription"),
			backends.ExactRouting:   backends.Lacking(noRouting),
			backends.PatternRouting: backends.Lacking(noRouting),
			backends.Priority:       backends.Lacking("a partition is read in the order written"),
			backends.Retry:          backends.Untested("a consumer group cannot refuse one message; share groups can, and are not measured"),
			backends.DeadLetter:     backends.Lacking("a consumer group counts no deliveries; applications keep dead-letter topics themselves"),
			backends.Expiry:         backends.By("retention.ms and segment.ms, which drop whole segments, and a short log.retention.check.interval.ms"),
			backends.Replay:         backends.By("the log keeps what was read; reset the group's offsets"),
			backends.Deduplication:  backends.Lacking("idempotence drops a producer's own retries, not a second send of the same ID"),
			backends.Headers:        backends.By("record headers"),
		},
	}
	if t.URL == "" {
		return caps, nil
	}
	caps.Features[backends.Expiry] = backends.Untested(
		"retention.ms acts only at the broker's log.retention.check.interval.ms, 5 minutes by default")
	_, err := parseURL(t.URL)
	return caps, err
}

func confirmMeaning(t backends.Target) string {
	holder := "The broker has"
	if t.Nodes == clusterNodes {
		holder = "Every in-sync replica, at least two of three, has"
	}
	switch t.Durability {
	case backends.None:
		return "The client has written the request to its socket; the broker sends no answer (acks=0)."
	case backends.Written:
		return holder + " appended it to the log, without fsync (acks=all)."
	default:
		return holder + " appended it to the log and called fsync (acks=all, flush.messages=1)."
	}
}

// broker holds no connection: each call dials, so none can go stale.
type broker struct {
	target backends.Target
	access

	mu sync.Mutex
	// departed lists, by group, the members that closed since the group was last joined.
	departed map[string][]string
}

func connect(_ context.Context, t backends.Target, e backends.Endpoint) (backends.Broker, error) {
	b := &broker{target: t, access: ownAccess(e), departed: map[string][]string{}}
	if t.URL != "" {
		var err error
		if b.access, err = parseURL(t.URL); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (*broker) Close() error { return nil }

func groupName(q backends.Queue, subscription int) string {
	return q.Name + "_group_" + strconv.Itoa(subscription)
}
