package workloads

import (
	"reflect"
	"slices"
	"strings"
)

const (
	sweepKey    = "sweep"
	maxSettings = 500
)

// setting is one key of a workload or target, from a file or a flag.
type setting struct {
	// path is the dotted key in its standard spelling, and label the way to name it in an error.
	path, label, where string
	// A swept setting's value is a list, of which each point takes one item.
	value *node
	swept bool
}

// settings are applied in order.
type settings []setting

// exclusions lists, for a key, the keys that it replaces in a lower layer and refuses in its own.
var exclusions = map[string][]string{
	"size": {"sizes", "samples"}, "sizes": {"size", "samples"}, "samples": {"size", "sizes"},
	"rate": {"steps"}, "steps": {"rate", "duration", "count"},
	"duration": {"count"}, "count": {"duration"},
}

var prerequisites = map[string]string{"keys.distribution": "keys.count", "handler.distribution": "handler.mean"}

// readSettings flattens the keys of a workload or target. Those under sweep come last.
func (d *decoder) readSettings(short *node, t reflect.Type) (settings, error) {
	n, err := d.longhand(short, t)
	if err != nil {
		return nil, short.fail("", err)
	}
	if n.kind != mapNode {
		return nil, n.mismatch(strings.ToLower(t.Name()), mapNode)
	}
	var fixed, swept settings
	for _, e := range n.entries {
		if fold(e.key) != sweepKey {
			err = fixed.add(e, t, false)
		} else if e.value.kind != mapNode {
			err = e.value.mismatch(sweepKey, mapNode)
		} else {
			err = swept.addAll("", e.value, t, true)
		}
		if err != nil {
			return nil, err
		}
	}
	return append(fixed, swept...), nil
}

func (s *settings) addAll(prefix string, n *node, t reflect.Type, swept bool) error {
	for _, e := range n.entries {
		e.key = join(prefix, e.key)
		if err := s.add(e, t, swept); err != nil {
			return err
		}
	}
	return nil
}

func (s *settings) add(e entry, t reflect.Type, swept bool) error {
	path, leaf, known := findPath(t, e.key)
	if !known && swept && t == reflect.TypeFor[Target]() {
		path, leaf, known = findPath(t, "options."+e.key)
	}
	switch {
	case !known:
		return unknownKey(e, t)
	case e.value.kind == mapNode && !isScalar(leaf) && leaf.Kind() != reflect.Slice:
		return s.addAll(path, e.value, t, swept)
	case swept && (e.value.kind != listNode || len(e.value.items) == 0):
		return failAt(e.where, "sweep: %s needs a list of values, such as [1, 2, 4]", e.key)
	case swept && (path == "name" || path == "label"):
		return failAt(e.where, "sweep: a %s cannot be swept; each point adds its values to it", path)
	case !swept && e.value.kind == listNode && isScalar(leaf):
		return failAt(e.where, "%s takes one value; to try several, put it under sweep", e.key)
	case !swept && mainKeys[leaf] != "":
		path += "." + mainKeys[leaf]
	}
	if earlier, twice := s.find(path); twice {
		return failAt(e.where, "%s is given twice, first at %s", path, earlier.where)
	}
	if len(*s) == maxSettings {
		return failAt(e.where, "over the limit of %d keys", maxSettings)
	}
	*s = append(*s, setting{path: path, label: e.key, where: e.where, value: e.value, swept: swept})
	return nil
}

// findPath gives a dotted key's standard spelling and its type.
func findPath(t reflect.Type, key string) (path string, leaf reflect.Type, known bool) {
	first, rest, dotted := strings.Cut(key, ".")
	f, known := findField(t, first)
	switch {
	case !known || !dotted:
		return f.key, f.Type, known
	case f.key == "options":
		return f.key + "." + strings.ToLower(rest), f.Type.Elem(), true
	case f.Type.Kind() == reflect.Map:
		return f.key + "." + rest, f.Type.Elem(), true
	case f.Type.Kind() == reflect.Struct:
		path, leaf, known = findPath(f.Type, rest)
		return f.key + "." + path, leaf, known
	}
	return "", nil, false
}

// find returns the last setting at or below any of the paths.
func (s settings) find(paths ...string) (setting, bool) {
	for _, one := range slices.Backward(s) {
		if slices.ContainsFunc(paths, func(path string) bool { return within(one.path, path) }) {
			return one, true
		}
	}
	return setting{}, false
}

func within(path, parent string) bool { return path == parent || strings.HasPrefix(path, parent+".") }

// replaces reports whether s, in a higher layer, takes the place of lower.
func (s setting) replaces(lower setting) bool {
	return s.path == lower.path || slices.Contains(exclusions[s.path], lower.path) ||
		lower.swept && (within(s.path, lower.path) || within(lower.path, s.path))
}

// under puts a higher layer over s.
func (s settings) under(higher settings) settings {
	kept := slices.DeleteFunc(slices.Clone(s), func(lower setting) bool {
		return slices.ContainsFunc(higher, func(h setting) bool { return h.replaces(lower) })
	})
	return append(kept, higher...)
}

// check finds keys that exclude each other, or lack a prerequisite.
func (s settings) check() error {
	for _, one := range s {
		needed := prerequisites[one.path]
		if needed != "" && !slices.ContainsFunc(s, func(other setting) bool { return within(needed, other.path) }) {
			return failAt(one.where, "%s needs %s", one.path, needed)
		}
		if other, both := s.find(exclusions[one.path]...); both {
			return failAt(other.where, "%s does not mix with %s (%s); give one of them", other.path, one.path, one.where)
		}
	}
	return nil
}

// apply decodes one value for each setting into a workload or target.
func (d *decoder) apply(s settings, into any) error {
	for _, one := range s {
		if err := d.set(reflect.ValueOf(into).Elem(), one.path, one); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) set(v reflect.Value, path string, one setting) error {
	first, rest, dotted := strings.Cut(path, ".")
	f, _ := findField(v.Type(), first)
	switch {
	case !dotted:
		return d.decodeField(one.value, v, f, one.label)
	case f.Type.Kind() == reflect.Map:
		return d.decodeField((&node{where: one.where}).with(rest, one.value), v, f, first)
	}
	return d.set(v.FieldByIndex(f.Index), rest, one)
}
