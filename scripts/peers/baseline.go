//go:build linux

package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"

	"mqbench/backends"
)

// openBaseline builds a program of its own, so that its memory is only that of its clients.
func openBaseline(ctx context.Context, c *contest) (peer, error) {
	program := filepath.Join(c.dir, "baseline")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", program, "./scripts/peers/baseline").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the baseline: %w\n%s", err, output)
	}
	return func(ctx context.Context, q backends.Queue, l load) (turn, error) {
		p, err := start(nil, words(program, "-url", c.url, "-queue", q.Name, "-size", l.size, "-count", l.count, "-rate", l.rate,
			"-window", window, "-batch", l.batch(), "-prefetch", prefetch)...)
		if err != nil {
			return turn{}, err
		}
		defer p.stop()
		if _, err := p.await(ctx, `^connected`); err != nil {
			return turn{}, err
		}
		first := markAt(0, p)
		got, err := p.await(ctx, `^sent (\d+) delivered (\d+) p50 (\d+) p99 (\d+)`)
		if err != nil {
			return turn{}, err
		}
		t := markAt(got[1], p).since(first)
		if t.sent, t.delivered = int(got[0]), int(got[1]); l.rate > 0 {
			t.typical, t.p99 = got[2], got[3]
		}
		return t, nil
	}, nil
}
