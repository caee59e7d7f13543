package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"mqbench/backends/backendtest"
	"mqbench/internal/brokertest"
	"mqbench/results"
)

func inCache(t *testing.T, cache string, args ...string) *invocation {
	i := prepare(t, t.TempDir(), args...)
	i.Env = append(i.Env, "MQBENCH_CACHE="+cache)
	if err := i.Start(); err != nil {
		t.Fatal(err)
	}
	return i
}

func TestFinishedTrialsOutlastASIGKILLAtAnyMoment(t *testing.T) {
	t.Parallel()
	cache, random, finished := brokertest.Workspace(t).Dir, rand.New(rand.NewPCG(1, 1)), 0
	for i := range 20 {
		moment := time.Duration(random.Float64() * float64(time.Second))
		run := inCache(t, cache, short("-b", "sqlite,nats", "--trials", "1000")...)
		// Some moments fall in the start, and the rest count from the first trial's end.
		backendtest.Eventually(t, "a trial", func(context.Context) error {
			if saved, err := results.LoadRun(filepath.Join(run.Dir, "out")); i%4 > 0 && (err != nil || len(saved.Trials) == 0) {
				return errors.New("none is saved")
			}
			return nil
		})
		time.Sleep(moment)
		_ = run.Process.Kill()
		announced := len(regexp.MustCompile(`(?m)^\[\d+/2000\] [^:]*: [\d,]+ msg/s$`).FindAllString(run.finish(t).stderr.String(), -1))
		if saved, _ := os.Stat(filepath.Join(run.Dir, "out", resultsName)); announced == 0 && (saved == nil || saved.Size() == 0) {
			continue
		}
		if saved := len(load(t, run.Dir, "out").Trials); saved < announced {
			t.Errorf("killed after %s: %d trials were announced, and %d saved", moment, announced, saved)
		}
		mqbench(t, run.Dir, "report", "out").expect(t, 0)
		finished += announced
	}
	if finished == 0 {
		t.Error("no trial was announced")
	}

	// The next runs work, two at once as well, and clear up after the dead ones.
	one, other := inCache(t, cache, short("-b", "sqlite,nats")...), inCache(t, cache, short("-b", "sqlite,nats")...)
	for _, run := range []*invocation{one, other} {
		run.finish(t).expect(t, 0)
		for _, trial := range load(t, run.Dir, "out").Trials {
			if m := trial.Messages; m.Delivered != 200 || m.Foreign+m.Duplicated > 0 {
				t.Errorf("%s: %+v", trial.Target, m)
			}
		}
	}
	if processes, rest := leftovers(cache); len(processes)+len(rest) > 0 {
		t.Errorf("left behind: %v %v", processes, rest)
	}
}
