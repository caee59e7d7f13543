//go:build linux

package main

import (
	"context"
	"path/filepath"

	"mqbench/backends"
)

func openPerfTest(ctx context.Context, c *contest) (peer, error) {
	jvm, err := c.startJVM(ctx, filepath.Join(c.programs, "perf-test", "lib"), "PerfTestOnce", "PerfTestOnce")
	return func(ctx context.Context, q backends.Queue, l load) (turn, error) {
		return runPerfTest(ctx, jvm, c.url, q, l)
	}, err
}

func runPerfTest(ctx context.Context, jvm *child, url string, q backends.Queue, l load) (turn, error) {
	arguments := []any{
		"--uri", url, "--predeclared", "--queue", q.Name, "--exchange", "", "--routing-key", q.Name, "--skip-binding-queues",
		"--flag", "persistent", "--flag", "mandatory", "--size", l.size, "--pmessages", l.count, "--cmessages", l.count,
		"--confirm", window, "--qos", prefetch, "--multi-ack-every", l.batch(),
	}
	if l.rate > 0 {
		arguments = append(arguments, "--rate", l.rate)
	}
	if err := rerun(jvm, arguments...); err != nil {
		return turn{}, err
	}
	if _, err := jvm.await(ctx, `starting producer #0, channel`); err != nil {
		return turn{}, err
	}
	first := markAt(0, jvm)
	if _, err := jvm.await(ctx, `Starting test shutdown`); err != nil {
		return turn{}, err
	}
	t := markAt(float64(l.count), jvm).since(first)
	// PerfTest prints no totals, but says that both ends reached their counts.
	if _, err := jvm.await(ctx, `test stopped \(.*reached message limit.*reached message limit`); err != nil {
		return t, err
	}
	t.sent, t.delivered = l.count, l.count
	if l.rate > 0 {
		latency, err := jvm.await(ctx, `^id: [^,]*, confirm latency min/median/75th/95th/99th\S* \d+/(\d+)/\d+/\d+/(\d+)`)
		if err != nil {
			return t, err
		}
		t.typical, t.p99 = latency[0], latency[1]
	}
	_, err := jvm.await(ctx, turnOver)
	return t, err
}
