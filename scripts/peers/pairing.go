//go:build linux

package main

import (
	"context"
	"time"

	"mqbench/backends"
	"mqbench/backends/kafka"
	"mqbench/backends/nats"
	"mqbench/backends/postgres"
	"mqbench/backends/rabbitmq"
	"mqbench/backends/sqs"
	"mqbench/backends/stomp"
)

// pairing is a backend and the tool that mqbench is held against there.
type pairing struct {
	backend backends.Backend
	target  backends.Target
	// url has the placeholders LOGIN and ADDRESS.
	url  string
	peer string
	// cpuTarget is the most CPU that mqbench may take, as a share of the peer's. A baseline has none.
	cpuTarget, cpuGoal float64
	// meanLatency marks a peer that times in whole milliseconds, so that only its mean is of use.
	meanLatency bool
	// warmUp is how long both sides run before the first measured turn, for the JVMs' sake.
	warmUp time.Duration
	// round is about how long one flat-out turn of each side takes together.
	round time.Duration
	open  func(context.Context, *contest) (peer, error)
}

// peer sends a load through a new, empty queue.
type peer func(context.Context, backends.Queue, load) (turn, error)

var pairings = []pairing{
	{
		backend: kafka.Backend, target: backends.Target{Durability: backends.Written}, url: "kafka://LOGIN@ADDRESS?sasl=plain",
		peer: "Kafka's perf tools", cpuTarget: 0.5, meanLatency: true, warmUp: 30 * time.Second, round: 4 * time.Second, open: openKafkaTools,
	},
	{
		backend: rabbitmq.Backend, target: backends.Target{Durability: backends.Written}, url: "amqp://LOGIN@ADDRESS",
		peer: "PerfTest", cpuTarget: 0.5, warmUp: 15 * time.Second, round: 4 * time.Second, open: openPerfTest,
	},
	{
		backend: nats.Backend, url: "nats://LOGIN@ADDRESS",
		target: backends.Target{Durability: backends.Written, Options: backends.Options{"publish": "async", "retention": "limits"}},
		peer:   "`nats bench js`", cpuTarget: 1, cpuGoal: 0.5, round: 4 * time.Second, open: openNATSBench,
	},
	{
		backend: postgres.Backend, target: backends.Target{Durability: backends.Synced},
		url:  "postgres://LOGIN@ADDRESS/postgres?sslmode=disable",
		peer: "`pgbench`", cpuTarget: 1, cpuGoal: 0.5, round: 4 * time.Second, open: openPgbench,
	},
	{
		backend: stomp.Backend, target: backends.Target{Durability: backends.Synced}, url: "stomp://LOGIN@ADDRESS",
		peer: "our baseline", warmUp: 12 * time.Second, round: 3 * time.Second, open: openBaseline,
	},
	{
		backend: sqs.Backend, target: backends.Target{Durability: backends.None}, url: "http://ADDRESS",
		peer: "our baseline", warmUp: 20 * time.Second, round: 3 * time.Second, open: openBaseline,
	},
}

func backendNames() (names []string) {
	for _, p := range pairings {
		names = append(names, p.backend.Name)
	}
	return names
}

// Both sides have one producer and one consumer, which run at once with mqbench's default settings.
const (
	window   = 2000
	batch    = 500
	prefetch = 1000
)

// load is what each side is given in a turn.
type load struct {
	size, count int
	// rate is 0 for flat out.
	rate int
}

// batch is how many messages a peer sends or acknowledges at once. mqbench takes what is at hand,
// which at the fixed rate is one; the peers would wait for a full batch.
func (l load) batch() int {
	if l.rate > 0 {
		return 1
	}
	return batch
}

// turn is what one side made of a load.
type turn struct {
	sent, delivered int
	// rate is messages a second, and cpuMicros the client's CPU for each.
	rate, cpuMicros float64
	peakBytes       float64
	// typical and p99 are the microseconds from a send to its confirm, at a fixed rate. typical is
	// the median, or the mean under meanLatency.
	typical, p99 float64
}
