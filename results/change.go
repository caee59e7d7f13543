package results

import (
	"cmp"
	"fmt"
	"slices"
)

// GateTrials is the number of trials on each side that a comparison asks for. With fewer, down to
// MinTrials, a figure passes only if its whole interval is within the tolerance.
const GateTrials = 5

// Change is one figure of one target and workload, in a baseline and a new run.
type Change struct {
	Target, Workload string
	Emulator         bool
	Metric           Metric
	Base, Next       Estimate
	// Ratio is new over base, as geometric means of their trials.
	Ratio float64
	// Tested is false with fewer than MinTrials on a side. P is then 1, and Low and High are 0.
	Tested bool
	// Low and High are the 95% interval of this Ratio alone. P is adjusted for the number of tests.
	Low, High, P float64
	Ruling       Ruling
	// Needed is about how many trials in each run would settle a change that is Unclear or has
	// TooFewTrials. It is 0 where no practical number would.
	Needed int

	test ratioTest
}

// Ruling is what a comparison makes of a change.
type Ruling string

// The rulings. Only Regressed and TooFewTrials fail a comparison.
const (
	Regressed    Ruling = "regressed" // significant, and worse by more than the tolerance
	Improved     Ruling = "improved"  // significant, and better by more than the tolerance
	Tolerated    Ruling = "within tolerance"
	Unclear      Ruling = "unclear" // past the tolerance, and not significant
	TooFewTrials Ruling = "too few trials"
)

// decide rules on every change. Holm's method keeps the chance of any false alarm in the whole
// comparison under 5%, however the figures depend on each other.
func (c *Comparison) decide() {
	var tested []*Change
	for i := range c.Changes {
		change := &c.Changes[i]
		if change.Tested = change.test.possible(); change.Tested {
			change.P = change.test.p()
			change.Low, change.High = change.test.interval(alpha)
			tested = append(tested, change)
		}
	}
	c.Tested = len(tested)
	slices.SortStableFunc(tested, func(a, b *Change) int { return cmp.Compare(a.P, b.P) })
	floor := 0.0
	for i, change := range tested {
		floor = max(floor, min(1, change.P*float64(len(tested)-i)))
		change.P = floor
	}
	for i, change := range c.Changes {
		c.Changes[i].Ruling, c.Changes[i].Needed = change.rule(c.Tolerance, alpha/float64(max(c.Tested, 1)))
	}
}

// Worse reports whether the figure moved the wrong way, by however little.
func (c Change) Worse() bool { return c.harm(c.Ratio) > 0 }

// harm is the share by which a ratio is worse than the baseline.
func (c Change) harm(ratio float64) float64 {
	if c.Metric.HigherIsBetter {
		return 1 - ratio
	}
	return ratio - 1
}

func (c Change) rule(tolerance, level float64) (ruling Ruling, needed int) {
	few := min(c.Base.Trials, c.Next.Trials) < GateTrials
	worse, better := c.harm(c.Ratio) > tolerance, c.harm(c.Ratio) < -tolerance
	switch {
	case worse && c.P <= alpha:
		return Regressed, 0
	case !c.Tested || few && max(c.harm(c.Low), c.harm(c.High)) > tolerance:
		return TooFewTrials, GateTrials
	case better && c.P <= alpha:
		return Improved, 0
	case worse || better:
		return Unclear, c.test.needed(level)
	}
	return Tolerated, 0
}

func (c *Comparison) addReasons(e *exit) {
	short, fewest := 0, GateTrials
	for _, change := range c.Changes {
		switch change.Ruling {
		case Regressed:
			e.add(ExitBroken, "regression in "+change.String())
		case TooFewTrials:
			short, fewest = short+1, min(fewest, change.Base.Trials, change.Next.Trials)
		}
	}
	if short > 0 {
		e.add(ExitIncomplete, fmt.Sprintf("too few trials to judge %s: each run needs %d (--trials %d), and one has only %d",
			plural(short, "figure"), GateTrials, GateTrials, fewest))
	}
}

// Label is the target's label, and says so if it is an emulator's.
func (c Change) Label() string {
	if c.Emulator {
		return c.Target + " (emulator)"
	}
	return c.Target
}

// Interval gives "+21.0% to +39.5%", for a change that was Tested.
func (c Change) Interval() string { return FormatChange(c.Low) + " to " + FormatChange(c.High) }

// String describes a change that was Tested.
func (c Change) String() string {
	return fmt.Sprintf("%s: %s changed by %s (%s), and its median from %s to %s", groupKey{c.Label(), c.Workload}, c.Metric.Title,
		FormatChange(c.Ratio), c.Interval(), c.Metric.Format(c.Base.Median), c.Metric.Format(c.Next.Median))
}
