//go:build linux

package main

import (
	"context"
	"path/filepath"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mqbench/backends"
)

type natsBench struct{ *contest }

func openNATSBench(_ context.Context, c *contest) (peer, error) { return natsBench{c}.run, nil }

func (n natsBench) run(ctx context.Context, q backends.Queue, l load) (turn, error) {
	consumerName := q.Name + "_0"
	consumer, err := n.start(ctx, q, l, "consume", "--consumer", consumerName, "--acks", "explicit", "--batch", prefetch)
	if err != nil {
		return turn{}, err
	}
	defer consumer.stop()
	// Its batch is a window: it sends that many, and waits for their acknowledgements.
	publish := []any{"pub", "async", q.Name, "--batch", window}
	if l.rate > 0 {
		// Only a synchronous publish is timed without the pacing.
		publish = []any{"pub", "sync", q.Name, "--throughput", l.rate}
	}
	producer, err := n.start(ctx, q, l, publish...)
	if err != nil {
		return turn{}, err
	}
	defer producer.stop()

	first := markAt(0, producer, consumer)
	if _, err := consumer.await(ctx, `stats: `); err != nil {
		return turn{}, err
	}
	t := markAt(float64(l.count), producer, consumer).since(first)
	latency, err := producer.await(ctx, `stats: .* P50: ([\d,.]+)us .* P99: ([\d,.]+)us`)
	if err != nil {
		return t, err
	}
	if l.rate > 0 {
		t.typical, t.p99 = latency[0], latency[1]
	}
	t.sent, t.delivered, err = n.counts(ctx, q.Name, consumerName)
	return t, err
}

// start returns once the tool has connected.
func (n natsBench) start(ctx context.Context, q backends.Queue, l load, arguments ...any) (*child, error) {
	command := append([]any{filepath.Join(n.programs, "natscli", "bin", "nats"), "--no-context", "bench", "js"}, arguments...)
	tool, err := start([]string{"NATS_URL=" + n.url},
		words(append(command, "--stream", q.Name, "--msgs", l.count, "--size", l.size, "--no-progress")...)...)
	if err != nil {
		return nil, err
	}
	if _, err := tool.await(ctx, `\[1\] Starting`); err != nil {
		tool.stop()
		return nil, err
	}
	return tool, nil
}

// counts asks the server, since the tool prints only rates.
func (n natsBench) counts(ctx context.Context, stream, consumer string) (sent, delivered int, err error) {
	conn, err := nats.Connect(n.url)
	if err != nil {
		return 0, 0, err
	}
	defer conn.Close()
	api, err := jetstream.New(conn)
	if err != nil {
		return 0, 0, err
	}
	found, err := api.Consumer(ctx, stream, consumer)
	if err != nil {
		return 0, 0, err
	}
	info := found.CachedInfo()
	return int(info.Delivered.Stream + info.NumPending), int(info.Delivered.Consumer), nil
}
