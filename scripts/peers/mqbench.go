//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"mqbench/results"
)

// runMqbench takes the trial's own figures. By count, they run from the first send to the last
// delivery, and the CPU goes on through the drain.
func (c *contest) runMqbench(ctx context.Context, l load) (turn, error) {
	out, rate := filepath.Join(c.dir, "run"), "max"
	if l.rate > 0 {
		rate = strconv.Itoa(l.rate)
	}
	command := append([]string{c.mqbench, "run", "--backend", c.backend.Name + "=" + c.url, "--out", out}, words(
		"--durability", c.target.Durability, "--rate", rate, "--size", l.size, "--count", l.count, "--warmup", 0,
		"--window", window, "--batch", batch, "--prefetch", prefetch, "--ack-batch", batch,
	)...)
	for name, value := range c.target.Options {
		command = append(command, "--set", name+"="+value)
	}
	defer func() { _ = os.RemoveAll(out) }() // What stays goes with the workspace.
	p, err := start(nil, command...)
	if err != nil {
		return turn{}, err
	}
	defer p.stop()
	failure := p.finish(ctx)
	run, err := results.LoadRun(out)
	// A trial that fell behind a fixed rate is invalid, but its confirms were timed as a peer's are.
	if failure != nil && (err != nil || len(run.Trials) == 0 || run.Trials[0].Status != results.Invalid) {
		return turn{}, failure
	}
	if err != nil {
		return turn{}, err
	}
	t, err := c.readTrial(run.Trials[0], l)
	t.peakBytes = float64(p.peak.Load())
	return t, err
}

func (c *contest) readTrial(trial results.Trial, l load) (turn, error) {
	t := turn{
		sent: int(trial.Messages.Confirmed), delivered: int(trial.Messages.Delivered), rate: trial.Rate.Delivered,
		cpuMicros: trial.Harness.CPUSeconds * 1e6 / float64(trial.Messages.Delivered),
	}
	if l.rate == 0 {
		return t, nil
	}
	confirm := trial.Latency.Confirm
	histogram, err := confirm.Histogram()
	if err != nil {
		return t, err
	}
	if t.typical, t.p99 = float64(confirm.P50), float64(confirm.P99); c.meanLatency {
		t.typical = histogram.Mean()
	}
	return t, nil
}

// words makes the arguments of a command.
func words(values ...any) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = fmt.Sprint(value)
	}
	return texts
}
