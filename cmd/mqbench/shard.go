package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mqbench/internal/shard"
	"mqbench/results"
)

// startLimit catches a mistyped --start-at, for which a shard would wait in silence.
const startLimit = 24 * time.Hour

type shardFlags struct{ shard, runID, startAt string }

func (f *shardFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.shard, "shard", "", "run share `I/N` of the load on an external broker, I from 0; --rate is the total")
	flags.StringVar(&f.runID, "run-id", "", "the `ID` that all shards of a run have")
	flags.StringVar(&f.startAt, "start-at", "", "the `TIME` at which all shards start, such as 2030-01-02T15:04:05Z")
}

// parse returns a Count of 0 for a whole run.
func (f *shardFlags) parse() (s results.Shard, err error) {
	if *f == (shardFlags{}) {
		return s, nil
	}
	if f.shard == "" || f.runID == "" || f.startAt == "" {
		return s, errors.New("--shard, --run-id and --start-at go together")
	}
	index, count, _ := strings.Cut(f.shard, "/")
	s.Count, _ = strconv.Atoi(count)
	if s.Index, err = strconv.Atoi(index); err != nil || s.Index < 0 || s.Index >= s.Count || s.Count > results.MaxShards {
		return s, fmt.Errorf("--shard: want I/N, such as 0/4, with I from 0 to N-1 and N at most %d", results.MaxShards)
	}
	if s.RunID = f.runID; !results.ValidRunID(s.RunID) {
		return s, errors.New("--run-id: want 1 to 40 letters, digits, - and _")
	}
	if s.StartAt, err = time.Parse(time.RFC3339, f.startAt); err != nil {
		return s, errors.New("--start-at: want a date and time with its zone, such as 2030-01-02T15:04:05Z")
	}
	s.StartAt = s.StartAt.UTC()
	return s, nil
}

func (a *app) mergeCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:     "merge RUN...",
		Short:   "Join the shards of a run, and judge loss and thresholds",
		Example: "  mqbench merge shard-0 shard-1 shard-2 shard-3 --out merged",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			runs, err := loadRuns(paths)
			if err != nil {
				return err
			}
			saved := make([]shard.Saved, len(runs))
			for i, path := range paths {
				if info, err := os.Stat(path); err == nil && !info.IsDir() {
					path = filepath.Dir(path)
				}
				saved[i] = shard.Saved{Run: runs[i], Dir: path}
			}
			run, err := shard.Merge(saved)
			if err != nil {
				return err
			}
			dir, err := claimFolder(out, run)
			if err != nil {
				return err
			}
			return a.conclude(run, dir, nil)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the `DIR` for results.json and report.html (default: the run's id in mqbench-runs)")
	return cmd
}
