package evaluate

import (
	"slices"
	"time"

	"mqbench/internal/faults"
	"mqbench/internal/runner"
)

// The checks that are not among Survivals.
const (
	checkFeatures = "features"
	checkLoad     = "load"
	checkHeadroom = "headroom"
)

// Course is what it takes to judge one configuration.
type Course struct {
	// Checks are in running order. The first need that fails ends them.
	Checks []string
	// Unjudged holds the needs that no check can judge.
	Unjudged []string
	// incomplete says that another machine could judge one of them.
	incomplete bool
}

// Course plans the checks of a configuration. A fault that strikes the broker uses it up, so all
// that needs a healthy one comes first.
func (e *Evaluator) Course(t *runner.Target) Course {
	var c Course
	n := e.Needs
	if len(n.Features) > 0 {
		c.Checks = append(c.Checks, checkFeatures)
	}
	c.Checks = append(c.Checks, checkLoad)
	if t.Capabilities.Emulator {
		if n.needsRate() || n.P99 > 0 || n.Nodes > 1 || len(n.Survives) > 0 && !n.survives(nothing) {
			c.Unjudged = []string{"speed and durability, of which an emulator says nothing"}
		}
		return c
	}

	var struck []string
	for _, name := range n.Survives {
		if name == nothing || name == kill && e.cutShowsKill(t) {
			continue
		}
		if _, err := e.Host.Fit(t, n.faultLoad(name)); err != nil {
			c.Unjudged = append(c.Unjudged, err.Error())
			c.incomplete = c.incomplete || t.Launcher != runner.External && t.Backend.Program != nil
		} else if name == consumerCrash {
			c.Checks = append(c.Checks, name)
		} else {
			struck = append(struck, name)
		}
	}
	// An external broker may be in production, so it is never overloaded.
	if !n.needsRate() || e.HeadroomTime == 0 || t.Launcher == runner.External {
		c.Checks = append(c.Checks, struck...)
	} else if n.Outage > 0 && slices.Contains(struck, kill) {
		// A broker that restarts on the logs of an overload is down for longer.
		c.Checks = slices.Concat(c.Checks, struck, []string{checkHeadroom})
	} else {
		c.Checks = slices.Concat(c.Checks, []string{checkHeadroom}, struck)
	}
	return c
}

// cutShowsKill reports whether the power cut will run and makes a kill needless: on one node it is
// a kill that also drops what was not synced.
func (e *Evaluator) cutShowsKill(t *runner.Target) bool {
	_, err := e.Host.Fit(t, e.Needs.faultLoad(powerCut))
	return e.Needs.survives(powerCut) && t.Nodes == 1 && err == nil
}

// Length guesses how long the course takes if every need is met.
func (e *Evaluator) Length(t *runner.Target) time.Duration {
	const probing, failover = 5 * time.Second, 8 * time.Second
	var total time.Duration
	var steps []runner.Step
	for _, check := range e.Course(t).Checks {
		w := e.Needs.load
		switch check {
		case checkFeatures:
			w.Warmup, w.Duration = 0, probing
		case checkHeadroom:
			w.Warmup, w.Duration = 0, e.HeadroomTime
		case checkLoad:
		default:
			if w = e.Needs.faultLoad(check); faults.NeedsOf(w).Process {
				total += failover
			}
		}
		steps = append(steps, runner.Step{Target: t, Workload: w, Repeat: 1})
	}
	for _, length := range e.Host.Lengths(steps) {
		total += length
	}
	return total
}
