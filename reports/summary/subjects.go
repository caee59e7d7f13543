package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mqbench/results"
)

// Run is a saved run.
type Run struct {
	*results.Run
	// Name is "run A", "run B" and so on, and empty where the report has one run.
	Name string
}

// Target is one target of one run.
type Target struct {
	// Name is Label with what a reader must never miss, such as that it is an emulator.
	Name, Label, Backend             string
	Run                              *Run
	Promise                          results.Promise
	Emulator, Serverless, Unverified bool
}

// Workload is a workload with each target's result, in the order of its table.
type Workload struct {
	Name    string
	Load    results.Load
	Results []*Result
}

// Result is the trials of one target on one workload.
type Result struct {
	results.Group
	Target *Target
	Trials []*Trial
}

// Trial is a trial with its place in the report.
type Trial struct {
	*results.Trial
	// Number is unique in the report.
	Number int
	Result *Result
}

func (s *Summary) addRun(saved *results.Run, index, total int) {
	run := &Run{Run: saved}
	if total > 1 {
		run.Name = fmt.Sprintf("run %c", 'A'+index)
		if total > 'Z'-'A'+1 {
			run.Name = fmt.Sprintf("run %d", index+1)
		}
	}
	s.Runs = append(s.Runs, run)
	resultOf := map[*results.Trial]*Result{}
	for _, group := range saved.Groups() {
		target := s.target(run, group.Target, group.Backend)
		target.Promise = group.Promise
		result := &Result{Group: group, Target: target}
		for _, t := range group.Trials {
			resultOf[t] = result
			target.Emulator, target.Serverless = target.Emulator || t.Emulator, target.Serverless || t.Serverless
			target.Unverified = target.Unverified || t.Unverified
		}
		w := s.workload(group)
		w.Results = append(w.Results, result)
	}
	for i := range saved.Trials {
		trial := &Trial{&saved.Trials[i], len(s.Trials) + 1, resultOf[&saved.Trials[i]]}
		s.Trials, trial.Result.Trials = append(s.Trials, trial), append(trial.Result.Trials, trial)
	}
	for _, cell := range saved.Features {
		target := s.target(run, cell.Target, cell.Backend)
		target.Emulator = target.Emulator || cell.Emulator
	}
	for _, e := range saved.Evaluation {
		target := s.target(run, e.Target, e.Backend)
		target.Emulator = target.Emulator || e.Emulator
	}
	for _, target := range s.Targets {
		target.Name = target.nameWith(target.Run.Name)
	}
}

// target finds a run's target, or adds it.
func (s *Summary) target(run *Run, label, backend string) *Target {
	label = cmp.Or(label, backend)
	if target := s.find(run, label); target != nil {
		return target
	}
	target := &Target{Label: label, Backend: backend, Run: run}
	s.Targets = append(s.Targets, target)
	return target
}

func (s *Summary) find(run *Run, label string) *Target {
	for _, target := range s.Targets {
		if target.Run == run && target.Label == label {
			return target
		}
	}
	return nil
}

func (s *Summary) workload(group results.Group) *Workload {
	for _, w := range s.Workloads {
		if w.Name == group.Workload {
			return w
		}
	}
	w := &Workload{Name: group.Workload, Load: group.Load}
	s.Workloads = append(s.Workloads, w)
	return w
}

// NameInRun is Name without the run's.
func (t *Target) NameInRun() string { return t.nameWith("") }

func (t *Target) nameWith(run string) string {
	var notes []string
	if t.Emulator && !strings.Contains(t.Label, "emulator") {
		notes = append(notes, "emulator")
	}
	if t.Unverified {
		notes = append(notes, "unverified")
	}
	if note := join(", ", append(notes, run)...); note != "" {
		return t.Label + " (" + note + ")"
	}
	return t.Label
}

// levels runs from the strongest promise to the weakest.
var levels = []string{"synced", "written", "none"}

func (t *Target) apart() int {
	switch {
	case t.Emulator:
		return 2
	case t.Serverless:
		return 1
	}
	return 0
}

func compareBlocks(a, b *Target) int {
	return cmp.Or(
		cmp.Compare(a.apart(), b.apart()),
		cmp.Compare(slices.Index(levels, a.Promise.Durability), slices.Index(levels, b.Promise.Durability)),
		cmp.Compare(b.Promise.Nodes, a.Promise.Nodes),
	)
}

// block titles the rows that make the same promise as this target.
func (t *Target) block() string {
	promise := t.Promise.String()
	survives := map[string]string{"synced": "a power cut", "written": "a kill"}[t.Promise.Durability]
	switch {
	case t.Emulator:
		return "emulator: not the real service, never ranked"
	case t.Serverless:
		return promise + ", no server: in-process, never ranked"
	case t.Promise.Durability == "none":
		return promise + ": a confirmed message is promised nothing"
	case survives == "":
		return promise
	case t.Promise.Nodes > 1:
		survives += " and the loss of a node"
	}
	return promise + ": a confirmed message must survive " + survives
}

// order sorts targets by promise, and each workload's results by promise and then best first.
// Several runs keep each target's rows together instead.
func (s *Summary) order() {
	labels := distinct(s.Targets, func(t *Target) string { return t.Label })
	byLabel := func(a, b *Target) int {
		return cmp.Compare(slices.Index(labels, a.Label), slices.Index(labels, b.Label))
	}
	slices.SortStableFunc(s.Targets, func(a, b *Target) int { return cmp.Or(compareBlocks(a, b), byLabel(a, b)) })
	for _, w := range s.Workloads {
		slices.SortStableFunc(w.Results, func(a, b *Result) int {
			if order := compareBlocks(a.Target, b.Target); order != 0 {
				return order
			}
			if len(s.Runs) > 1 || w.HasFaults() {
				return byLabel(a.Target, b.Target)
			}
			return compareSpeed(a, b, w.Metric())
		})
	}
}

// Figure returns the metric over the result's trials: end-to-end p99 from the merged histograms,
// and anything else as the median.
func (r *Result) Figure(m results.Metric) (float64, bool) {
	if m.Name == results.MetricP99.Name {
		return r.Latency.EndToEnd.At(99)
	}
	estimate := r.Estimate(m)
	return estimate.Median, estimate.Trials > 0
}

// Telling returns the trial that says most about the result: the first with its verdict and status.
func (r *Result) Telling() *Trial {
	for _, matches := range []func(*Trial) bool{
		func(t *Trial) bool { return t.Verdict == results.Broken },
		func(t *Trial) bool { return t.Verdict == r.Verdict && t.Seconds > 0 },
		func(t *Trial) bool { return t.Status == r.Status },
	} {
		if i := slices.IndexFunc(r.Trials, matches); i >= 0 {
			return r.Trials[i]
		}
	}
	return r.Trials[0]
}
