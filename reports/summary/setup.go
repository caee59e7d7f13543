package summary

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"mqbench/results"
)

type settingKind struct {
	name string
	of   func(results.Settings) map[string]string
}

// settingKinds ends with the one that belongs to the workload. The others belong to the target.
var settingKinds = []settingKind{
	{"options", func(s results.Settings) map[string]string { return s.Options }},
	{"broker", func(s results.Settings) map[string]string { return s.Broker }},
	{"client", func(s results.Settings) map[string]string { return s.Client }},
	{"launch", func(s results.Settings) map[string]string { return s.Launch }},
	{"workload", func(s results.Settings) map[string]string { return s.Workload }},
}

func (r *Run) date() string {
	if r.StartedAt.IsZero() {
		return ""
	}
	return r.StartedAt.UTC().Format("2 Jan 2006, 15:04 UTC")
}

func (r *Run) hardware() string {
	if r.Machine.Cores == 0 {
		return ""
	}
	return plural(r.Machine.Cores, "core") + ", " + results.FormatBytes(float64(r.Machine.MemoryBytes))
}

func (s *Summary) setup() Section {
	section := Section{ID: "setup", Title: "Set-up", Guide: "What was measured, on what, and how to run it again. The figures hold for this machine and these settings."}
	section.add(s.machineTable())
	all := s.allResults()
	targets := &Table{Title: "Targets", Columns: words("Target", "Broker", "Launcher", "Promise", "Confirmed means"), Prose: true}
	var settings []*Table
	for _, target := range s.Targets {
		own := filter(all, func(r *Result) bool { return r.Target == target })
		if len(own) == 0 {
			continue
		}
		var broker results.Broker
		for _, r := range own {
			broker = cmp.Or(broker, r.Telling().Broker)
		}
		targets.add("", targetRow(target, Cell{Text: join(" ", broker.Product, broker.Version)},
			Cell{Text: own[0].Trials[0].Launcher}, target.promiseCell(), Cell{Text: broker.Confirm}))
		settings = append(settings, settingsTable(target.Name, "broker and client settings", own, settingKinds[:len(settingKinds)-1], workloadsOf))
	}
	for _, family := range s.Families() {
		var own []*Result
		for _, w := range family.Points {
			own = append(own, w.Results...)
		}
		settings = append(settings, settingsTable(family.Name, "workload settings", own, settingKinds[len(settingKinds)-1:], func(rs []*Result) []string {
			if len(family.Points) > 1 {
				return workloadsOf(rs)
			}
			return distinct(rs, func(r *Result) string { return r.Target.Name })
		}))
	}
	for _, table := range append([]*Table{targets}, settings...) {
		section.add(table)
	}
	return section
}

func (s *Summary) machineTable() *Table {
	table := &Table{Title: "Machine", Columns: words("Run", "Processor", "System", "mqbench", "Seed"), Prose: true}
	for _, run := range s.Runs {
		m := run.Machine
		table.add("", Row{Name: join(": ", run.Name, run.ID), Cells: []Cell{
			{Text: m.CPU, Detail: run.hardware()},
			{Text: join("/", m.OS, m.Arch), Detail: join(", ", m.Kernel, m.FileSystem)},
			{Text: run.Version, Detail: m.Go}, {Text: fmt.Sprint(run.Seed)},
		}})
	}
	return table
}

// settingsTable lists the settings of some results. Where they differ, it says who had which value.
func settingsTable(title, about string, rs []*Result, kinds []settingKind, names func([]*Result) []string) *Table {
	table := &Table{Title: title, About: about, Columns: words("Setting", "Value"), Prose: true, Folded: true, Minor: true}
	for _, kind := range kinds {
		holders := map[string][]*Result{}
		for _, r := range rs {
			for key := range kind.of(r.Telling().Settings) {
				holders[key] = append(holders[key], r)
			}
		}
		for _, key := range slices.Sorted(maps.Keys(holders)) {
			value := func(r *Result) string { return kind.of(r.Telling().Settings)[key] }
			variants := partition(holders[key], value)
			for _, same := range variants {
				cell := Cell{Text: value(same[0])}
				if len(variants) > 1 {
					cell.Detail = list(names(same)).String()
				}
				table.add(kind.name, Row{Name: key, Cells: []Cell{cell}})
			}
		}
	}
	return table
}

func (s *Summary) listings() []Listing {
	var listings []Listing
	for _, run := range s.Runs {
		listings = append(listings,
			Listing{join(" of ", "Command", run.Name), shellLine(run.Command)},
			Listing{join(" of ", "Suite", run.Name), run.Suite.Source})
	}
	return filter(listings, func(l Listing) bool { return l.Text != "" })
}

// shellLine quotes a command so that pasting it into a POSIX shell runs just that.
func shellLine(command []string) string {
	safe := regexp.MustCompile(`^[\w@%+=:,./-]+$`)
	quoted := slices.Clone(command)
	for i, argument := range quoted {
		if !safe.MatchString(argument) {
			quoted[i] = "'" + strings.ReplaceAll(argument, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
