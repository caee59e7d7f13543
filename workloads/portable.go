package workloads

import (
	"fmt"
	"maps"
	"slices"
)

// Variables lists the names that a text refers to as ${NAME}.
func Variables(text string) []string {
	var names []string
	for _, reference := range placeholder.FindAllString(text, -1) {
		if match := wholePlaceholder.FindStringSubmatch(reference); match != nil {
			names = append(names, match[1])
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Expand substitutes ${NAME} in a URL or an option that does not come from the suite's file.
// YAML writes the result as it was given.
func (s *Suite) Expand(template string) (string, error) { return s.environment.expand(template, true) }

// Substitute has YAML write a stand-in for a URL as it would write the URL.
func (s *Suite) Substitute(address, standIn string) {
	if s.environment.templates == nil {
		s.environment.templates = map[string]string{}
	}
	s.environment.templates[standIn] = s.environment.template(address)
}

// Portable is a suite that runs on another machine, from one folder.
type Portable struct {
	YAML string
	// Samples maps the names of the files that belong beside the suite to their paths here.
	Samples map[string]string
}

// Portable refuses a credential that is written out, which YAML would not carry.
func (s Suite) Portable() (Portable, error) {
	for _, t := range s.Targets {
		if t.URL != "" && s.environment.writeTarget(t).get("url").text != s.environment.template(t.URL) {
			return Portable{}, fmt.Errorf("the URL of %s holds a credential", t.Backend)
		}
		if err := s.environment.keepsAll("option", t.Options); err != nil {
			return Portable{}, err
		}
	}
	samples := map[string]string{}
	var sets [][]string
	s.Workloads = slices.Clone(s.Workloads)
	for i := range s.Workloads {
		w := &s.Workloads[i]
		if err := s.environment.keepsAll("header", w.Headers); err != nil {
			return Portable{}, err
		}
		if len(w.Samples) == 0 {
			continue
		}
		set := slices.IndexFunc(sets, func(paths []string) bool { return slices.Equal(paths, w.Samples) })
		if set < 0 {
			set, sets = len(sets), append(sets, w.Samples)
		}
		for n, path := range w.Samples {
			samples[fmt.Sprintf("sample-%d-%05d", set, n)] = path
		}
		w.Samples = []string{fmt.Sprintf("sample-%d-*", set)}
		// A sweep would name the point for the new files. On its own, it keeps the name that it has.
		if slices.ContainsFunc(w.swept, func(e entry) bool { return e.key == "samples" }) {
			w.swept = nil
		}
	}
	return Portable{s.YAML(), samples}, nil
}

// keepsAll refuses options or headers that YAML would write without their values.
func (e environment) keepsAll(kind string, values map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if e.written(name, values[name]) != e.template(values[name]) {
			return fmt.Errorf("the %s %s holds a credential", kind, name)
		}
	}
	return nil
}
