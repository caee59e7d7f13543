package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mqbench/reports"
	"mqbench/results"
)

func (a *app) compareCommand() *cobra.Command {
	var options results.CompareOptions
	format, tolerance := "text", ""
	cmd := &cobra.Command{
		Use:   "compare BASE NEW",
		Short: "Judge a run against a baseline, and exit 3 on a regression",
		Example: `  mqbench run --trials 5 --out base
  mqbench run --trials 5 --out new
  mqbench compare base new --tolerance 15%`,
		Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, paths []string) error {
			runs, err := loadRuns(paths)
			if err != nil {
				return err
			}
			if runs[0].Shard != nil || runs[1].Shard != nil {
				return errors.New("a shard is only a part of a run: join the shards with `mqbench merge` first")
			}
			if options.Tolerance, err = results.ParseTolerance(tolerance); err != nil {
				return fmt.Errorf("--tolerance: %w", err)
			}
			comparison, err := results.Compare(runs[0], runs[1], options)
			if err != nil {
				return err
			}
			if err := reports.Comparison(a.stdout, comparison, format == "markdown"); err != nil {
				return incomplete(err)
			}
			return exitError{code: comparison.Exit}
		},
	}
	cmd.Flags().StringVar(&tolerance, "tolerance", fmt.Sprintf("%g%%", 100*results.DefaultTolerance), "the `PERCENT` by which a figure may worsen")
	cmd.Flags().BoolVar(&options.AllowDifferent, "allow-different", false, "compare runs whose workloads, settings or machines differ")
	addChoice(cmd, &format, "format", "the format", "text", "markdown")
	return cmd
}
