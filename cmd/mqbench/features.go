package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mqbench/internal/engine"
	"mqbench/internal/probes"
	"mqbench/internal/runner"
	"mqbench/results"
	"mqbench/workloads"
)

// experimentsLength is about how long a broker takes to start and to go through its experiments.
const experimentsLength = 15 * time.Second

func asksForFeatures(args []string) bool {
	return len(args) > 0 && strings.EqualFold(args[0], probes.Name)
}

// featureSuite has no workloads, and refuses the flags that would change one.
func featureSuite(cmd *cobra.Command) (suite workloads.Suite, err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		_, overrides := flag.Value.(override)
		if err == nil && (overrides || slices.Contains([]string{"trials", "threshold", "shard", "use-existing"}, flag.Name)) {
			err = fmt.Errorf("--%s does not apply to %s, whose probes each run once with a load of their own", flag.Name, probes.Name)
		}
	})
	return workloads.Suite{Name: probes.Name, Description: probes.Description, Trials: 1, Seed: 1}, err
}

func (a *app) runFeatures(ctx context.Context, f *runFlags, suite workloads.Suite) error {
	s := a.newSession(&f.sessionFlags)
	chosen, err := s.host.Plan(suite, f.selection)
	if err != nil {
		return err
	}
	plan := probes.NewPlan(s.host, chosen)
	lengths := featureLengths(s.host, plan)
	var total time.Duration
	for _, length := range lengths {
		total += length
	}
	headline := fmt.Sprintf("%s: %s on %s, about %s", probes.Name,
		plural(len(plan.Cells())-len(plan.Settled()), "probe"), plural(len(chosen.Targets), "target"), roughly(total))
	if f.dryRun {
		return incomplete(writeFeaturePlan(a.stdout, withForecasts(headline, s.host, chosen), chosen, plan))
	}
	s.progress.expect(lengths)
	return s.conduct(ctx, chosen, headline, func(r *runner.Runner) error {
		r.Run.Suite.Source = "" // No suite file gives this run; its command does.
		return plan.Run(ctx, r, s.progress.answered)
	})
}

func featureLengths(host *runner.Host, plan *probes.Plan) []time.Duration {
	var lengths []time.Duration
	for _, step := range plan.Steps {
		length := experimentsLength
		if step.Trial() {
			length = host.Lengths([]runner.Step{step.Step})[0]
		}
		lengths = append(lengths, length)
	}
	return lengths
}

func writeFeaturePlan(w io.Writer, headline string, chosen *runner.Plan, plan *probes.Plan) error {
	return writeTable(w, func(row func(string, ...any)) {
		row("Suite %s\n\nTargets", headline)
		for _, t := range chosen.Targets {
			row("  %s\t%s\t%s\t%s", t.Label, t.Promise(), t.Launcher, product(t))
		}
		row("\nSteps")
		for _, step := range plan.Steps {
			what := strings.Join(step.Probes(), ", ")
			if step.Trial() {
				what += ": " + describe(step.Workload)
			}
			row("  %s\t%s", step.Target.Label, what)
		}
		row("\nNot run")
		for _, cell := range plan.Settled() {
			row("  %s\t%s\t%s\t%s", cell.Target, cell.Feature, answerOf(cell), cell.Evidence)
		}
		for _, left := range chosen.LeftOut {
			row("\n%s is left out: %s", left.Backend, left.Reason)
		}
	})
}

func answerOf(cell results.FeatureCell) string {
	switch {
	case cell.Failed:
		return "failed"
	case cell.Documented:
		return string(cell.Answer) + " (documented)"
	}
	return strings.ReplaceAll(string(cell.Answer), "-", " ")
}

// answered ends a step of experiments with a count of each answer.
func (p *progress) answered(cells []results.FeatureCell) {
	counts := map[string]int{}
	for _, cell := range cells {
		counts[answerOf(cell)]++
	}
	var parts []string
	for _, answer := range slices.Backward(slices.Sorted(maps.Keys(counts))) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[answer], answer))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.line(p.title() + ": " + strings.Join(parts, ", "))
	p.done, p.step, p.state = p.done+1, runner.Step{}, engine.Progress{}
}
