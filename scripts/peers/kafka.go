//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mqbench/backends"
	"mqbench/internal/pace"
	"mqbench/internal/process"
)

// kafkaTools runs kafka-producer-perf-test and kafka-consumer-perf-test.
type kafkaTools struct {
	*contest
	producer, consumer *child
}

func openKafkaTools(ctx context.Context, c *contest) (peer, error) {
	home, err := process.Locate(c.backend.Program(c.target).Install)
	if err != nil {
		return nil, err
	}
	k, jars := kafkaTools{contest: c}, filepath.Join(home, "libs")
	if k.producer, err = c.startJVM(ctx, jars, "org.apache.kafka.tools.ProducerPerformance"); err != nil {
		return nil, err
	}
	k.consumer, err = c.startJVM(ctx, jars, "org.apache.kafka.tools.ConsumerPerformance")
	return k.run, err
}

func (k kafkaTools) run(ctx context.Context, q backends.Queue, l load) (turn, error) {
	if err := k.begin(ctx, q, l); err != nil {
		return turn{}, err
	}
	began := markAt(0, k.producer, k.consumer)
	// The rate is that between the consumer's first and last reports of progress.
	var first, last mark
	var consumed float64
	for consumed == 0 {
		got, err := k.consumer.await(ctx, `^\d{4}-[^,]+, \d+, [^,]+, [^,]+, (\d+),|records-consumed-total:\{client-id=[^,]+\} *: ([\d.]+)`)
		if err != nil {
			return turn{}, err
		}
		if consumed = got[1]; got[0] > 0 {
			last = markAt(got[0], k.producer, k.consumer)
		}
		if first.at.IsZero() {
			first = last
		}
	}
	t := last.since(first)
	if last == first { // A short turn of the warm-up has one report at most.
		t = markAt(consumed, k.producer, k.consumer).since(began)
	}
	total, err := k.producer.await(ctx, `^(\d+) records sent, .* ([\d.]+) ms avg latency, .* 99th`)
	if err != nil {
		return t, err
	}
	// The consumer's metric can miss its last poll. It ends before its timeout only with the full count.
	t.sent, t.delivered = int(total[0]), max(int(consumed), l.count)
	if l.rate > 0 {
		steady, err := k.producer.await(ctx, `steady state records sent, .* ([\d.]+) ms avg latency`)
		if err != nil {
			return t, err
		}
		t.typical = steady[0] * 1000
	}
	_, err = k.producer.await(ctx, turnOver)
	_, failure := k.consumer.await(ctx, turnOver)
	return t, errors.Join(err, failure)
}

const (
	kafkaReportInterval = 50 * time.Millisecond
	// kafkaJoinTime lets the consumer join its group before there are messages.
	kafkaJoinTime = 200 * time.Millisecond
	// kafkaRecordBytes is about what a record adds to its body.
	kafkaRecordBytes = 10
)

func (k kafkaTools) begin(ctx context.Context, q backends.Queue, l load) error {
	config, payload := filepath.Join(k.dir, "client.properties"), filepath.Join(k.dir, "payload")
	// With a file, the tool does not fill each message with random letters.
	err := errors.Join(os.WriteFile(config, []byte(k.properties(l)), 0o600), os.WriteFile(payload, []byte(strings.Repeat("x", l.size)), 0o600))
	if err != nil {
		return err
	}
	common := []any{"--bootstrap-server", k.address, "--command-config", config, "--topic", q.Name, "--num-records", l.count}
	err = rerun(k.consumer, append(common, "--fetch-size", prefetch*(l.size+kafkaRecordBytes), "--timeout", 2*turnLimit.Milliseconds(),
		"--show-detailed-stats", "--reporting-interval", kafkaReportInterval.Milliseconds(), "--print-metrics")...)
	if err = errors.Join(err, pace.Sleep(ctx, kafkaJoinTime)); err != nil {
		return err
	}
	if l.rate == 0 {
		return rerun(k.producer, append(common, "--payload-file", payload, "--throughput", -1)...)
	}
	// The first sends wait for the connection, which would enter the mean.
	return rerun(k.producer, append(common, "--payload-file", payload, "--throughput", l.rate, "--warmup-records", l.count/5)...)
}

// properties serve both tools. The consumer commits in the background, at Kafka's default interval.
func (k kafkaTools) properties(l load) string {
	// Flat out, the default linger fills the batches.
	batchBytes, lingerMillis := batch*(l.size+kafkaRecordBytes), 5
	if l.rate > 0 {
		lingerMillis = 0
	}
	return fmt.Sprintf(`security.protocol=SASL_PLAINTEXT
sasl.mechanism=PLAIN
sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username=%q password=%q;
send.buffer.bytes=-1
enable.metrics.push=false
acks=all
enable.idempotence=false
compression.type=none
max.in.flight.requests.per.connection=5
batch.size=%d
buffer.memory=%d
linger.ms=%d
max.poll.records=%d
`, backends.User, k.password, batchBytes, window/batch*batchBytes, lingerMillis, batch)
}
