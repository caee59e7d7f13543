package probes

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"mqbench/backends"
	"mqbench/backends/experiment"
	"mqbench/internal/engine"
	"mqbench/internal/runner"
	"mqbench/results"
)

// patience is how long a message may take before it counts as missing.
const patience = 30 * time.Second

// task is one cell of the matrix.
type task struct {
	probe
	// target is what the probe runs on. flags says how that differs from the cell's column.
	target *runner.Target
	flags  string
	cell   results.FeatureCell
	// open means that the answer takes a run.
	open  bool
	tried []results.Trial
}

// newTask settles at once what needs no broker, or can have none.
func newTask(host *runner.Host, p probe, column *runner.Target, on variant) *task {
	t := &task{probe: p, target: on.target, flags: on.flags, cell: results.FeatureCell{
		Target: column.Label, Backend: column.Backend.Name, Emulator: column.Capabilities.Emulator,
		Group: p.group, Feature: p.name, Question: p.question, Answer: results.NotTested,
	}}
	if column.Obstacle != nil {
		t.leave(column.Obstacle)
	} else if support := t.declared(); !support.Offered && !support.Untested {
		t.cell.Answer, t.cell.Documented, t.cell.Evidence = results.No, true, sentence(support.Detail)
	} else if err := t.obstacle(host); err != nil {
		t.leave(err)
	} else {
		t.open, t.cell.Evidence = true, "The run ended before this was tested."
	}
	return t
}

func (t *task) declared() backends.Support {
	if t.support == nil {
		return backends.By("")
	}
	return t.support(t.target.Capabilities)
}

func (t *task) obstacle(host *runner.Host) error {
	if support := t.declared(); !support.Offered {
		return backends.Unsupported("%s", support.Detail)
	}
	if t.trials == nil {
		return nil
	}
	if t.trials.genuine && t.cell.Emulator {
		return backends.Unsupported("an emulator says nothing about the durability, speed or availability of the real service")
	}
	for _, w := range t.trials.workloads {
		if _, err := host.Fit(t.target, w); err != nil {
			return err
		}
	}
	return nil
}

// leave gives the reason that the cell is not tested. Any but an Unsupported error is a failure.
func (t *task) leave(reason error) {
	t.cell.Evidence, t.cell.Failed = sentence(reason.Error()), !errors.Is(reason, errors.ErrUnsupported)
}

// record fills in the cell, unless the run was interrupted before there was a finding.
func (t *task) record(ctx context.Context, r *runner.Runner, finding experiment.Finding, err error) {
	if err != nil && ctx.Err() != nil {
		return
	}
	if err != nil {
		t.leave(err)
	} else {
		settings := []string{t.flags, t.declared().Detail}
		if t.setting != nil {
			settings = append(settings, t.setting(t.target.Capabilities))
		}
		t.cell.Answer, t.cell.Figure, t.cell.Evidence = results.Answer(finding.Outcome), finding.Figure, sentence(finding.Evidence)
		t.cell.Setting = strings.Join(slices.DeleteFunc(settings, func(s string) bool { return s == "" }), "; ")
	}
	t.cell.Evidence = r.Scrub(t.cell.Evidence)
}

// sentence adds a full stop, and a capital unless the text starts with the name of a setting or a program.
func sentence(text string) string {
	word, _, _ := strings.Cut(text, " ")
	plain := !strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLower(r) && r != ':' && r != '-' })
	if plain && word != "" && word != "mqbench" {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}

// experiments does the tasks, which share a target, side by side as far as they allow.
func experiments(ctx context.Context, r *runner.Runner, tasks []*task) {
	target := tasks[0].target
	d, err := r.Deploy(ctx, runner.Step{Target: target, Repeat: 1})
	if err != nil {
		for _, t := range tasks {
			t.record(ctx, r, experiment.Finding{}, err)
		}
		return
	}
	r.Observer.Progress(engine.Progress{Phase: "experimenting"})
	lab := experiment.Lab{Broker: d.Broker, Target: target.Target, Capabilities: target.Capabilities, Cluster: d.Cluster, Patience: patience}
	if target.Launcher == runner.External {
		lab.Leftover = func(err error) { r.Host.Say("%s: %s", target.Label, r.Scrub(err.Error())) }
	}
	run := func(t *task, name string) {
		finding, err := lab.Run(ctx, name, t.experiment)
		t.record(ctx, r, finding, err)
	}
	var together sync.WaitGroup
	for _, t := range tasks {
		if !t.alone {
			name := d.NewName()
			together.Go(func() { run(t, name) })
		}
	}
	together.Wait()
	for _, t := range tasks {
		if t.alone && ctx.Err() == nil {
			run(t, d.NewName())
		}
	}
}
