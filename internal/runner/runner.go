package runner

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"mqbench/backends"
	"mqbench/internal/engine"
	"mqbench/internal/faults"
	"mqbench/internal/search"
	"mqbench/results"
	"mqbench/workloads"
)

// Observer follows a run.
type Observer interface {
	Begin(step Step)
	// Progress may be called from any goroutine.
	Progress(progress engine.Progress)
	End(trial results.Trial)
}

// Runner runs trials one after another, with at most one broker running at a time.
type Runner struct {
	Host     *Host
	Observer Observer
	// Run is saved in Dir after every trial.
	Run *results.Run
	Dir string
	// Secrets are kept out of every text that is saved.
	Secrets []string

	running *Deployment
	// cold says that the running broker was still getting faster when its warm-up ended.
	cold bool
	// dead holds why a target's broker could not be started or reached.
	dead map[*Target]string
}

// Suite runs a plan to its end, or until the context's, and judges its thresholds. Its error means
// that the run could not be saved.
func (r *Runner) Suite(ctx context.Context, plan *Plan) error {
	steps := plan.Steps()
	r.Run.Planned, r.Run.LeftOut = len(steps), plan.LeftOut
	for _, step := range steps {
		if ctx.Err() != nil {
			break
		}
		if _, err := r.Trial(ctx, step); err != nil {
			return err
		}
	}
	r.Run.Interrupted = ctx.Err() != nil
	if plan.Shard != nil {
		return nil // The merge judges them.
	}
	for i, threshold := range plan.Suite.Thresholds {
		r.Run.Thresholds = append(r.Run.Thresholds, r.Run.Judge(plan.rules[i], threshold.Targets, threshold.Workloads)...)
	}
	return nil
}

// Finish saves the run for the last time.
func (r *Runner) Finish(ctx context.Context) error {
	r.Run.Interrupted, r.Run.FinishedAt = ctx.Err() != nil, time.Now().UTC().Truncate(time.Second)
	return r.Run.Save(r.Dir)
}

// Trial runs one step and adds it to the run. Its error means that the run could not be saved.
func (r *Runner) Trial(ctx context.Context, step Step) (results.Trial, error) {
	r.Observer.Begin(step)
	trial, release := r.attempt(ctx, step)
	r.label(&trial, step)
	r.Run.Trials = append(r.Run.Trials, trial)
	r.Run.Planned = max(r.Run.Planned, len(r.Run.Trials))
	err := r.Run.Save(r.Dir)
	r.Observer.End(trial)
	if release != nil {
		release()
	}
	return trial, err
}

func (r *Runner) attempt(ctx context.Context, step Step) (trial results.Trial, release func()) {
	var err error
	if step.Workload, err = r.Host.Fit(step.Target, step.Workload); err != nil {
		return notRun(ctx, step.Workload, err), nil
	}
	d, err := r.Deploy(ctx, step)
	if err != nil {
		return notRun(ctx, step.Workload, err), nil
	}

	// A search releases each try before the next.
	var releaseLast func() error
	tidy := func() {
		if releaseLast == nil {
			return
		}
		if err := releaseLast(); err != nil && step.Target.Launcher == External {
			r.Host.Say("%s: %s", step.Target.Label, r.Scrub(err.Error()))
		}
	}
	try := func(w workloads.Workload) (trial results.Trial) {
		tidy()
		d.rest(ctx)
		debug.FreeOSMemory() // Each trial reports its own peak.
		plan := d.plan(w, r.Run.Seed+uint64(step.Repeat-1), r.Observer.Progress)
		if r.Run.Shard != nil {
			trial, releaseLast = r.runShare(ctx, d, plan, step.Start)
		} else {
			trial, releaseLast = d.run(ctx, plan)
		}
		return trial
	}
	if step.Workload.Rate.Search {
		trial = search.Run(step.Workload, try)
	} else {
		trial = try(step.Workload)
	}

	trial.ScratchDisk, trial.Proxy = d.disk, d.proxy
	if d.Cluster != nil {
		trial.Settings.Launch = d.Cluster.Facts()
	}
	if r.cold {
		trial.Notes = append(trial.Notes, results.Note{
			Code: "not-warm", Text: "The JVM was still getting faster when its warm-up ended.", Remedy: "Raise --warmup.",
		})
	}
	unfit := faults.NeedsOf(step.Workload).Process || trial.Status == results.Failed ||
		trial.Status != results.Skipped && trial.Verdict != results.Kept
	if unfit && trial.Status != results.Interrupted {
		trial.Logs = d.logs()
	}
	if step.Target.Launcher == External && trial.Status == results.Failed && (trial.Broker.Version == "" || step.Target.existing != "") {
		r.dead[step.Target] = trial.Reason
	}
	return trial, func() {
		if unfit && d.Cluster != nil {
			// Its queues go with it, and it may be in no state to remove them.
			go func() { _ = releaseLast() }()
			r.StopBroker()
		} else {
			tidy()
		}
	}
}

