package workloads

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// maxTrials bounds targets x workloads x trials.
const maxTrials = 100_000

// Open reads a built-in suite, a suite file or an OpenMessaging workload file. For "" it makes a
// suite of one default workload. The result has its sweeps expanded and its workloads complete.
// Backend names, options and threshold rules are left for the caller to check.
func Open(nameOrPath string, overrides ...Override) (Suite, error) {
	return OpenSharded(nameOrPath, 0, overrides...)
}

// OpenSharded is Open for that many shards, unless 0. It refuses what they cannot share.
func OpenSharded(nameOrPath string, shards int, overrides ...Override) (Suite, error) {
	flags, err := readOverrides(overrides)
	if err != nil {
		return Suite{}, err
	}
	root, err := load(nameOrPath)
	if err != nil {
		return Suite{}, err
	}
	base := filepath.Base(cmp.Or(nameOrPath, "custom"))
	b := builder{
		decoder: decoder{dir: filepath.Dir(nameOrPath)}, flags: flags, shards: shards,
		suite: Suite{Name: strings.TrimSuffix(base, filepath.Ext(base)), Trials: 1, Seed: 1},
	}
	if isOMB(root) {
		err = b.readOMB(root)
	} else {
		err = b.readSuite(root)
	}
	if err != nil {
		return Suite{}, err
	}
	b.suite.environment = b.environment
	return b.suite, nil
}

func load(nameOrPath string) (*node, error) {
	if nameOrPath == "" {
		return &node{kind: mapNode, where: "flags"}, nil
	}
	var names []string
	for _, builtin := range Builtins() {
		if strings.EqualFold(builtin.Name, nameOrPath) {
			return parse("built-in suite "+builtin.Name, []byte(builtin.Source))
		}
		names = append(names, builtin.Name)
	}
	root, err := parseFile(nameOrPath)
	switch {
	case errors.Is(err, fs.ErrNotExist) && strings.ContainsAny(nameOrPath, `./\`):
		return nil, failAt(nameOrPath, "no such file")
	case errors.Is(err, fs.ErrNotExist):
		return nil, failAt(nameOrPath, "no such file or built-in suite; the nearest is %s, of: %s",
			Nearest(nameOrPath, names), strings.Join(names, ", "))
	case err != nil:
		return nil, err
	}
	return withoutExtensions(root), nil
}

// builder makes a suite from a file and the flags over it.
type builder struct {
	decoder
	flags  settings
	shards int
	suite  Suite
	// labels holds the labels of the points of each labelled target.
	labels map[string][]string
}

func (b *builder) readSuite(root *node) error {
	s := &b.suite
	file := suiteFile{Trials: s.Trials, Seed: s.Seed}
	if err := b.decode(root, reflect.ValueOf(&file).Elem(), field{}, ""); err != nil {
		return err
	}
	s.Name, s.Description = cmp.Or(file.Name, s.Name), strings.TrimSpace(file.Description)
	s.Trials, s.Seed, s.Thresholds = file.Trials, file.Seed, file.Thresholds
	b.labels = map[string][]string{}
	for _, target := range file.Targets {
		if err := b.addTargets(target); err != nil {
			return err
		}
	}
	if err := b.readWorkloads(root, file); err != nil {
		return err
	}
	if trials := max(len(s.Targets), 1) * len(s.Workloads) * s.Trials; trials > maxTrials {
		return failAt(root.where, "targets x workloads x trials is %d, over the limit of %d", trials, maxTrials)
	}
	return b.resolveThresholds()
}

func (b *builder) readWorkloads(root *node, file suiteFile) error {
	empty := &node{kind: mapNode, where: root.where}
	defaults, err := b.readSettings(cmp.Or(file.Defaults, empty), reflect.TypeFor[Workload]())
	if err != nil {
		return err
	}
	if listed := root.get("workloads"); listed == nil {
		file.Workloads = []*node{empty}
	} else if len(file.Workloads) == 0 {
		return failAt(listed.where, "workloads: the list is empty")
	}
	for _, n := range file.Workloads {
		own, err := b.readSettings(n, reflect.TypeFor[Workload]())
		if err != nil {
			return err
		}
		if err := b.addWorkloads(defaults.under(own), n.where); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) addTargets(n *node) error {
	all, err := b.readSettings(n, reflect.TypeFor[Target]())
	if err != nil {
		return err
	}
	points, err := all.points(len(b.suite.Targets), n.where)
	if err != nil {
		return err
	}
	for _, point := range points {
		t := Target{Where: n.where}
		if err := b.apply(point, &t); err != nil {
			return err
		}
		if family := t.Label; family != "" {
			t.Label = pointName(family, b.sweptValues(point, reflect.TypeFor[Target]()))
			b.labels[family] = append(b.labels[family], t.Label)
		}
		t.Backend = plain(t.Backend)
		if err := t.check(b.suite.Targets); err != nil {
			return err
		}
		b.suite.Targets = append(b.suite.Targets, t)
	}
	return nil
}

func (t Target) check(earlier []Target) error {
	twin := slices.IndexFunc(earlier, func(other Target) bool { return other.Label == t.Label })
	switch {
	case strings.ContainsAny(t.Backend, ":@"):
		return failAt(t.Where, "backend takes a name, such as kafka; an address goes under url")
	case t.URL != "" && t.Backend == "":
		return failAt(t.Where, "a target with a url needs a backend")
	case t.URL != "" && (t.Launcher == "local" || t.Launcher == "container"):
		return failAt(t.Where, "url names an external broker, so it does not mix with launcher: %s", t.Launcher)
	case t.URL == "" && t.Launcher == "external":
		return failAt(t.Where, "launcher: external needs a url")
	case t.Label != "" && twin >= 0:
		return failAt(t.Where, "the label %q is already used at %s", t.Label, earlier[twin].Where)
	}
	return nil
}

// resolveThresholds turns the names of sweeps into those of their points.
func (b *builder) resolveThresholds() error {
	points := map[string][]string{}
	var names []string
	for _, w := range b.suite.Workloads {
		points[w.Name] = append(points[w.Name], w.Name)
		if w.Family != "" {
			points[w.Family] = append(points[w.Family], w.Name)
		}
		names = append(names, cmp.Or(w.Family, w.Name))
	}
	for i := range b.suite.Thresholds {
		t := &b.suite.Thresholds[i]
		for _, name := range t.Workloads {
			if points[name] == nil {
				return failAt(t.Where, "no workload is called %q; the nearest is %q", name, Nearest(name, names))
			}
		}
		t.Workloads, t.Targets = expandNames(t.Workloads, points), expandNames(t.Targets, b.labels)
	}
	return nil
}

func expandNames(names []string, points map[string][]string) []string {
	var expanded []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if points[name] == nil {
			expanded = append(expanded, name)
		}
		expanded = append(expanded, points[name]...)
	}
	slices.Sort(expanded)
	return slices.Compact(expanded)
}
