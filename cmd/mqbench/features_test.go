package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"mqbench/backends/backendtest"
	"mqbench/results"
)

func TestFeaturesCheckTheirInputAndStartNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	mqbench(t, dir, "list").expect(t, 0, "features What each broker can do")
	mqbench(t, dir, "run", "features", "--rate", "5").expect(t, 2, "--rate does not apply")
	mqbench(t, dir, "run", "features", "--trials", "2").expect(t, 2, "--trials does not apply")
	mqbench(t, dir, "suite", "features").expect(t, 2, "no suite file")
	mqbench(t, dir, "run", "features", "-b", "nats", "--dry-run").expect(t, 0, "nats 3 nodes node-loss", "nats priority no (documented)")
	if made, _ := os.ReadDir(dir); len(made) > 0 {
		t.Errorf("made %v", made)
	}
}

func TestANoIsNoFailureAndCtrlCKeepsTheAnswers(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent Ctrl-C")
	}
	dir := t.TempDir()
	whole := prepare(t, dir, "run", "features", "-b", "sqlite", "--durability", "written", "--out", "whole")
	cut := prepare(t, dir, "run", "features", "-b", "nats", "--durability", "written", "--out", "cut")
	if err := errors.Join(whole.Start(), cut.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = whole.Process.Kill(), cut.Process.Kill() })
	has := func(run *results.Run, feature string, answer results.Answer) bool {
		return slices.ContainsFunc(run.Features, func(c results.FeatureCell) bool { return c.Feature == feature && c.Answer == answer })
	}
	backendtest.Eventually(t, "the first answers to be saved", func(context.Context) error {
		run, err := results.LoadRun(filepath.Join(dir, "cut"))
		if err == nil && !has(run, "fan-out", results.Yes) {
			err = errors.New("none yet")
		}
		return err
	})
	_ = cut.Process.Signal(os.Interrupt)
	cut.finish(t).expect(t, 130, "fan-out yes")
	if run := load(t, dir, "cut"); !has(run, "node-loss", results.NotTested) || slices.ContainsFunc(run.Features, func(c results.FeatureCell) bool { return c.Failed }) {
		t.Errorf("%+v", run.Features)
	}

	whole.finish(t).expect(t, 0, "slow-handler no", "at-least-once yes", "kill not tested")
	if report := whole.stdout.String(); strings.Contains(report, "p99") {
		t.Errorf("the probes' trials are shown as a benchmark:\n%s", report)
	}
}
