// Package shard joins the runs of several shards into one ordinary run.
package shard

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"mqbench/internal/engine"
	"mqbench/results"
)

// Saved is a shard's run and the folder that holds its ledgers.
type Saved struct {
	*results.Run
	Dir string
}

// Ledger returns the file and the label of the ledger of the trial with that index.
func (s Saved) Ledger(trial int) (path, label string) {
	return filepath.Join(s.Dir, fmt.Sprintf("ledger-%d.gz", trial+1)), fmt.Sprintf("%s/%d", s.ID, trial+1)
}

// Merge judges the shards as one run. Its error is bad input: what is wrong with the set of shards
// makes the trials invalid instead.
func Merge(all []Saved) (*results.Run, error) {
	for _, s := range all {
		if s.Shard == nil {
			return nil, fmt.Errorf("%s is a whole run, not a shard; `mqbench report` overlays whole runs", s.Dir)
		}
	}
	shards, flaws := choose(all)
	run := *shards[0].Run
	plan := run.Shard
	run.ID, run.StartedAt, run.Shard, run.Trials, run.Interrupted = plan.RunID, plan.StartAt, nil, nil, false
	for _, s := range shards {
		if s.FinishedAt.After(run.FinishedAt) {
			run.FinishedAt = s.FinishedAt
		}
	}
	for trial := 0; ; trial++ {
		parts, absent := partsOf(shards, trial)
		if len(parts) == 0 {
			break
		}
		run.Trials = append(run.Trials, engine.Join(parts, plan.Count, slices.Concat(flaws, absent)))
	}
	for _, threshold := range plan.Thresholds {
		rule, err := results.ParseRule(threshold.Rule)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", shards[0].Dir, err)
		}
		run.Thresholds = append(run.Thresholds, run.Judge(rule, threshold.Targets, threshold.Workloads)...)
	}
	return &run, nil
}

// choose returns one run for each shard of the commonest plan, in order, and what is wrong with the set.
func choose(all []Saved) (shards []Saved, flaws []string) {
	all = slices.SortedStableFunc(slices.Values(all), func(a, b Saved) int { return cmp.Compare(a.Shard.Index, b.Shard.Index) })
	votes := map[string]int{}
	for _, s := range all {
		votes[s.Shard.Plan]++
	}
	model := slices.MaxFunc(all, func(a, b Saved) int { return cmp.Compare(votes[a.Shard.Plan], votes[b.Shard.Plan]) })
	named := map[int]bool{}
	for _, s := range all {
		index := s.Shard.Index
		switch named[index] = true; {
		case s.Shard.Plan != model.Shard.Plan:
			flaws = append(flaws, fmt.Sprintf("shard %d is mismatched: %s has %s", index, s.Dir, mismatch(s, model)))
		case len(shards) > 0 && shards[len(shards)-1].Shard.Index == index:
			flaws = append(flaws, fmt.Sprintf("shard %d is repeated: in %s and in %s", index, shards[len(shards)-1].Dir, s.Dir))
		default:
			shards = append(shards, s)
		}
	}
	for index := range model.Shard.Count {
		if !named[index] {
			flaws = append(flaws, fmt.Sprintf("shard %d is missing", index))
		}
	}
	return shards, flaws
}

func mismatch(odd, model Saved) string {
	switch {
	case odd.Shard.RunID != model.Shard.RunID:
		return "another --run-id"
	case !odd.Shard.StartAt.Equal(model.Shard.StartAt):
		return "another --start-at"
	case odd.Shard.Count != model.Shard.Count:
		return "another number of shards"
	case odd.Version != model.Version:
		return "another version of mqbench"
	}
	return "another suite or other flags"
}

func partsOf(shards []Saved, trial int) (parts []engine.Part, absent []string) {
	for _, s := range shards {
		if trial >= len(s.Trials) {
			absent = append(absent, fmt.Sprintf("shard %d is missing: it ended before this trial did", s.Shard.Index))
			continue
		}
		path, label := s.Ledger(trial)
		parts = append(parts, engine.Part{
			Shard: s.Shard.Index, Trial: s.Trials[trial], Label: label,
			Open: func() (io.ReadCloser, error) { return os.Open(path) },
		})
	}
	return parts, absent
}
