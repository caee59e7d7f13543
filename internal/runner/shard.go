package runner

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"mqbench/internal/engine"
	"mqbench/internal/ledger"
	"mqbench/internal/shard"
	"mqbench/results"
)

// requestBudget is the option that the shards of a run divide among them.
const requestBudget = "max-requests"

// Share makes the plan one shard of a run, or says why it cannot be. Its error is bad input.
func (p *Plan) Share(s results.Shard, version string) error {
	digest := sha256.New()
	fmt.Fprintln(digest, version, s.RunID, s.StartAt.UnixNano(), s.Count, p.Suite.Seed, p.Suite.Trials)
	for _, t := range p.Targets {
		if t.Launcher != External {
			return fmt.Errorf("shards need a broker that all can reach: give %s a URL, as in -b NAME=URL", t.Label)
		}
		if t.existing != "" {
			return errors.New("--use-existing cannot be sharded: a queue with consumers is refused")
		}
		for _, w := range p.Suite.Workloads {
			if t.Capabilities.Partitioned && w.Partitions < w.Consumers {
				return fmt.Errorf("%s cannot be sharded on %s: with fewer partitions than consumers, a shard may get nothing", w.Name, t.Label)
			}
		}
		// URLs stay out: they hold credentials, and shards may reach one cluster by different ones.
		fmt.Fprintln(digest, t.Label, t.Backend.Name, t.Durability, t.Nodes, t.Options)
		if _, limited := t.Options[requestBudget]; limited {
			t.Options[requestBudget] = strconv.Itoa(max(1, t.Options.Int(requestBudget)/s.Count))
		}
	}
	for _, w := range p.Suite.Workloads {
		fmt.Fprintln(digest, w.Name, w.Settings())
	}
	for _, t := range p.Suite.Thresholds {
		s.Thresholds = append(s.Thresholds, results.Threshold{Rule: t.Rule, Targets: t.Targets, Workloads: t.Workloads})
	}
	fmt.Fprintln(digest, s.Thresholds)
	s.Plan, p.Shard = hex.EncodeToString(digest.Sum(nil)[:16]), &s
	return nil
}

// schedule gives each step of a sharded plan its start. A trial that will not run takes no time.
func (h *Host) schedule(steps []Step, start time.Time) {
	for i := range steps {
		steps[i].Start = start
		if _, err := h.Fit(steps[i].Target, steps[i].Workload); err == nil {
			start = start.Add(engine.Slot(steps[i].Workload))
		}
	}
}

// runShare runs the next trial as one shard, and saves its ledger beside the results.
func (r *Runner) runShare(ctx context.Context, d *Deployment, plan engine.Plan, start time.Time) (results.Trial, func() error) {
	s, number := r.Run.Shard, len(r.Run.Trials)
	path, label := shard.Saved{Run: r.Run, Dir: r.Dir}.Ledger(number)
	file, err := os.Create(path)
	if err != nil {
		return notRun(ctx, plan.Workload, err), nil
	}
	id := sha256.Sum256(fmt.Append(nil, s.Plan, " ", number))
	plan.Name = fmt.Sprintf("mqbench_%.12s_%d", s.Plan, number+1)
	plan.Shard = &engine.Shard{
		Index: s.Index, Count: s.Count, Start: start, Trial: ledger.TrialID(binary.LittleEndian.Uint64(id[:])),
		Ledger: file, Label: label,
	}
	trial, release := d.run(ctx, plan)
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		trial.Status, trial.Reason = results.Failed, "saving the ledger: "+err.Error()
	}
	return trial, release
}
