package results

import "slices"

// The exit codes.
const (
	ExitOK          = 0
	ExitIncomplete  = 1 // something could not run or finish
	ExitBadInput    = 2
	ExitBroken      = 3 // a threshold, a baseline or a durability promise
	ExitInterrupted = 130
)

// Exit returns the run's exit code and every reason that it is not 0, gravest first.
func (r *Run) Exit() (code int, reasons []string) {
	var e exit
	if r.Interrupted || slices.ContainsFunc(r.Trials, func(t Trial) bool { return t.Status == Interrupted }) {
		e.add(ExitInterrupted, "the run was interrupted")
	}
	if len(r.Evaluation) > 0 {
		// An evaluation pushes brokers until they fail, so its trials say nothing about the run.
		if r.Unsettled() {
			e.add(ExitIncomplete, "no backend could be shown to meet the needs, since not all could be judged")
		} else if !slices.ContainsFunc(r.Evaluation, func(e Evaluation) bool { return e.Meets }) {
			e.add(ExitBroken, "no backend meets the needs")
		}
		return e.result()
	}
	for _, g := range r.unmergedGroups() {
		if g.Verdict == Broken {
			e.add(ExitBroken, explain(g.key().String()+" broke its promise", g.Finding))
		} else if doubt := g.doubt(); doubt != "" && (r.Shard == nil || g.Status != OK) {
			e.add(ExitIncomplete, g.key().String()+" "+doubt)
		}
	}
	for _, cell := range r.Features {
		if cell.Failed {
			e.add(ExitIncomplete, explain("the probe "+cell.Feature+" failed on "+cell.Target, cell.Evidence))
		}
	}
	for _, j := range r.Thresholds {
		where := ""
		if j.Target != "" && j.Workload != "" {
			where = " for " + groupKey{j.Target, j.Workload}.String()
		}
		switch j.Outcome {
		case Passed:
		case Breached:
			e.add(ExitBroken, explain("threshold "+j.Rule+" was breached"+where, j.Detail))
		default:
			e.add(ExitIncomplete, explain("threshold "+j.Rule+" has no data"+where, j.Detail))
		}
	}
	if shortfall := r.shortfall(); shortfall != "" && !r.Interrupted {
		e.add(ExitIncomplete, shortfall)
	}
	return e.result()
}

// Unsettled reports whether an evaluation found no backend only for want of judging: none fell
// short, or another run could still find that one meets the needs.
func (r *Run) Unsettled() bool {
	short, open := false, false
	for _, e := range r.Evaluation {
		if e.Meets {
			return false
		}
		short, open = short || len(e.Reasons) > 0, open || e.Incomplete
	}
	return len(r.Evaluation) > 0 && (open || !short)
}

// doubt says, to follow the group's name, why its trials settle nothing. A skip is no doubt.
func (g Group) doubt() string {
	if g.Status != OK && g.Status != Skipped {
		return explain(g.Status.predicate(), g.Reason)
	}
	for _, t := range g.usable() {
		if t.Verdict == Inconclusive {
			return explain("was inconclusive", t.Finding)
		}
	}
	return ""
}

func (s Status) predicate() string {
	if s == Failed {
		return "failed"
	}
	return "was " + string(s)
}

func (k groupKey) String() string { return k.target + " on " + k.workload }

func explain(what, why string) string {
	if why == "" {
		return what
	}
	return what + ": " + why
}

// exit collects the reasons for each code.
type exit struct{ reasons map[int][]string }

func (e *exit) add(code int, reason string) {
	if e.reasons == nil {
		e.reasons = map[int][]string{}
	}
	e.reasons[code] = append(e.reasons[code], reason)
}

func (e *exit) result() (code int, reasons []string) {
	for _, candidate := range []int{ExitInterrupted, ExitBroken, ExitIncomplete} {
		if code == ExitOK && len(e.reasons[candidate]) > 0 {
			code = candidate
		}
		reasons = append(reasons, e.reasons[candidate]...)
	}
	return code, reasons
}
