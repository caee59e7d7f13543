package results

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// DefaultTolerance is the share by which a figure may worsen unless the user says otherwise.
const DefaultTolerance = 0.10

// CompareOptions tune Compare.
type CompareOptions struct {
	// Tolerance is the share by which a figure may worsen: 0.1 for 10%. Zero allows nothing.
	Tolerance float64
	// AllowDifferent compares runs in spite of unfair differences.
	AllowDifferent bool
}

// ParseTolerance reads a percentage, such as 10%. A bare number could be read two ways.
func ParseTolerance(text string) (float64, error) {
	digits, isPercentage := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if inRange := percent >= 0 && percent < 100; err != nil || !inRange || !isPercentage && percent != 0 {
		return 0, fmt.Errorf("%q is not a percentage from 0%% to below 100%%, such as 10%%", text)
	}
	return percent / 100, nil
}

// Comparison is a new run judged against a baseline.
type Comparison struct {
	Tolerance   float64
	Differences []Difference
	// Changes has each figure that both runs measured, and Tested counts those with enough trials.
	Changes []Change
	Tested  int
	// Remarks say what was not compared or is in doubt, and is no reason to fail.
	Remarks []string
	// Exit is ExitOK, ExitIncomplete or ExitBroken. Reasons says why it is not 0, gravest first.
	Exit    int
	Reasons []string
}

// Compare judges next against base. An error means that the two cannot be compared: it is bad input.
func Compare(base, next *Run, options CompareOptions) (Comparison, error) {
	if inRange := options.Tolerance >= 0 && options.Tolerance < 1; !inRange {
		return Comparison{}, errors.New("the tolerance must be from 0% to below 100%")
	}
	c := Comparison{Tolerance: options.Tolerance, Differences: Differences(base, next)}
	if err := refuseUnfair(c.Differences); err != nil && !options.AllowDifferent {
		return Comparison{}, err
	}
	before, after := base.unmergedGroups(), next.unmergedGroups()
	var e exit
	if c.pair(before, after, &e) == 0 && len(before) > 0 && len(after) > 0 {
		return Comparison{}, fmt.Errorf("the runs share no target and workload: the baseline has %s, and the new run %s",
			before[0].key(), after[0].key())
	}
	c.decide()
	c.addReasons(&e)
	if shortfall := base.shortfall(); shortfall != "" {
		e.add(ExitIncomplete, "the baseline is incomplete: "+shortfall)
	}
	if shortfall := next.shortfall(); shortfall != "" {
		e.add(ExitIncomplete, "the new run is incomplete: "+shortfall)
	}
	if len(c.Changes) == 0 {
		e.add(ExitIncomplete, "no figure was measured in both runs")
	}
	c.Exit, c.Reasons = e.result()
	return c, nil
}

func refuseUnfair(differences []Difference) error {
	const shown = 10
	var lines []string
	for _, d := range differences {
		if d.Unfair {
			lines = append(lines, d.String())
		}
	}
	if len(lines) == 0 {
		return nil
	}
	if len(lines) > shown {
		lines = append(lines[:shown], fmt.Sprintf("and %d more", len(lines)-shown))
	}
	return fmt.Errorf("the runs did not measure the same thing; --allow-different compares them anyway:\n  %s",
		strings.Join(lines, "\n  "))
}

// pair matches the groups of two runs, and returns how many are in both.
func (c *Comparison) pair(before, after []Group, e *exit) (shared int) {
	baseline := map[groupKey]Group{}
	for _, g := range before {
		baseline[g.key()] = g
	}
	for _, next := range after {
		base, inBoth := baseline[next.key()]
		delete(baseline, next.key())
		if inBoth {
			shared++
		}
		c.checkPromise(base, next, e)
		name, wasRun := next.key().String(), inBoth && !base.skipped()
		switch {
		case next.skipped() && wasRun:
			e.add(ExitIncomplete, explain(name+" was skipped in the new run", next.Reason))
		case next.skipped():
			c.Remarks = append(c.Remarks, explain(name+" was skipped", next.Reason))
		case !wasRun:
			c.Remarks = append(c.Remarks, name+" has no baseline")
		default:
			c.addChanges(base, next, e)
			c.passOnNotes("the baseline", base)
			c.passOnNotes("the new run", next)
		}
	}
	for _, g := range before {
		if _, missing := baseline[g.key()]; missing && !g.skipped() {
			e.add(ExitIncomplete, g.key().String()+" is missing from the new run")
		}
	}
	return shared
}

// passOnNotes repeats a run's own doubts, since a busy machine can pass for a regression.
func (c *Comparison) passOnNotes(run string, g Group) {
	seen := map[string]bool{}
	for _, t := range g.usable() {
		for _, note := range t.Notes {
			if !seen[note.Code] {
				seen[note.Code] = true
				c.Remarks = append(c.Remarks, fmt.Sprintf("in %s, %s: %s %s", run, g.key(), note.Text, note.Remedy))
			}
		}
	}
}

func (g Group) skipped() bool { return !g.any(func(t *Trial) bool { return t.Status != Skipped }) }

func (c *Comparison) checkPromise(base, next Group, e *exit) {
	name := next.key().String()
	switch {
	case next.Verdict == Broken && base.Verdict == Broken:
		c.Remarks = append(c.Remarks, explain(name+" broke its promise in both runs", next.Finding))
	case next.Verdict == Broken:
		e.add(ExitBroken, explain(name+" newly broke its promise", next.Finding))
	}
	if doubt := next.doubt(); doubt != "" {
		e.add(ExitIncomplete, "in the new run, "+name+" "+doubt)
	} else if next.any((*Trial).unrecovered) && !base.any((*Trial).unrecovered) {
		e.add(ExitIncomplete, "in the new run, "+name+" never recovered from a fault")
	}
}

// compared are the metrics that a comparison tests, where the workload leaves them to the broker.
// Each one more makes every other harder to convict.
var compared = []Metric{MetricP50, MetricP99, MetricRate, MetricDrainRate, MetricOutage}

func (c *Comparison) addChanges(base, next Group, e *exit) {
	if len(base.usable()) == 0 {
		e.add(ExitIncomplete, "in the baseline, "+base.key().String()+" "+base.doubt())
	}
	if len(base.usable()) == 0 || len(next.usable()) == 0 {
		return
	}
	for _, m := range compared {
		was, is := m.values(base.usable()), m.values(next.usable())
		switch {
		case base.setByLoad(m) != "" || len(was) == 0:
		case len(is) == 0:
			e.add(ExitIncomplete, explain("in the new run, "+next.key().String()+" has no "+m.Title, m.absent))
		default:
			test := newRatioTest(m, is, was)
			c.Changes = append(c.Changes, Change{
				Target: next.Target, Workload: next.Workload, Metric: m,
				Emulator: next.any(func(t *Trial) bool { return t.Emulator }),
				Base:     estimate(was), Next: estimate(is), Ratio: test.ratio(), P: 1, test: test,
			})
		}
	}
}
