package results

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Difference is one thing that is not the same in several runs.
type Difference struct {
	// Name is such as "CPU" or "workload setting rate".
	Name string
	// Scope names the targets or workloads concerned. It is empty where all are.
	Scope string
	// Values has an entry for each run. It is empty where the run has nothing to say.
	Values []string
	// Unfair means that the runs did not measure the same thing, so Compare refuses them. A new
	// version is what a comparison is for, and is not unfair.
	Unfair bool
}

// String gives "workload setting rate (latency): 1000 against 2000".
func (d Difference) String() string {
	name := d.Name
	if d.Scope != "" {
		name += " (" + d.Scope + ")"
	}
	values := slices.DeleteFunc(slices.Clone(d.Values), func(v string) bool { return v == "" })
	return name + ": " + strings.Join(values, " against ")
}

// Differences lists what differs between runs, the unfair first. Settings are compared for each
// target and workload that two or more of the runs measured.
func Differences(runs ...*Run) []Difference {
	var whole []facts
	var keys, shared []groupKey
	groups := map[groupKey][]facts{}
	for i, run := range runs {
		whole = append(whole, runFacts(run))
		for _, g := range run.unmergedGroups() {
			if len(g.Measured) == 0 {
				continue
			}
			if groups[g.key()] == nil {
				keys, groups[g.key()] = append(keys, g.key()), make([]facts, len(runs))
			}
			groups[g.key()][i] = trialFacts(g.Measured[0])
		}
	}
	var found []Difference
	concerned := map[string][]groupKey{}
	for _, key := range keys {
		if len(slices.DeleteFunc(slices.Clone(groups[key]), func(f facts) bool { return f == nil })) < 2 {
			continue
		}
		shared = append(shared, key)
		for _, d := range differing(groups[key]) {
			if concerned[d.identity()] == nil {
				found = append(found, d)
			}
			concerned[d.identity()] = append(concerned[d.identity()], key)
		}
	}
	for i, d := range found {
		found[i].Scope = scope(concerned[d.identity()], shared)
	}
	found = append(differing(whole), found...)
	unfair := slices.DeleteFunc(slices.Clone(found), func(d Difference) bool { return !d.Unfair })
	return append(unfair, slices.DeleteFunc(found, func(d Difference) bool { return d.Unfair })...)
}

func (d Difference) identity() string { return d.Name + "\x00" + strings.Join(d.Values, "\x00") }

// facts are the circumstances of a run or a trial. It is nil for a trial that a run lacks.
type facts map[fact]string

type fact struct {
	name   string
	unfair bool
}

func runFacts(r *Run) facts {
	m := r.Machine
	return facts{
		{"platform", true}:         m.OS + "/" + m.Arch,
		{"CPU", true}:              m.CPU,
		{"cores", true}:            strconv.Itoa(m.Cores),
		{"file system", true}:      m.FileSystem,
		{"memory", false}:          FormatBytes(float64(m.MemoryBytes)),
		{"kernel", false}:          m.Kernel,
		{"Go version", false}:      m.Go,
		{"mqbench version", false}: r.Version,
		{"suite", false}:           r.Suite.Name,
	}
}

func trialFacts(t *Trial) facts {
	all := facts{
		{"backend", true}:               t.Backend,
		{"launcher", true}:              t.Launcher,
		{"durability", true}:            t.Durability,
		{"durability unverified", true}: strconv.FormatBool(t.Unverified),
		{"nodes", true}:                 strconv.Itoa(t.Nodes),
		{"emulator", true}:              strconv.FormatBool(t.Emulator),
		{"scratch disk", true}:          strconv.FormatBool(t.ScratchDisk),
		{"proxy", true}:                 strconv.FormatBool(t.Proxy),
		{"broker", true}:                t.Broker.Product,
		{"broker version", false}:       t.Broker.Version,
	}
	for prefix, settings := range map[string]map[string]string{
		"workload setting": t.Settings.Workload, "option": t.Settings.Options,
		"client setting": t.Settings.Client, "broker setting": t.Settings.Broker,
	} {
		for name, value := range settings {
			all[fact{prefix + " " + name, true}] = value
		}
	}
	for name, value := range t.Settings.Launch {
		isVersion := name == "image" || name == "image_id" || name == "engine"
		all[fact{"launch setting " + name, !isVersion}] = value
	}
	return all
}

// differing lists, by name, the facts on which the runs that have any disagree.
func differing(runs []facts) (differences []Difference) {
	known := facts{}
	for _, run := range runs {
		maps.Copy(known, run)
	}
	byName := func(a, b fact) int { return cmp.Compare(strings.ToLower(a.name), strings.ToLower(b.name)) }
	for _, f := range slices.SortedFunc(maps.Keys(known), byName) {
		values, distinct := make([]string, len(runs)), map[string]bool{}
		for i, run := range runs {
			if run != nil {
				values[i] = cmp.Or(run[f], "not set")
				distinct[values[i]] = true
			}
		}
		if len(distinct) > 1 {
			differences = append(differences, Difference{Name: f.name, Values: values, Unfair: f.unfair})
		}
	}
	return differences
}

// scope names some of all the groups briefly: by whole targets or workloads, where that is exact.
func scope(some, all []groupKey) string {
	if len(some) == len(all) {
		return ""
	}
	best := distinctNames(some, groupKey.String)
	for _, name := range []func(groupKey) string{
		func(k groupKey) string { return k.workload }, func(k groupKey) string { return k.target },
	} {
		names := distinctNames(some, name)
		named := slices.DeleteFunc(slices.Clone(all), func(k groupKey) bool { return !slices.Contains(names, name(k)) })
		if len(named) == len(some) && len(names) <= len(best) {
			best = names
		}
	}
	return strings.Join(best, ", ")
}

func distinctNames(keys []groupKey, name func(groupKey) string) (names []string) {
	for _, key := range keys {
		if !slices.Contains(names, name(key)) {
			names = append(names, name(key))
		}
	}
	return names
}
