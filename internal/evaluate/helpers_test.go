package evaluate_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/backends/all"
	"mqbench/internal/evaluate"
	"mqbench/internal/faults"
	"mqbench/internal/probes"
	"mqbench/internal/runner"
	"mqbench/results"
	"mqbench/workloads"
)

func open(t *testing.T, text string, flags map[string]string) (evaluate.Needs, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "needs.yaml")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return evaluate.Open(path, flags, probes.Names())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fakeLab stands in for the machine and its brokers. The backends describe themselves as they really do.
type fakeLab struct {
	*runner.Host
	run    results.Run
	noRoot bool
	// capacity is the highest rate that a broker carries.
	capacity float64
	// edit changes a trial, given how many of its workload's name came before it.
	edit func(t *results.Trial, before int)
	// answer replaces a probe's yes.
	answer func(t *runner.Target) results.Answer
	cancel context.CancelFunc

	calls []string
	steps []runner.Step
	// saved holds the evaluation at each save.
	saved [][]results.Evaluation
}

func (l *fakeLab) Fit(t *runner.Target, w workloads.Workload) (workloads.Workload, error) {
	setting := faults.Setting{External: t.URL != "", Serverless: t.Backend.Program == nil, Nodes: t.Nodes}
	if l.noRoot {
		setting.NoDisk = errors.New("needs root")
	}
	return setting.Aim(w)
}

func (l *fakeLab) Save() error {
	l.saved = append(l.saved, slices.Clone(l.run.Evaluation))
	return nil
}

func (l *fakeLab) Check(_ context.Context, t *runner.Target, names []string) (cells []results.FeatureCell) {
	l.calls = append(l.calls, "features")
	for _, name := range names {
		cell := results.FeatureCell{Feature: name, Answer: results.Yes, Evidence: "seen on " + t.Label, Setting: "a setting"}
		if l.answer != nil {
			cell.Answer = l.answer(t)
		}
		if support := t.Capabilities.Features[backends.Feature(name)]; support.Untested {
			cell.Answer, cell.Evidence = results.NotTested, support.Detail
		}
		cell.Failed = cell.Answer == results.NotTested && l.answer != nil
		cells = append(cells, cell)
	}
	return cells
}

func latency(d time.Duration, missing int64) results.Latency {
	h := results.NewHistogram()
	_ = h.RecordValues(d.Microseconds(), 1000)
	return results.NewLatency(h, missing)
}

func (l *fakeLab) Trial(_ context.Context, step runner.Step) (results.Trial, error) {
	w, rate := step.Workload, step.Workload.MeanRate()
	name, _, _ := strings.Cut(w.Name, " at ")
	t := results.Trial{
		Target: step.Target.Label, Workload: name, Durability: string(step.Target.Durability), Load: w.Load(),
		Status: results.OK, Verdict: results.Kept, Seconds: w.Duration.Seconds(),
		Rate:    results.Rate{Confirmed: rate, Delivered: rate * w.Copies()},
		Latency: results.Latencies{EndToEnd: latency(time.Millisecond, 0)},
		Cost:    &results.Cost{CPUSeconds: rate / 1000}, Settings: results.Settings{Workload: w.Settings()},
	}
	if l.capacity > 0 && rate > l.capacity {
		t.Status, t.Rate = results.Invalid, results.Rate{Confirmed: l.capacity, Delivered: l.capacity}
	}
	if len(w.Faults) > 0 {
		t.Faults = []results.Fault{{AtRisk: 400, OutageSeconds: 4, Recovered: true}}
	}
	if l.edit != nil {
		l.edit(&t, len(slices.DeleteFunc(slices.Clone(l.calls), func(call string) bool { return call != name })))
	}
	l.calls, l.steps, l.run.Trials = append(l.calls, name), append(l.steps, step), append(l.run.Trials, t)
	return t, nil
}

func (l *fakeLab) candidates(t *testing.T, text string, selection runner.Selection) (evaluate.Needs, []evaluate.Candidate) {
	t.Helper()
	l.Host = &runner.Host{}
	for _, backend := range all.Backends {
		if backend.Program != nil {
			backend.Program = func(backends.Target) backends.Program {
				return backends.Program{Install: backends.Install{Embedded: true}}
			}
		}
		l.Backends = append(l.Backends, backend)
	}
	needs, err := open(t, text, nil)
	check(t, err)
	plan, err := l.Plan(workloads.Suite{}, selection)
	check(t, err)
	candidates, err := needs.Candidates(l.Host, plan)
	check(t, err)
	return needs, candidates
}

// evaluate returns the verdict on the first of the backends.
func (l *fakeLab) evaluate(t *testing.T, text, backends string) results.Evaluation {
	t.Helper()
	needs, candidates := l.candidates(t, text, runner.Selection{Backends: []string{backends}})
	var ctx context.Context
	ctx, l.cancel = context.WithCancel(t.Context())
	e := &evaluate.Evaluator{Needs: needs, Host: l, HeadroomTime: 30 * time.Second}
	check(t, e.Evaluate(ctx, l, &l.run, candidates))
	return l.run.Evaluation[0]
}

// course lists the calls, with a run of tries for headroom as one.
func (l *fakeLab) course() string {
	return strings.Join(slices.CompactFunc(slices.Clone(l.calls), func(a, b string) bool { return a == b && a == "headroom" }), ", ")
}

// gist is a verdict in one line.
func gist(e results.Evaluation) string {
	switch {
	case e.Meets:
		return "meets: " + strings.Join(e.Reasons, "; ")
	case len(e.Reasons) > 0:
		return "short: " + strings.Join(e.Reasons, "; ")
	case e.Incomplete:
		return "incomplete: " + strings.Join(e.Unjudged, "; ")
	}
	return "unjudged: " + strings.Join(e.Unjudged, "; ")
}
