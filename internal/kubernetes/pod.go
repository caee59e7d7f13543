package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"
)

const (
	// silenceLimit is how long a pod may show no sign of life before the others give it up.
	silenceLimit = time.Minute
	mergeLimit   = 10 * time.Minute
)

// Pod is one pod's part in a Job: it agrees on the start with the others, runs its shard, and
// sees to it that one of them merges.
type Pod struct {
	// Dir is the run's folder on the shared volume.
	Dir           string
	Index, Shards int
	Wait, Lead    time.Duration
	// Run runs this pod's shard into a folder. The merge judges what came of it.
	Run   func(ctx context.Context, start time.Time, dir string)
	Merge func(ctx context.Context, dirs []string) Outcome
	Say   func(format string, args ...any)

	// Tests shorten these.
	poll, silence time.Duration
}

// Outcome is how the merge ended. Every pod ends with it, so that any pod's log gives the result.
type Outcome struct {
	Code    int
	Summary string
}

// start is the agreement on when the load begins, and on which shards take part.
type start struct {
	At     time.Time
	Shards []int
}

func arrived(shard int) string { return fmt.Sprintf("arrived-%d", shard) }
func ended(shard int) string   { return fmt.Sprintf("ended-%d", shard) }

func (p Pod) shardDir(shard int) string { return filepath.Join(p.Dir, fmt.Sprintf("shard-%d", shard)) }

// Attend returns once the run has been merged.
func (p Pod) Attend(ctx context.Context) (Outcome, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	b := board{filepath.Join(p.Dir, "meeting"), cmp.Or(p.poll, 500*time.Millisecond)}
	first, err := b.post(arrived(p.Index), nil)
	if err != nil {
		return Outcome{}, fmt.Errorf("the shared volume must be writable: %w", err)
	}
	if first {
		go b.beat(ctx, arrived(p.Index))
	}
	agreed, err := p.agree(ctx, b)
	if err != nil {
		return Outcome{}, err
	}
	switch {
	case !first:
		p.Say("Another pod has already been shard %d, so this one sends nothing.", p.Index)
	case !slices.Contains(agreed.Shards, p.Index):
		p.Say("The start was set before shard %d came, so it sends nothing.", p.Index)
	default:
		p.Run(ctx, agreed.At, p.shardDir(p.Index))
		if _, err := b.post(ended(p.Index), nil); err != nil {
			return Outcome{}, err
		}
	}
	if err := p.awaitEnds(ctx, b, agreed.Shards); err != nil {
		return Outcome{}, err
	}
	return p.mergeOnce(ctx, b, agreed.Shards)
}

// agree waits until all have come or some pod has lost patience. The first proposal holds.
func (p Pod) agree(ctx context.Context, b board) (start, error) {
	p.Say("Shard %d of %d waits up to %s for the others.", p.Index, p.Shards, p.Wait)
	var present []int
	since := time.Now()
	err := b.watch(ctx, func(posted map[string]bool) bool {
		present = slices.DeleteFunc(p.all(), func(shard int) bool { return !posted[arrived(shard)] })
		return posted["start"] || len(present) == p.Shards || time.Since(since) > p.Wait
	})
	if err != nil {
		return start{}, err
	}
	if _, err := b.post("start", start{time.Now().Add(p.Lead).UTC(), present}); err != nil {
		return start{}, err
	}
	var agreed start
	if err := b.read("start", &agreed); err != nil {
		return start{}, err
	}
	if absent := slices.DeleteFunc(p.all(), func(shard int) bool { return slices.Contains(agreed.Shards, shard) }); len(absent) > 0 {
		p.Say("The shards %v did not come in time, so the result will be invalid.", absent)
	}
	return agreed, nil
}

func (p Pod) all() []int {
	shards := make([]int, p.Shards)
	for i := range shards {
		shards[i] = i
	}
	return shards
}

// awaitEnds waits for each shard to end or fall silent. The Job's deadline bounds one that does neither.
func (p Pod) awaitEnds(ctx context.Context, b board, shards []int) error {
	running := map[int]func() bool{}
	for _, shard := range shards {
		running[shard] = b.listen(arrived(shard), cmp.Or(p.silence, silenceLimit))
	}
	err := b.watch(ctx, func(posted map[string]bool) bool {
		maps.DeleteFunc(running, func(shard int, silent func() bool) bool {
			if posted[ended(shard)] || posted["merger"] {
				return true
			}
			gone := silent()
			if gone {
				p.Say("Shard %d has fallen silent.", shard)
			}
			return gone
		})
		return len(running) == 0
	})
	// An interrupted pod must not take on the merge.
	return cmp.Or(err, context.Cause(ctx))
}

func (p Pod) mergeOnce(ctx context.Context, b board, shards []int) (outcome Outcome, err error) {
	first, err := b.post("merger", p.Index)
	if err != nil {
		return outcome, err
	}
	if first {
		var dirs []string
		for _, shard := range shards {
			dirs = append(dirs, p.shardDir(shard))
		}
		outcome = p.Merge(ctx, dirs)
		_, err = b.post("outcome", outcome)
		return outcome, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, mergeLimit, fmt.Errorf("the pod that merges did not finish in %s", mergeLimit))
	defer cancel()
	if err := b.watch(ctx, func(posted map[string]bool) bool { return posted["outcome"] }); err != nil {
		return outcome, err
	}
	err = b.read("outcome", &outcome)
	return outcome, err
}
