package evaluate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"mqbench/backends"
	"mqbench/internal/runner"
	"mqbench/results"
	"mqbench/workloads"
)

// Lab does things to brokers. Its errors mean that the run could not be saved.
type Lab interface {
	// Trial adds the trial to the run.
	Trial(ctx context.Context, step runner.Step) (results.Trial, error)
	// Check returns a cell for each feature.
	Check(ctx context.Context, target *runner.Target, features []string) []results.FeatureCell
	Save() error
}

// Host says what this machine can run, as a runner.Host does.
type Host interface {
	Fit(*runner.Target, workloads.Workload) (workloads.Workload, error)
	Lengths([]runner.Step) []time.Duration
}

// Evaluator judges candidates against needs.
type Evaluator struct {
	Needs Needs
	Host  Host
	// HeadroomTime bounds the search for each backend's headroom. Zero means no search.
	HeadroomTime time.Duration
}

// Evaluate fills in run.Evaluation, and saves it after each candidate. Its error means that the run
// could not be saved.
func (e *Evaluator) Evaluate(ctx context.Context, lab Lab, run *results.Run, candidates []Candidate) error {
	for _, c := range candidates {
		if len(c.Configurations) > 0 {
			c.Verdict.Unjudged, c.Verdict.Incomplete = []string{"the run ended before its turn did"}, true
		}
		run.Evaluation = append(run.Evaluation, c.Verdict)
	}
	if err := lab.Save(); err != nil {
		return err
	}
	for i, c := range candidates {
		for left := c.Configurations; len(left) > 0 && ctx.Err() == nil; {
			h := &hearing{Evaluator: e, ctx: ctx, lab: lab, run: run, target: left[0], verdict: c.Verdict}
			h.hear()
			// If no other configuration has the feature either, the preferred one's failure says most.
			if !h.featureMissing || left[0] == c.Configurations[0] {
				run.Evaluation[i] = h.verdict
			}
			if h.unsaved == nil {
				h.unsaved = lab.Save()
			}
			if h.unsaved != nil {
				return h.unsaved
			}
			left = slices.DeleteFunc(slices.Clone(left), func(t *runner.Target) bool { return !h.featureMissing || !differs(h.target, t) })
		}
	}
	return nil
}

// hearing is the judging of one configuration.
type hearing struct {
	*Evaluator
	ctx    context.Context
	lab    Lab
	run    *results.Run
	target *runner.Target

	verdict     results.Evaluation
	met, failed []string
	// featureMissing is a failure that another configuration may not have.
	featureMissing bool
	// halted means that no further check could run.
	halted  bool
	unsaved error
	// held is the trial that held the needed load.
	held results.Trial
}

func (h *hearing) hear() {
	course, v := h.Course(h.target), &h.verdict
	v.Target, v.Unjudged, v.Incomplete = h.target.Label, course.Unjudged, course.incomplete
	for _, check := range course.Checks {
		switch {
		case h.over():
		case check == checkFeatures:
			h.features()
		case check == checkLoad && h.target.Capabilities.Emulator:
			h.bill()
		case check == checkLoad:
			h.load()
		case check == checkHeadroom:
			h.headroom()
		default:
			h.fault(check)
		}
	}
	if h.ctx.Err() != nil && len(h.failed) == 0 {
		h.halt("the run was interrupted")
	}
	switch {
	case len(h.failed) > 0:
		v.Reasons, v.Unjudged, v.Incomplete, v.Adopt = h.failed, nil, false, nil
		v.Headroom, v.HeadroomAtLeast = 0, false
	case len(v.Unjudged) > 0:
		v.Met = h.met
	default:
		v.Meets, v.Reasons = true, append(h.met, h.promise())
	}
}

func (h *hearing) over() bool {
	return len(h.failed) > 0 || h.halted || h.unsaved != nil || h.ctx.Err() != nil
}

func (h *hearing) meet(format string, args ...any) {
	h.met = append(h.met, fmt.Sprintf(format, args...))
}

func (h *hearing) fail(format string, args ...any) {
	h.failed = append(h.failed, fmt.Sprintf(format, args...))
}

func (h *hearing) leaveOpen(format string, args ...any) {
	h.verdict.Unjudged = append(h.verdict.Unjudged, fmt.Sprintf(format, args...))
}

// halt leaves open whatever has not been judged yet.
func (h *hearing) halt(why string) {
	h.leaveOpen("%s", why)
	h.halted, h.verdict.Incomplete = true, true
}

func (h *hearing) trial(w workloads.Workload) (trial results.Trial) {
	trial, h.unsaved = h.lab.Trial(h.ctx, runner.Step{Target: h.target, Workload: w, Repeat: 1})
	return trial
}

// promise says what the level that was judged gives, and what it does not.
func (h *hearing) promise() string {
	t := h.target
	if h.held.Unverified {
		return "its durability is unverified, since the broker's settings could not be read"
	}
	limit := map[backends.Durability]string{
		backends.Written: ", so a power cut can lose confirmed messages", backends.None: ", so any failure can lose messages",
	}[backends.Durability(h.held.Durability)]
	return fmt.Sprintf("%s at level %s%s. %s", t.Capabilities.Product, h.held.Durability, limit, t.Capabilities.Confirm)
}
