//go:build linux

// Command peers runs mqbench and each vendor's load tool in turn against the same broker, and prints
// how they compare. Run it from the source folder, on an idle machine.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"mqbench/internal/runner"
	"mqbench/internal/workspace"
)

// setup is what all contests share.
type setup struct {
	mqbench  string
	programs string
	space    *workspace.Workspace
	repeats  int
}

func main() {
	log.SetFlags(log.Ltime)
	var s setup
	flag.StringVar(&s.mqbench, "mqbench", "bin/mqbench", "the binary to measure")
	flag.IntVar(&s.repeats, "repeats", 5, "measured turns of each side, for each load")
	names := flag.String("backends", strings.Join(backendNames(), ","), "the backends to compare on")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := s.run(ctx, strings.Split(*names, ","))
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func (s *setup) run(ctx context.Context, names []string) (err error) {
	for _, name := range names {
		if !slices.Contains(backendNames(), name) {
			return fmt.Errorf("-backends: %q is not one of %s", name, strings.Join(backendNames(), ", "))
		}
	}
	if s.repeats < 1 {
		return errors.New("-repeats: want at least 1")
	}
	startUps, err := s.timeStartUp(ctx)
	if err != nil {
		return err
	}
	if err := s.prepare(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.space.Close()) }()

	var rows []row
	for _, p := range pairings {
		if slices.Contains(names, p.backend.Name) && ctx.Err() == nil {
			found, failure := s.contest(ctx, p)
			rows, err = append(rows, found...), errors.Join(err, failure)
		}
	}
	printReport(os.Stdout, runner.Machine(), rows, startUps)
	return err
}

func (s *setup) prepare() error {
	cache, err := workspace.CacheDir()
	if err != nil {
		return err
	}
	s.programs = filepath.Join(cache, "programs")
	// The peers use the same Java as the brokers.
	if err := os.Setenv("PATH", filepath.Join(s.programs, "java", "bin")+":"+os.Getenv("PATH")); err != nil {
		return err
	}
	root, err := workspace.Root()
	if err == nil {
		s.space, err = workspace.New(root)
	}
	return err
}

// timeStartUp returns microseconds.
func (s *setup) timeStartUp(ctx context.Context) ([]float64, error) {
	times := make([]float64, 21)
	for i := range times {
		began := time.Now()
		if err := exec.CommandContext(ctx, s.mqbench, "--version").Run(); err != nil {
			return nil, fmt.Errorf("running mqbench: %w; `make build` makes it", err)
		}
		times[i] = float64(time.Since(began).Microseconds())
	}
	return times, nil
}
