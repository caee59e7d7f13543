package probes

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mqbench/internal/runner"
	"mqbench/results"
)

// Names lists the features that an evaluation may ask for.
func Names() []string {
	var names []string
	for _, p := range catalog {
		if p.need {
			names = append(names, p.name)
		}
	}
	return names
}

// Check returns a cell for each of the names, from experiments on just this target. They take a few
// seconds on the broker that the target's first trial uses, and none is started if the target lacks
// all of them. The cells are not added to the run.
//
// A probe that meets an error gives a Failed cell. Check's own error is an unknown name or the
// context's end.
func Check(ctx context.Context, r *runner.Runner, target *runner.Target, names []string) ([]results.FeatureCell, error) {
	var tasks, open []*task
	for _, name := range names {
		i := slices.IndexFunc(catalog, func(p probe) bool { return p.need && p.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no feature is called %q; there are: %s", name, strings.Join(Names(), ", "))
		}
		t := newTask(r.Host, catalog[i], target, variant{target: target})
		if tasks = append(tasks, t); t.open {
			open = append(open, t)
		}
	}
	if len(open) > 0 {
		experiments(ctx, r, open)
	}
	return cellsOf(tasks), ctx.Err()
}

func cellsOf(tasks []*task) []results.FeatureCell {
	cells := make([]results.FeatureCell, len(tasks))
	for i, t := range tasks {
		cells[i] = t.cell
	}
	return cells
}
