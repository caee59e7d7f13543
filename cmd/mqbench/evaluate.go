package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mqbench/internal/evaluate"
	"mqbench/internal/probes"
	"mqbench/internal/runner"
	"mqbench/results"
	"mqbench/workloads"
)

// needFlags are named as the keys of a needs file. A list may be given in parts.
var needFlags = []struct {
	key, usage string
	list       bool
}{
	{"rate", "`N` messages a second", false},
	{"size", "the `SIZE` of a message (default 1KiB)", false},
	{"p99", "the `TIME` within which 99% of messages must arrive", false},
	{"survives", "`FAULTS` that must lose nothing, of: " + strings.Join(evaluate.Survivals, ", "), true},
	{"features", "`NAMES` of features, such as fan-out,priority", true},
	{"nodes", "`N` nodes: 1, or 3 for a cluster", false},
	{"outage", "the longest `TIME` without service after a fault", false},
	{"workload", "a suite `FILE` with one workload, on which to judge rate and latency", false},
}

type evaluateFlags struct {
	sessionFlags
	needs        map[string]string
	headroomTime string
	dryRun       bool
}

func (a *app) evaluateCommand() *cobra.Command {
	f := evaluateFlags{needs: map[string]string{}}
	cmd := &cobra.Command{
		Use:   "evaluate [NEEDS.yaml]",
		Short: "Say which backends meet your needs, and with what settings",
		Long: `Judge each backend against needs from a file or from flags, which override the file.
Exits 0 if one meets them, 3 if none does, and 1 if they could not be judged.`,
		Example: `  mqbench evaluate --rate 2000 --p99 50ms --survives power-cut --features fan-out,priority
  mqbench evaluate needs.yaml -b postgres,rabbitmq
  mqbench evaluate needs.yaml --rate 10k --dry-run`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := strings.Join(args, "")
			if path == "" && len(f.needs) == 0 {
				return errors.New("give a needs file, or needs as flags such as --rate 2000 --p99 50ms; see `mqbench evaluate --help`")
			}
			return a.evaluate(cmd.Context(), &f, path)
		},
	}
	flags := cmd.Flags()
	for _, flag := range needFlags {
		flags.Func(flag.key, flag.usage, func(text string) error {
			if earlier, given := f.needs[flag.key]; given && flag.list {
				text = earlier + "," + text
			}
			f.needs[flag.key] = text
			return nil
		})
	}
	f.add(cmd)
	flags.StringVar(&f.headroomTime, "headroom-time", "30s", "the `TIME` to search for each backend's headroom; 0 leaves it out")
	flags.BoolVar(&f.dryRun, "dry-run", false, "check the needs, print who is ruled out and what would run, and start nothing")
	return cmd
}

func (a *app) evaluate(ctx context.Context, f *evaluateFlags, path string) error {
	needs, err := evaluate.Open(path, f.needs, probes.Names())
	if err != nil {
		return err
	}
	s := a.newSession(&f.sessionFlags)
	e := &evaluate.Evaluator{Needs: needs, Host: s.host}
	if e.HeadroomTime, err = workloads.ParseDuration(f.headroomTime); err != nil {
		return fmt.Errorf("--headroom-time: %w", err)
	}
	plan, err := s.host.Plan(workloads.Suite{Name: needs.Name, Seed: 1}, f.selection)
	if err != nil {
		return err
	}
	candidates, err := needs.Candidates(s.host, plan)
	if err != nil {
		return err
	}
	var length time.Duration
	running := 0
	for _, c := range candidates {
		if len(c.Configurations) > 0 {
			running, length = running+1, length+e.Length(c.Configurations[0])
		}
	}
	headline := fmt.Sprintf("%s: %d of %s to test, about %s", needs.Name, running, plural(len(candidates), "backend"), roughly(length))
	if f.dryRun {
		return incomplete(writeCourses(a.stdout, withForecasts(headline, s.host, plan), e, candidates, plan.LeftOut))
	}
	var run *results.Run
	if err := s.conduct(ctx, plan, headline, func(r *runner.Runner) error {
		run, r.Run.Suite = r.Run, needs.Suite()
		return e.Evaluate(ctx, lab{r}, run, candidates)
	}); err != nil {
		return err
	}
	// The settings may have pushed the verdict off the screen.
	_, err = fmt.Fprintln(a.stdout, "Meets the needs:", printable(strings.Join(meeting(run), ", ")))
	return incomplete(err)
}

func meeting(run *results.Run) (names []string) {
	for _, verdict := range run.Evaluation {
		if verdict.Meets && verdict.Emulator {
			names = append(names, verdict.Target+" (emulator)")
		} else if verdict.Meets {
			names = append(names, verdict.Target)
		}
	}
	return names
}

// lab runs an evaluation's trials and probes on real brokers.
type lab struct{ *runner.Runner }

func (l lab) Save() error { return l.Run.Save(l.Dir) }

func (l lab) Check(ctx context.Context, target *runner.Target, features []string) []results.FeatureCell {
	l.Observer.Begin(runner.Step{Target: target, Workload: workloads.Workload{Name: "features"}})
	cells, err := probes.Check(ctx, l.Runner, target, features)
	if err == nil { // The names are known, so an error is the context's end.
		var answers []string
		for _, cell := range cells {
			answers = append(answers, cell.Feature+" "+string(cell.Answer))
		}
		l.Host.Say("%s, features: %s", target.Label, strings.Join(answers, ", "))
	}
	return cells
}

func writeCourses(w io.Writer, headline string, e *evaluate.Evaluator, candidates []evaluate.Candidate, leftOut []results.LeftOut) error {
	return writeTable(w, func(row func(string, ...any)) {
		row("%s\n\nNeeds: %s\nLoad: %s\n", headline, e.Needs, describe(e.Needs.Load()))
		for _, c := range candidates {
			name, unjudged := c.Verdict.Target, c.Verdict.Unjudged
			line := func(kind string, texts []string) {
				for _, text := range texts {
					row("  %s\t%s\t%s", name, kind, text)
					name = ""
				}
			}
			if len(c.Configurations) > 0 {
				t := c.Configurations[0]
				course := e.Course(t)
				name, unjudged = t.Label, course.Unjudged
				line("checks", []string{strings.Join(course.Checks, ", ") + " on " + product(t)})
			}
			line("ruled out", c.Verdict.Reasons)
			line("not judged", unjudged)
		}
		for _, left := range leftOut {
			row("  %s\tleft out\t%s", left.Backend, left.Reason)
		}
	})
}