func notRun(ctx context.Context, w workloads.Workload, err error) results.Trial {
	trial := results.Trial{Status: results.Failed, Reason: err.Error(), Verdict: results.Inconclusive, Load: w.Load()}
	trial.Settings.Workload = w.Settings()
	if failure, ok := errors.AsType[*startError](err); ok {
		trial.Logs = failure.logs
	}
	if ctx.Err() != nil {
		trial.Status, trial.Reason, trial.Logs = results.Interrupted, "interrupted while the broker was starting", nil
	} else if errors.Is(err, errors.ErrUnsupported) {
		trial.Status = results.Skipped
	}
	return trial
}

// Deploy returns a ready, warm broker that suits the step: the running one, or else a new one.
func (r *Runner) Deploy(ctx context.Context, step Step) (*Deployment, error) {
	if r.dead == nil {
		r.dead = map[*Target]string{}
	}
	if reason, dead := r.dead[step.Target]; dead {
		return nil, errors.New(reason)
	}
	want := leaseFor(step)
	if r.running != nil && r.running.lease == want {
		return r.running, nil
	}
	r.StopBroker()
	r.Observer.Progress(engine.Progress{Phase: "starting the broker"})
	d, err := r.Host.deploy(ctx, want)
	if r.running = d; err == nil && want.warms() {
		var steady bool
		if steady, err = d.warm(ctx, r.Observer.Progress); err != nil {
			err = &startError{err, d.logs()}
			r.StopBroker()
		}
		r.cold = !steady
	}
	if err != nil && !want.disk && !want.proxy && !errors.Is(err, errors.ErrUnsupported) {
		r.dead[step.Target] = err.Error()
	}
	return d, err
}

// StopBroker removes the running broker, if there is one.
func (r *Runner) StopBroker() {
	if r.running != nil {
		if err := r.running.close(); err != nil {
			r.Host.Say("Could not remove the broker of %s: %v", r.running.target.Label, err)
		}
	}
	r.running, r.cold = nil, false
}

func (d *Deployment) plan(w workloads.Workload, seed uint64, progress func(engine.Progress)) engine.Plan {
	t := d.target
	plan := engine.Plan{
		Broker: d.Broker, Target: t.Target, Capabilities: t.Capabilities, Workload: w, Name: d.NewName(), Seed: seed,
		AnyLevel: t.asked.Durability == "", Existing: t.existing, Injector: d.stage(), Progress: progress,
	}
	if d.Cluster != nil {
		plan.Usage = d.Cluster.Usage
	}
	return plan
}

func (d *Deployment) run(ctx context.Context, plan engine.Plan) (results.Trial, func() error) {
	if t := d.target; t.Launcher != External {
		dirs := []string{d.host.space.Dir}
		if t.Launcher == Container {
			dirs = append(dirs, d.host.engine.DataDirs()...)
		}
		if !slices.ContainsFunc(plan.Workload.Faults, func(f workloads.Fault) bool { return f.Kind == workloads.DiskFull }) {
			for _, disk := range d.disks {
				dirs = append(dirs, disk.DataDir())
			}
		}
		var stop func()
		ctx, stop = guardDisk(ctx, dirs...)
		defer stop()
	}
	return engine.Run(ctx, plan)
}

func (r *Runner) label(trial *results.Trial, step Step) {
	t := step.Target
	trial.Target, trial.Backend, trial.Workload, trial.Repeat = t.Label, t.Backend.Name, step.Workload.Name, step.Repeat
	trial.Launcher, trial.Nodes, trial.Durability = t.Launcher, t.Nodes, cmp.Or(trial.Durability, string(t.Durability))
	trial.Emulator, trial.Serverless = t.Capabilities.Emulator, t.Backend.Program == nil
	// An external broker may have been taken at a lower level.
	actual := t.Target
	actual.Durability = backends.Durability(trial.Durability)
	described, _ := t.Backend.Describe(actual)
	trial.Broker.Product, trial.Broker.Confirm = t.Capabilities.Product, described.Confirm
	// The same faults have the same name on every target, whichever node they strike there.
	trial.Load.Faults = step.Workload.Load().Faults

	trial.Reason, trial.Finding = r.Scrub(trial.Reason), r.Scrub(trial.Finding)
	for i := range trial.Notes {
		trial.Notes[i].Text = r.Scrub(trial.Notes[i].Text)
	}
	trial.Settings.Options = map[string]string{}
	for name, value := range t.Options {
		trial.Settings.Options[name] = r.Scrub(value)
	}
}

// Scrub hides every secret in a text.
func (r *Runner) Scrub(text string) string {
	for _, secret := range r.Secrets {
		text = strings.ReplaceAll(text, secret, "xxxxx")
	}
	return text
}
