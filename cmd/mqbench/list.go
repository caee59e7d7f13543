package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mqbench/backends"
	"mqbench/internal/probes"
	"mqbench/internal/runner"
	"mqbench/workloads"
)

func (a *app) listCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the backends, their options and the built-in suites",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return incomplete(writeTable(a.stdout, func(row func(string, ...any)) {
				row("Suites")
				for _, builtin := range workloads.Builtins() {
					row("  %s\t%s", builtin.Name, builtin.Description)
				}
				row("  %s\t%s", probes.Name, probes.Description)
				for _, backend := range a.backends {
					row("\nBackend %s: %s\n  levels: %s", backend.Name, backend.Summary, strings.Join(levels(backend), ", "))
					listOptions(row, backend.Options)
				}
				row("\nEvery broker that mqbench starts")
				listOptions(row, runner.LaunchOptions)
			}))
		},
	}
}

func levels(backend backends.Backend) []string {
	var offered []string
	for _, level := range backends.Levels {
		if _, _, err := backend.Resolve(backends.Target{Durability: level}); err == nil {
			offered = append(offered, string(level))
		}
	}
	return offered
}

func listOptions(row func(string, ...any), options []backends.Option) {
	for _, option := range options {
		help := option.Help
		if len(option.Values) > 0 {
			help += " [" + strings.Join(option.Values, ", ") + "]"
		}
		row("  --set %s=%s\t%s", option.Name, cmp.Or(option.Default, "..."), help)
	}
}

func (a *app) suiteCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "suite [NAME]",
		Short:             "Print a built-in suite, to start your own from",
		Example:           "  mqbench suite quick > mine.yaml",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeSuites,
		RunE: func(_ *cobra.Command, args []string) error {
			name := append(args, "quick")[0]
			if asksForFeatures(args) {
				return fmt.Errorf("%s has no suite file: its probes are part of the program", probes.Name)
			}
			var names []string
			for _, builtin := range workloads.Builtins() {
				if names = append(names, builtin.Name); strings.EqualFold(builtin.Name, name) {
					_, err := fmt.Fprint(a.stdout, builtin.Source)
					return incomplete(err)
				}
			}
			return fmt.Errorf("no built-in suite is called %q; there are: %s", name, strings.Join(names, ", "))
		},
	}
}

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of suite files, for editors",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := a.stdout.Write(workloads.Schema())
			return incomplete(err)
		},
	}
}
