// Package runner runs a suite: it chooses targets, starts and warms their brokers one at a time,
// runs each trial and saves the run after every one.
package runner

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"mqbench/backends"
	"mqbench/internal/engine"
	"mqbench/internal/faults"
	"mqbench/results"
	"mqbench/workloads"
)

// Plan is a suite, checked and ready to run.
type Plan struct {
	// Suite has the flags applied, and a backend in each target.
	Suite   workloads.Suite
	Targets []*Target
	LeftOut []results.LeftOut
	// Shard is nil for a whole run.
	Shard *results.Shard
	host  *Host
	rules []results.Rule
}

// Step is one trial to be run.
type Step struct {
	Target   *Target
	Workload workloads.Workload
	// Repeat counts from 1.
	Repeat int
	// Start is set in a sharded run.
	Start time.Time
}

// Plan checks everything that can be checked before a broker starts. Its error is bad input.
func (h *Host) Plan(suite workloads.Suite, selection Selection) (*Plan, error) {
	candidates, err := h.candidates(suite.Targets, selection)
	if err != nil {
		return nil, err
	}
	h.containerise = slices.ContainsFunc(candidates, candidate.needsImage)
	p := &Plan{Suite: suite, host: h}
	p.Suite.Targets = nil
	for _, c := range candidates {
		target, err := h.NewTarget(c.backend, c.Target)
		if err != nil {
			return nil, at(c.Where, err)
		}
		if missing := new(MissingError); errors.As(target.Obstacle, missing) && !c.named {
			if left := (results.LeftOut{Backend: c.Backend, Reason: missing.Error()}); !slices.Contains(p.LeftOut, left) {
				p.LeftOut = append(p.LeftOut, left)
			}
			continue
		}
		p.Targets, p.Suite.Targets = append(p.Targets, target), append(p.Suite.Targets, c.Target)
	}
	if err := nameTargets(p.Targets); err != nil {
		return nil, err
	}
	if selection.Existing != "" {
		if err := p.useExisting(selection.Existing); err != nil {
			return nil, fmt.Errorf("--use-existing: %w", err)
		}
	}
	for _, threshold := range suite.Thresholds {
		if err := p.addRule(h, threshold); err != nil {
			return nil, at(threshold.Where, err)
		}
	}
	return p, nil
}

func (p *Plan) addRule(h *Host, threshold workloads.Threshold) error {
	rule, err := results.ParseRule(threshold.Rule)
	if err != nil {
		return err
	}
	p.rules = append(p.rules, rule)
	var names []string
	for _, target := range p.Targets {
		names = append(names, target.Label)
	}
	for _, backend := range h.Backends {
		names = append(names, backend.Name)
	}
	for _, name := range threshold.Targets {
		if !slices.Contains(names, name) {
			return fmt.Errorf("no target is called %q; the nearest is %q", name, workloads.Nearest(name, names))
		}
	}
	return nil
}

// Steps lists the trials in the order that they run. Each round gives every target a newly started
// broker, and begins with another target, so that no drift of the machine favours one. Faults come
// last on each broker.
func (p *Plan) Steps() []Step {
	ordered := slices.Clone(p.Suite.Workloads)
	slices.SortStableFunc(ordered, func(a, b workloads.Workload) int { return min(len(a.Faults), 1) - min(len(b.Faults), 1) })
	var steps []Step
	for round := range p.Suite.Trials {
		for i := range p.Targets {
			for _, w := range ordered {
				steps = append(steps, Step{Target: p.Targets[(i+round)%len(p.Targets)], Workload: w, Repeat: round + 1})
			}
		}
	}
	if p.Shard != nil {
		p.host.schedule(steps, p.Shard.StartAt)
	}
	return steps
}

// Fit returns the workload as it runs on the target, or why it cannot: an Unsupported error for a skip.
func (h *Host) Fit(t *Target, w workloads.Workload) (workloads.Workload, error) {
	if t.Obstacle != nil {
		return w, t.Obstacle
	}
	caps, load := t.Capabilities, w.Load()
	if err := caps.Lacks(w.Needs()...); err != nil {
		return w, err
	}
	if caps.MaxMessageBytes > 0 && w.MaxSize() > caps.MaxMessageBytes {
		return w, backends.Unsupported("takes messages of at most %s with these options", workloads.Size(caps.MaxMessageBytes))
	}
	if clients := load.Producers + load.Consumers; caps.MaxClients > 0 && clients > caps.MaxClients {
		return w, backends.Unsupported("takes at most %d clients, not %d", caps.MaxClients, clients)
	}
	return faults.Setting{
		External: t.Launcher == External, Serverless: t.Backend.Program == nil, Containers: t.Launcher == Container,
		Nodes: t.Nodes, NoDisk: h.noDisk(t.Launcher),
	}.Aim(w)
}

// Lengths guesses how long each step takes, with the start of its broker.
func (h *Host) Lengths(steps []Step) []time.Duration {
	lengths := make([]time.Duration, len(steps))
	var running *lease
	for i, step := range steps {
		if _, err := h.Fit(step.Target, step.Workload); err != nil {
			continue
		}
		if lengths[i] = step.Workload.Length() + time.Second; !step.Start.IsZero() {
			lengths[i] = engine.Slot(step.Workload)
		}
		if len(step.Workload.Faults) > 0 {
			lengths[i] += 4 * time.Second
		}
		want := leaseFor(step)
		if running == nil || *running != want {
			lengths[i] += want.startTime()
		}
		if running = &want; faults.NeedsOf(step.Workload).Process {
			running = nil
		}
	}
	return lengths
}

// lease is what decides whether a running broker can serve another trial.
type lease struct {
	target      *Target
	repeat      int
	disk, proxy bool
	// pristine keeps what earlier trials wrote out of the time that a recovery takes.
	pristine bool
}

func leaseFor(step Step) lease {
	needs := faults.NeedsOf(step.Workload)
	return lease{step.Target, step.Repeat, needs.Disk, needs.Proxy, needs.Process}
}

func (l lease) starts() bool { return l.target.Launcher != External && l.target.Backend.Program != nil }

// warms reports whether the broker gets a warm-up of its own. Speed on a scratch disk is never ranked.
func (l lease) warms() bool { return l.starts() && l.target.program().JIT && !l.disk }

func (l lease) startTime() time.Duration {
	switch {
	case l.warms():
		return 25 * time.Second
	case l.starts() && !l.target.program().Install.Embedded:
		return 4 * time.Second
	default:
		return 0
	}
}
