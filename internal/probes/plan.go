package probes

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"mqbench/backends"
	"mqbench/backends/experiment"
	"mqbench/internal/runner"
	"mqbench/results"
	"mqbench/workloads"
)

// The name and description of the run.
const (
	Name        = "features"
	Description = "What each broker can do, from a short experiment for each feature"
)

// Plan is the whole matrix, with the cells that need no broker already answered.
type Plan struct {
	// tasks are in the order of the matrix, a column at a time.
	tasks []*task
	// Steps are in the order that they run.
	Steps []Step
}

// Step is one trial, or else all the experiments on one target. The Workload of those has only a name.
type Step struct {
	runner.Step
	tasks []*task
}

// Trial reports whether the step is one.
func (s Step) Trial() bool { return s.tasks[0].trials != nil }

// Probes names the rows that the step answers.
func (s Step) Probes() []string {
	var names []string
	for _, t := range s.tasks {
		names = append(names, t.name)
	}
	return names
}

// NewPlan gives each of the chosen targets a column.
func NewPlan(host *runner.Host, chosen *runner.Plan) *Plan {
	plan := &Plan{}
	for i, target := range chosen.Targets {
		c := newColumn(host, target, chosen.Suite.Targets[i])
		var open []*task
		for _, p := range catalog {
			t := newTask(host, p, c.base, c.variantFor(p))
			if plan.tasks = append(plan.tasks, t); t.open {
				open = append(open, t)
			}
		}
		plan.schedule(c.base, open)
	}
	return plan
}

// schedule keeps each target's steps together, the column's own first, so that few brokers start.
func (p *Plan) schedule(target *runner.Target, tasks []*task) {
	var experiments, trials, later []*task
	for _, t := range tasks {
		switch {
		case t.target != target:
			later = append(later, t)
		case t.trials == nil:
			experiments = append(experiments, t)
		default:
			trials = append(trials, t)
		}
	}
	add := func(w workloads.Workload, tasks ...*task) {
		p.Steps = append(p.Steps, Step{runner.Step{Target: target, Workload: w, Repeat: 1}, tasks})
	}
	if len(experiments) > 0 {
		add(workloads.Workload{Name: "experiments"}, experiments...)
	}
	slices.SortFunc(trials, func(a, b *task) int { return a.trials.stage - b.trials.stage })
	for _, t := range trials {
		for _, w := range t.trials.workloads {
			add(w, t)
		}
	}
	if len(later) > 0 {
		p.schedule(later[0].target, later)
	}
}

// Cells returns the matrix as it stands.
func (p *Plan) Cells() []results.FeatureCell { return cellsOf(p.tasks) }

// Settled returns the cells that take no run.
func (p *Plan) Settled() []results.FeatureCell {
	return cellsOf(slices.DeleteFunc(slices.Clone(p.tasks), func(t *task) bool { return t.open }))
}

// Run fills in the matrix until the context ends, and saves the run after every step. A step of
// experiments ends with a call of answered, where a trial ends with the observer's End. Its error
// means that the run could not be saved.
func (p *Plan) Run(ctx context.Context, r *runner.Runner, answered func([]results.FeatureCell)) error {
	for _, step := range p.Steps {
		if step.Trial() {
			r.Run.Planned++
		}
	}
	for _, step := range p.Steps {
		if err := p.save(r); err != nil || ctx.Err() != nil {
			return err
		}
		if !step.Trial() {
			r.Observer.Begin(step.Step)
			experiments(ctx, r, step.tasks)
			answered(cellsOf(step.tasks))
		} else if err := step.tasks[0].try(ctx, r, step.Step); err != nil {
			return err
		}
	}
	return p.save(r)
}

func (p *Plan) save(r *runner.Runner) error {
	r.Run.Features = p.Cells()
	return r.Run.Save(r.Dir)
}

// try runs one of the task's trials, and judges them all after the last.
func (t *task) try(ctx context.Context, r *runner.Runner, step runner.Step) error {
	trial, err := r.Trial(ctx, step)
	// A remedy that names a flag is of no use here, where the probe sets the load.
	saved := &r.Run.Trials[len(r.Run.Trials)-1]
	saved.Notes = slices.DeleteFunc(saved.Notes, func(n results.Note) bool { return strings.Contains(n.Remedy, "--") })
	if t.tried = append(t.tried, trial); len(t.tried) == len(t.trials.workloads) {
		finding, cause := t.judge()
		t.record(ctx, r, finding, cause)
	}
	return err
}

func (t *task) judge() (experiment.Finding, error) {
	for _, trial := range t.tried {
		if trial.Status == results.Skipped {
			return experiment.Finding{}, backends.Unsupported("%s", trial.Reason)
		}
		if trial.Status != results.OK {
			return experiment.Finding{}, errors.New(cmp.Or(trial.Reason, string(trial.Status)))
		}
	}
	return t.trials.judge(t.tried)
}
