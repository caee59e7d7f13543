package workloads

import (
	"cmp"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// Override replaces a key, what that key excludes, and any sweep over it, in every workload.
type Override struct {
	// Key is a workload's key as in a suite file, such as rate or client.batch. Several overrides of
	// a list, such as faults, add up. Of any other key, the last wins.
	Key string
	// Value is text. It is read as YAML if it starts with [ or {. For faults, none removes them.
	Value string
	// Flag names the override in errors.
	Flag string
}

func readOverrides(overrides []Override) (settings, error) {
	var all settings
	for _, o := range overrides {
		var one settings
		e, err := o.entry()
		if err == nil {
			err = one.add(e, reflect.TypeFor[Workload](), false)
		}
		if err != nil {
			return nil, err
		}
		for i := range one {
			one[i].label = "" // The flag says it all.
			if earlier, ok := all.find(one[i].path); ok && e.value.kind == listNode {
				e.value.items = append(earlier.value.items, e.value.items...)
			}
			// Two flags that exclude each other both stay, to be refused.
			all = append(slices.DeleteFunc(all, func(s setting) bool { return s.path == one[i].path }), one[i])
		}
	}
	return all, nil
}

func (o Override) entry() (entry, error) {
	where := cmp.Or(o.Flag, o.Key)
	e := entry{key: o.Key, where: where, value: &node{kind: scalarNode, text: o.Value, where: where, verbatim: true}}
	path, leaf, known := findPath(reflect.TypeFor[Workload](), o.Key)
	var err error
	switch {
	case !known || isScalar(leaf):
	case strings.HasPrefix(o.Value, "[") || strings.HasPrefix(o.Value, "{"):
		e.value, err = parse(where, []byte(o.Value))
	case leaf.Kind() == reflect.Slice && !e.value.isNone(leaf):
		e.value = &node{kind: listNode, items: []*node{e.value}, where: where}
	}
	if err == nil && path == "samples" {
		// A path on a command line starts from the working directory, not from the suite's.
		for _, item := range e.value.items {
			if item.text, err = filepath.Abs(item.text); err != nil {
				break
			}
		}
	}
	return e, err
}
