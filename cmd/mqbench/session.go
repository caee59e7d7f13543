package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mqbench/internal/runner"
	"mqbench/reports"
	"mqbench/results"
	"mqbench/workloads"
)

const (
	runsFolder  = "mqbench-runs"
	resultsName = "results.json"
	reportName  = "report.html"
)

// session is one command's use of brokers: its folder, its progress and its closing report.
type session struct {
	*app
	flags    *sessionFlags
	host     *runner.Host
	progress *progress
}

func (a *app) newSession(flags *sessionFlags) *session {
	progress := newProgress(a.stderr)
	host := &runner.Host{Backends: a.backends, AllowPrivileged: flags.allowPrivileged, Say: progress.say}
	return &session{app: a, flags: flags, host: host, progress: progress}
}

// conduct lets work run trials, and then reports on them, cleans up and gives the exit code.
func (s *session) conduct(ctx context.Context, plan *runner.Plan, headline string, work func(*runner.Runner) error) error {
	if slices.ContainsFunc(plan.Targets, func(t *runner.Target) bool { return t.Launcher == runner.Container }) {
		if err := s.host.EngineError(); err != nil {
			return incomplete(err)
		}
	}
	if len(plan.Targets) == 0 {
		return incomplete(fmt.Errorf("no backend of this suite can run here: %s", plan.LeftOut[0].Reason))
	}
	r := &runner.Runner{Host: s.host, Observer: s.progress, Secrets: plan.Suite.Secrets()}
	r.Run = s.newRun(plan)
	if s.flags.metrics != "" {
		stop, err := s.progress.serveMetrics(s.flags.metrics)
		if err != nil {
			return err
		}
		defer stop()
	}
	var err error
	if r.Dir, err = claimFolder(s.flags.out, r.Run); err != nil {
		return err
	}
	s.announce(plan, headline)

	if err = work(r); err == nil {
		err = r.Finish(ctx)
	}
	r.StopBroker()
	if err := s.host.Close(); err != nil {
		s.progress.say("Could not clean up: %v; `mqbench clean` tries again.", err)
	}
	s.progress.stop()
	return s.conclude(r.Run, r.Dir, err)
}

func (s *session) newRun(plan *runner.Plan) *results.Run {
	now := time.Now()
	run := &results.Run{
		FormatVersion: results.FormatVersion, Version: version(), Command: []string{"mqbench"},
		ID:        now.Format("20060102-150405-") + strings.ToLower(rand.Text()[:4]),
		StartedAt: now.UTC().Truncate(time.Second), Seed: plan.Suite.Seed, Machine: runner.Machine(), LeftOut: plan.LeftOut, Shard: plan.Shard,
		Suite: results.Suite{Name: plan.Suite.Name, Description: plan.Suite.Description, Source: plan.Suite.YAML()},
	}
	for _, arg := range s.args {
		// A URL runs to the end of its argument, whatever is in its password.
		if place := urlPattern.FindStringIndex(arg); place != nil {
			arg = arg[:place[0]] + workloads.RedactURL(arg[place[0]:])
		}
		run.Command = append(run.Command, arg)
	}
	return run
}

// claimFolder makes the run's folder, and never takes one that holds a run.
func claimFolder(dir string, run *results.Run) (string, error) {
	if dir == "" {
		dir = filepath.Join(runsFolder, run.ID)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", incomplete(fmt.Errorf("making the folder for the results: %w; choose another with --out", err))
	}
	taken := fmt.Errorf("%s already holds a run, which mqbench never overwrites: choose another --out", dir)
	if _, err := os.Lstat(filepath.Join(dir, reportName)); err == nil {
		return "", taken
	}
	path := filepath.Join(dir, resultsName)
	claim, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return "", taken
	}
	if err != nil {
		return "", incomplete(err)
	}
	if err := errors.Join(claim.Close(), run.Save(dir)); err != nil {
		return "", incomplete(errors.Join(err, os.Remove(path)))
	}
	return dir, nil
}

func (s *session) announce(plan *runner.Plan, headline string) {
	say := s.progress.say
	say("%s", withForecasts(headline, s.host, plan))
	byLauncher := map[string][]string{}
	for _, t := range plan.Targets {
		if !slices.Contains(byLauncher[t.Launcher], t.Backend.Name) {
			byLauncher[t.Launcher] = append(byLauncher[t.Launcher], t.Backend.Name)
		}
	}
	for _, launcher := range []string{runner.Container, runner.Local, runner.External} {
		if names := byLauncher[launcher]; len(names) > 0 {
			say("Launcher %s: %s", launcher, strings.Join(names, ", "))
		}
	}
	if err := s.host.FellBack(); err != nil {
		say("No containers: %v", err)
	}
	for _, left := range plan.LeftOut {
		say("Left out %s: %s", left.Backend, left.Reason)
	}
	for _, note := range plan.Suite.Notes {
		say("%s", note)
	}
}

// conclude prints the summary even if the run could not be saved, so that its figures are not lost.
func (a *app) conclude(run *results.Run, dir string, unsaved error) error {
	runs, page := []*results.Run{run}, filepath.Join(dir, reportName)
	if unsaved == nil {
		unsaved = writeReport(page, "html", runs)
	}
	fmt.Fprintln(a.stderr)
	options := textOptions(a.stdout)
	options.Answer = len(run.Evaluation) > 0
	if err := errors.Join(reports.Write(a.stdout, "text", runs, options), unsaved); err != nil {
		return incomplete(err)
	}
	fmt.Fprintf(a.stdout, "\nReport: %s\n", printable(page))

	code, reasons := run.Exit()
	switch {
	case code == results.ExitOK:
		return nil
	case len(reasons) > 1:
		return exitError{code, fmt.Errorf("%s (and %d more, shown above)", reasons[0], len(reasons)-1)}
	default:
		return exitError{code, errors.New(reasons[0])}
	}
}
