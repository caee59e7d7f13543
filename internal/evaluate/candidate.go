package evaluate

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"mqbench/backends"
	"mqbench/internal/runner"
	"mqbench/results"
	"mqbench/workloads"
)

// Candidate is a backend, with what can be said of it before anything runs.
type Candidate struct {
	// Configurations could meet the needs. The first is judged, and a later one only if a feature
	// turns out to be missing. With none, Verdict is final.
	Configurations []*runner.Target
	Verdict        results.Evaluation
}

// Candidates weighs each target of a plan without durability or nodes. Its error is bad input.
func (n Needs) Candidates(host *runner.Host, plan *runner.Plan) ([]Candidate, error) {
	var all []Candidate
	for i, base := range plan.Targets {
		c, err := n.candidate(host, base, plan.Suite.Targets[i])
		if err != nil {
			return nil, err
		}
		all = append(all, c)
	}
	return all, nil
}

func (n Needs) candidate(host *runner.Host, base *runner.Target, asked workloads.Target) (Candidate, error) {
	c := Candidate{Verdict: results.Evaluation{
		Backend: base.Backend.Name, Target: base.Label, Emulator: base.Capabilities.Emulator, Reasons: []string{},
	}}
	if !base.Capabilities.Emulator {
		asked.Nodes = n.Nodes
	}
	asked.Options = with(n.impliedOptions(base), asked.Options)
	var closest *runner.Target
	var obstacle error
	for _, change := range changes(base.Backend, asked.Options) {
		for _, level := range n.levels(base) {
			variant := asked
			variant.Durability, variant.Options = string(level), with(asked.Options, change)
			variant.Label = label(base, variant, change)
			t, err := host.NewTarget(base.Backend, variant)
			switch {
			case err != nil:
				return c, err
			case errors.Is(t.Obstacle, errors.ErrUnsupported):
				if obstacle == nil {
					obstacle = t.Obstacle
				}
			// Figures without a needed feature would mislead, but an emulator's bill stays the same.
			case t.Obstacle == nil && len(n.lacks(t)) == 0 && (len(n.unusable(t)) == 0 || t.Capabilities.Emulator):
				c.Configurations = append(c.Configurations, t)
			case closest == nil || len(n.lacks(t)) < len(n.lacks(closest)):
				closest = t
			}
		}
	}
	slices.SortStableFunc(c.Configurations, func(a, b *runner.Target) int { return n.undeclared(a) - n.undeclared(b) })
	switch {
	case len(c.Configurations) > 0:
	case closest != nil && len(n.lacks(closest)) > 0:
		c.Verdict.Reasons = n.lacks(closest)
	case closest != nil && closest.Obstacle == nil:
		c.Verdict.Unjudged = n.unusable(closest)
	case closest != nil:
		c.Verdict.Unjudged, c.Verdict.Incomplete = []string{"it cannot run here: " + closest.Obstacle.Error()}, true
	case base.Backend.Program == nil:
		c.Verdict.Reasons = []string{obstacle.Error()}
	default:
		// A broker may well have a cluster that mqbench cannot start.
		c.Verdict.Unjudged = []string{obstacle.Error()}
	}
	return c, nil
}

// levels lists those that cover the needs, the one to prefer first.
func (n Needs) levels(base *runner.Target) []backends.Durability {
	switch {
	case base.Capabilities.Emulator:
		return []backends.Durability{base.Durability}
	case len(n.Survives) == 0:
		// Someone who has said nothing about loss must not be handed settings that lose messages.
		return []backends.Durability{backends.Synced, backends.Written}
	case n.survives(powerCut):
		return []backends.Durability{backends.Synced}
	case n.survives(nothing):
		return []backends.Durability{backends.None, backends.Written, backends.Synced}
	default:
		return []backends.Durability{backends.Written, backends.Synced}
	}
}

// impliedOptions are those that anyone with these needs would set, where the backend has them.
func (n Needs) impliedOptions(base *runner.Target) map[string]string {
	wanted := map[string]string{}
	const framing = 64 << 10
	if size := n.load.MaxSize() + framing; base.Capabilities.MaxMessageBytes > 0 && size > base.Capabilities.MaxMessageBytes {
		wanted["max-message-bytes"], wanted["max-message-mib"] = strconv.Itoa(size), strconv.Itoa(size>>20+1)
	}
	if slices.Contains(n.Features, string(backends.Replay)) {
		wanted["retention"] = "limits"
	}
	implied := map[string]string{}
	for _, option := range base.Backend.Options {
		if value, ok := wanted[option.Name]; ok && (slices.Contains(option.Values, value) || option.Check != nil && option.Check(value) == nil) {
			implied[option.Name] = value
		}
	}
	return implied
}

// changes lists no change, and then each other value of each option that is not fixed.
func changes(backend backends.Backend, fixed map[string]string) []map[string]string {
	all := []map[string]string{nil}
	for _, option := range backend.Options {
		for _, value := range option.Values {
			if _, isFixed := fixed[option.Name]; !isFixed && value != option.Default {
				all = append(all, map[string]string{option.Name: value})
			}
		}
	}
	return all
}

func with(options, over map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, options)
	maps.Copy(merged, over)
	return merged
}

func label(base *runner.Target, variant workloads.Target, change map[string]string) string {
	words := []string{base.Label}
	if !base.Capabilities.Emulator {
		words = append(words, variant.Durability)
	}
	for name, value := range change {
		words = append(words, name+"="+value)
	}
	return strings.Join(words, " ")
}
