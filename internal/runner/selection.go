package runner

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"mqbench/backends"
	"mqbench/workloads"
)

// Selection is what flags say about targets. It overrides a suite.
type Selection struct {
	// Backends holds NAME, NAME,NAME or NAME=URL.
	Backends             []string
	Launcher, Durability string
	Nodes                int
	// Options holds KEY=VALUE, for every target that has the option, or BACKEND.KEY=VALUE.
	Options []string
	// Existing names a queue of the user's that every trial is to use.
	Existing string
}

// External reports whether a URL is among the chosen backends.
func (s Selection) External() bool {
	return slices.ContainsFunc(s.Backends, func(choice string) bool { return strings.Contains(choice, "=") })
}

// candidate is a target with its backend filled in.
type candidate struct {
	workloads.Target
	backend backends.Backend
	// named says that the user asked for this backend, so that it is an error if it cannot run.
	named bool
}

func (h *Host) backendNamed(name string) (backends.Backend, error) {
	var names []string
	for _, backend := range h.Backends {
		if strings.EqualFold(backend.Name, strings.TrimSpace(name)) {
			return backend, nil
		}
		names = append(names, backend.Name)
	}
	if strings.ContainsAny(name, ":@") {
		return backends.Backend{}, fmt.Errorf("a URL needs its backend's name first, as in -b %s=URL", names[0])
	}
	return backends.Backend{}, fmt.Errorf("no backend is called %q; the nearest is %s, of: %s",
		name, workloads.Nearest(name, names), strings.Join(names, ", "))
}

// chosen returns the backends of -b, or else all of them.
func (h *Host) chosen(s Selection) ([]candidate, error) {
	var chosen []candidate
	for _, choice := range s.Backends {
		names, address, external := strings.Cut(choice, "=")
		if external && (address == "" || strings.Contains(names, ",") && !strings.Contains(names, ":")) {
			return nil, fmt.Errorf("-b %s=URL takes one name and a URL", names)
		}
		for name := range strings.SplitSeq(names, ",") {
			backend, err := h.backendNamed(name)
			if err != nil {
				return nil, err
			}
			chosen = append(chosen, candidate{workloads.Target{URL: address}, backend, true})
		}
	}
	if len(chosen) == 0 {
		for _, backend := range h.Backends {
			chosen = append(chosen, candidate{backend: backend})
		}
	}
	return chosen, nil
}

// candidates crosses a suite's targets with the selection.
func (h *Host) candidates(listed []workloads.Target, s Selection) ([]candidate, error) {
	chosen, err := h.chosen(s)
	if err != nil {
		return nil, err
	}
	var all []candidate
	used := make([]bool, len(chosen))
	for _, target := range listed {
		if target.Backend != "" {
			backend, err := h.backendNamed(target.Backend)
			if err != nil {
				return nil, at(target.Where, err)
			}
			target.Backend = backend.Name
		}
		start := len(all)
		for i, c := range chosen {
			if target.Backend == c.backend.Name || target.Backend == "" && c.takesAll(target.Options) {
				all, used[i] = append(all, c.under(target)), true
			}
		}
		if target.Backend == "" && len(all) == start {
			return nil, at(target.Where, fmt.Errorf("no chosen backend has all of the options %s",
				strings.Join(slices.Sorted(maps.Keys(target.Options)), ", ")))
		}
	}
	for i, c := range chosen {
		if !used[i] && (c.named || len(listed) == 0) {
			all = append(all, c.under(workloads.Target{}))
		}
	}
	if err := h.override(all, s); err != nil {
		return nil, err
	}
	// A backend's targets stand together. Flags can make some of them equal.
	slices.SortStableFunc(all, func(a, b candidate) int {
		first := func(c candidate) int {
			return slices.IndexFunc(chosen, func(o candidate) bool { return o.backend.Name == c.backend.Name })
		}
		return first(a) - first(b)
	})
	var distinct []candidate
	for _, c := range all {
		if !slices.ContainsFunc(distinct, c.equal) {
			distinct = append(distinct, c)
		}
	}
	return distinct, nil
}

func at(where string, err error) error {
	if where == "" {
		return err
	}
	return fmt.Errorf("%s: %w", where, err)
}

func (c candidate) takesAll(given map[string]string) bool {
	for name := range given {
		if !hasOption(c.backend, c.URL != "", name) {
			return false
		}
	}
	return true
}

// under returns the suite's target for this choice of backend.
func (c candidate) under(target workloads.Target) candidate {
	if target.Backend == "" && target.Label != "" {
		target.Label = c.backend.Name + " " + target.Label
	}
	c.named = c.named || target.Backend != ""
	target.Backend, target.URL = c.backend.Name, cmp.Or(c.URL, target.URL)
	c.Target, c.Options = target, map[string]string{}
	maps.Copy(c.Options, target.Options)
	return c
}

func (c candidate) equal(other candidate) bool {
	c.Where, other.Where = "", ""
	return reflect.DeepEqual(c.Target, other.Target)
}

func (h *Host) override(all []candidate, s Selection) error {
	for i := range all {
		c := &all[i]
		c.Durability, c.Nodes = cmp.Or(s.Durability, c.Durability), cmp.Or(s.Nodes, c.Nodes)
		if c.Launcher = cmp.Or(s.Launcher, c.Launcher); c.URL != "" {
			c.Launcher = ""
		}
	}
	for _, option := range s.Options {
		key, value, found := strings.Cut(option, "=")
		if !found {
			return fmt.Errorf("--set %s: want KEY=VALUE", key)
		}
		only, name, scoped := strings.Cut(strings.ToLower(key), ".")
		if !scoped {
			name = only
		}
		var known []string
		taken := false
		for _, c := range all {
			if scoped && c.backend.Name != only {
				continue
			}
			for _, o := range options(c.backend, c.URL != "") {
				if known = append(known, o.Name); o.Name == name {
					c.Options[name], taken = value, true
				}
			}
		}
		if len(known) == 0 {
			return fmt.Errorf("--set %s: no chosen backend takes this option", key)
		}
		if !taken {
			return fmt.Errorf("--set %s: no chosen backend has this option; the nearest is %s, and `mqbench list` shows them all",
				key, workloads.Nearest(name, known))
		}
	}
	return nil
}

// needsImage reports whether the candidate runs in a container wherever an engine answers.
func (c candidate) needsImage() bool {
	if c.URL != "" || c.Launcher == Local || c.backend.Program == nil {
		return false
	}
	target, _, _ := c.backend.Resolve(backends.Target{})
	return !c.backend.Program(target).Install.Embedded
}
