package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mqbench/internal/runner"
	"mqbench/internal/workspace"
	"mqbench/results"
	"mqbench/workloads"
)

func (a *app) doctorCommand() *cobra.Command {
	var needEngine bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say which backends and faults can run here, and how to get the rest",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			host := &runner.Host{Backends: a.backends}
			if needEngine {
				return incomplete(host.EngineError())
			}
			return incomplete(writeTable(a.stdout, func(row func(string, ...any)) {
				diagnoseBackends(row, host)
				diagnoseMachine(row, host)
			}))
		},
	}
	cmd.Flags().BoolVar(&needEngine, "engine", false, "only check for a container engine, and exit 1 if none answers")
	return cmd
}

func diagnoseBackends(row func(string, ...any), host *runner.Host) {
	missing := false
	row("Backends")
	for _, backend := range host.Backends {
		target, err := host.NewTarget(backend, workloads.Target{})
		if err == nil {
			err = target.Obstacle
		}
		if absent, ok := errors.AsType[runner.MissingError](err); ok {
			err, missing = absent.Cause, true
		}
		if err != nil {
			row("  %s\tmissing\t%v", backend.Name, err)
		} else {
			row("  %s\tready\t%s, %s", backend.Name, product(target), target.Launcher)
		}
	}
	if missing {
		row("\nTo get the rest, start a container engine or run this in mqbench's source folder:\n  make brokers")
	}
}

func diagnoseMachine(row func(string, ...any), host *runner.Host) {
	answer := func(err error) string {
		if err != nil {
			return fmt.Sprintf("no: %v", err)
		}
		return "yes"
	}
	m := runner.Machine()
	row("\nThis machine")
	row("  hardware\t%s, %s of memory, data on %s", plural(m.Cores, "core"), results.FormatBytes(float64(m.MemoryBytes)), m.FileSystem)
	row("  writable cache\t%s", answer(checkCache()))
	row("  containers\t%s", answer(host.EngineError()))
	row("  power-cut, disk-full\t%s", answer(host.DiskFaults()))
}

func checkCache() error {
	root, err := workspace.Root()
	if err != nil {
		return err
	}
	space, err := workspace.New(root)
	if err != nil {
		return err
	}
	return space.Close()
}

func (a *app) cleanCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "clean",
		Short: "Remove the containers, mounts and data that dead runs left",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			removed, err := (&runner.Host{}).Clean(cmd.Context())
			for _, name := range removed {
				fmt.Fprintln(a.stdout, "Removed", name)
			}
			if len(removed) == 0 && err == nil {
				fmt.Fprintln(a.stdout, "Nothing was left behind.")
			}
			return incomplete(err)
		},
	}
}
