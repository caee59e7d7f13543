package results

import (
	"reflect"
	"slices"
)

// statuses and verdicts run from best to worst.
var (
	statuses = []Status{OK, Skipped, Invalid, Interrupted, Failed}
	verdicts = []Verdict{Kept, NotPromised, Inconclusive, Broken}
)

// Group is the trials of one target and workload.
type Group struct {
	Target, Backend, Workload string
	// Trials is never empty, and points into the run.
	Trials []*Trial
	// Measured are the trials behind Latency, Classes and Estimate: those that are ok or, if none is,
	// those that measured something, so that a report can show what there is.
	Measured []*Trial
	Promise  Promise
	Load     Load
	// Status and Verdict are the worst of any trial. Reason and Finding come from that trial.
	Status  Status
	Reason  string
	Verdict Verdict
	Finding string
	// Notes has the first note of each code.
	Notes []Note
	// Messages is summed over all trials.
	Messages Messages
	// Latency and Classes come from merged histograms.
	Latency Latencies
	Classes []Class
}

// Promise is what a target says that a confirmed message survives. Only targets that make the same
// promise are ranked against each other.
type Promise struct {
	Durability string
	Nodes      int
}

// String gives "synced", or "synced, 3 nodes".
func (p Promise) String() string {
	if p.Nodes > 1 {
		return p.Durability + ", " + plural(p.Nodes, "node")
	}
	return p.Durability
}

// Groups returns the run's groups in the order of their first trials. It merges histograms, so keep
// the result.
func (r *Run) Groups() []Group {
	groups := r.unmergedGroups()
	for i := range groups {
		groups[i].mergeLatencies()
	}
	return groups
}

// unmergedGroups is Groups without Latency and Classes.
func (r *Run) unmergedGroups() []Group {
	var groups []Group
	index := map[groupKey]int{}
	for i := range r.Trials {
		t := &r.Trials[i]
		key := groupKey{t.Target, t.Workload}
		if _, seen := index[key]; !seen {
			index[key] = len(groups)
			groups = append(groups, Group{
				Target: t.Target, Backend: t.Backend, Workload: t.Workload, Load: t.Load,
				Promise: Promise{t.Durability, max(t.Nodes, 1)},
			})
		}
		groups[index[key]].add(t)
	}
	for i := range groups {
		g := &groups[i]
		if g.Measured = g.usable(); len(g.Measured) == 0 {
			g.Measured = g.where(func(t *Trial) bool { return t.Seconds > 0 && t.Messages.Sent > 0 })
		}
	}
	return groups
}

type groupKey struct{ target, workload string }

func (g Group) key() groupKey { return groupKey{g.Target, g.Workload} }

func (g *Group) add(t *Trial) {
	g.Trials = append(g.Trials, t)
	if slices.Index(statuses, t.Status) > slices.Index(statuses, g.Status) {
		g.Status, g.Reason = t.Status, t.Reason
	}
	if slices.Index(verdicts, t.Verdict) > slices.Index(verdicts, g.Verdict) {
		g.Verdict, g.Finding = t.Verdict, t.Finding
	}
	for _, note := range t.Notes {
		if !slices.ContainsFunc(g.Notes, func(n Note) bool { return n.Code == note.Code }) {
			g.Notes = append(g.Notes, note)
		}
	}
	g.Messages.Add(t.Messages)
}

// Add adds each of other's counts to m. Order counts as judged if it was in either.
func (m *Messages) Add(other Messages) {
	sum, part := reflect.ValueOf(m).Elem(), reflect.ValueOf(other)
	for i := range sum.NumField() {
		if field := sum.Field(i); field.CanInt() {
			field.SetInt(field.Int() + part.Field(i).Int())
		}
	}
	m.OrderJudged = m.OrderJudged || other.OrderJudged
}

func (g *Group) mergeLatencies() {
	merge := func(d distribution) Latency {
		var parts []Latency
		for _, t := range g.Measured {
			parts = append(parts, d.of(t))
		}
		return MergeLatency(parts...)
	}
	g.Latency = Latencies{EndToEnd: merge(endToEnd), Confirm: merge(confirm), ScheduleLag: merge(scheduleLag)}
	byName := map[string][]Latency{}
	for _, t := range g.Measured {
		for _, class := range t.Classes {
			if byName[class.Name] == nil {
				g.Classes = append(g.Classes, Class{Name: class.Name})
			}
			byName[class.Name] = append(byName[class.Name], class.Latency)
		}
	}
	for i, class := range g.Classes {
		g.Classes[i].Latency = MergeLatency(byName[class.Name]...)
	}
}

func (g Group) usable() []*Trial { return g.where(func(t *Trial) bool { return t.Status == OK }) }

func (g Group) where(keep func(*Trial) bool) []*Trial {
	return slices.DeleteFunc(slices.Clone(g.Trials), func(t *Trial) bool { return !keep(t) })
}

func (g Group) any(is func(*Trial) bool) bool { return slices.ContainsFunc(g.Trials, is) }

// HasFaults reports whether the workload plans a fault, whether or not it was injected.
func (g Group) HasFaults() bool {
	return len(g.Load.Faults) > 0 || g.any(func(t *Trial) bool { return len(t.Faults) > 0 })
}

// Unranked says in a few words why the group may not be ranked against other targets by the metric.
// It is empty if the group may be, among those with the same Workload and Promise.
func (g Group) Unranked(m Metric) string {
	speed := m.Kind != KindOutage && m.Kind != KindCount
	switch {
	case g.any(func(t *Trial) bool { return t.Emulator }):
		return "emulator"
	case g.any(func(t *Trial) bool { return t.Serverless }):
		return "no server"
	case g.Status != OK:
		return string(g.Status)
	case g.Verdict == Broken:
		return "promise broken"
	case g.Verdict == Inconclusive:
		return "inconclusive"
	case g.any(func(t *Trial) bool { return t.Unverified }):
		return "durability unverified"
	case speed && g.any(func(t *Trial) bool { return t.ScratchDisk }):
		return "on a scratch disk"
	case speed && g.any(func(t *Trial) bool { return t.Proxy }):
		return "through a proxy"
	case m.Kind == KindOutage && g.any((*Trial).assisted):
		return "mqbench did the failover"
	case m.Kind == KindOutage && g.any((*Trial).unrecovered):
		return "never recovered"
	}
	return g.setByLoad(m)
}

// setByLoad says why the metric tells more about this workload than about the broker.
func (g Group) setByLoad(m Metric) string {
	switch {
	case m.Kind == KindOutage || m.Kind == KindCount:
		return ""
	case g.HasFaults():
		return "under faults"
	case m.Kind == KindLatency && g.Load.Mode == ModeMax:
		return "latency at max rate"
	case m.Kind == KindLatency && g.Load.Mode == ModeSearch:
		return "latency at its own rate"
	case m.Kind == KindRate && g.Load.Mode == ModeFixed && m.Name != MetricDrainRate.Name:
		return "the rate was fixed"
	}
	return ""
}

func (t *Trial) assisted() bool {
	return slices.ContainsFunc(t.Faults, func(f Fault) bool { return f.Assisted })
}

func (t *Trial) unrecovered() bool {
	return slices.ContainsFunc(t.Faults, func(f Fault) bool { return !f.Recovered })
}
