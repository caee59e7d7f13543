package workloads

import (
	"cmp"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const maxNameBytes = 500

// DecodeFile reads a YAML file into a struct by the rules of suite files: the same numbers, units,
// ${ENV} and limits, and errors with file, line and the nearest valid key. Keys that the file lacks
// keep their values.
//
// Fields are tagged yaml:"key" or yaml:"key,required", and may be bounded by min, max and oneof.
// They may be strings, bool, int, int64, uint64, float64, time.Duration, this package's types, and
// pointers, slices and structs of those. A Workload starts from Default, and still needs Complete.
func DecodeFile(path string, into any) error {
	root, err := parseFile(path)
	if err != nil {
		return err
	}
	d := decoder{dir: filepath.Dir(path)}
	return d.decode(withoutExtensions(root), reflect.ValueOf(into).Elem(), field{}, "")
}

// withoutExtensions drops the top-level keys that start with x-, which hold anchors.
func withoutExtensions(root *node) *node {
	kept := *root
	kept.entries = slices.DeleteFunc(slices.Clone(root.entries), func(e entry) bool { return strings.HasPrefix(e.key, "x-") })
	return &kept
}

// decoder puts nodes into Go values. Throughout, label is the key to name in an error.
type decoder struct {
	// dir is what the file's relative paths start from.
	dir         string
	environment environment
}

func (n *node) fail(label string, cause error) error {
	if label == "" {
		return failAt(n.where, "%v", cause)
	}
	return failAt(n.where, "%s: %v", label, cause)
}

func (n *node) mismatch(label string, want nodeKind) error {
	return n.fail(label, errors.New("expected "+want.String()+", found "+n.kind.String()))
}

func (d *decoder) text(n *node, secret bool) (string, error) {
	if n.verbatim {
		return n.text, nil
	}
	return d.environment.expand(n.text, secret)
}

func (d *decoder) decode(n *node, v reflect.Value, f field, label string) (err error) {
	switch t := v.Type(); {
	case t == reflect.TypeFor[*node]():
		v.Set(reflect.ValueOf(n))
		return nil
	case t == reflect.TypeFor[Workload]():
		return d.decodeWorkload(n, v.Addr().Interface().(*Workload))
	case isScalar(t):
		return d.decodeScalar(n, v, f, label)
	case t.Kind() == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		f.Type = t.Elem()
		return d.decode(n, v.Elem(), f, label)
	case t.Kind() == reflect.Struct:
		return d.decodeStruct(n, v, label)
	case t.Kind() == reflect.Slice:
		err = d.decodeList(n, v, f, label)
	default:
		err = d.decodeMap(n, v, f, label)
	}
	if err != nil {
		return err
	}
	if err := f.check(v); err != nil {
		return n.fail(label, err)
	}
	return nil
}

func (d *decoder) decodeScalar(n *node, v reflect.Value, f field, label string) error {
	if n.kind != scalarNode {
		return n.mismatch(label, scalarNode)
	}
	text, err := d.text(n, f.secret)
	if err != nil {
		return n.fail(label, err)
	}
	if i := slices.IndexFunc(f.words, func(word string) bool { return fold(word) == fold(text) }); i >= 0 {
		text = f.words[i]
	}
	if err = parseScalar(text, v); err == nil {
		err = f.check(v)
	}
	if err != nil {
		// A credential in the wrong variable must not be echoed.
		return n.fail(label, errors.New(strings.ReplaceAll(err.Error(), strconv.Quote(text), strconv.Quote(n.text))))
	}
	return nil
}

// isNone reports whether the node is the word for an empty list. In a list of texts it is a text.
func (n *node) isNone(list reflect.Type) bool {
	return plain(n.text) == "none" && list.Elem().Kind() == reflect.Struct
}

// decodeList takes a single value for a list of one.
func (d *decoder) decodeList(n *node, v reflect.Value, f field, label string) error {
	items := n.items
	if n.kind == mapNode || n.kind == scalarNode && !n.isNone(v.Type()) {
		items = []*node{n}
	}
	v.SetZero()
	for i, item := range items {
		v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
		if err := d.decode(item, v.Index(i), field{words: f.words}, label); err != nil {
			return err
		}
	}
	return nil
}

// decodeMap adds to a map of texts.
func (d *decoder) decodeMap(n *node, v reflect.Value, f field, label string) error {
	if n.kind != mapNode && n.kind != nullNode {
		return n.mismatch(label, mapNode)
	}
	for _, e := range n.entries {
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		text := reflect.New(v.Type().Elem()).Elem()
		if err := d.decode(e.value, text, field{secret: f.secret}, join(label, e.key)); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(e.key), text)
	}
	return nil
}

func (d *decoder) decodeStruct(short *node, v reflect.Value, label string) error {
	n, err := d.longhand(short, v.Type())
	if err != nil {
		return short.fail(label, err)
	}
	if n.kind != mapNode {
		return n.mismatch(label, mapNode)
	}
	if where := v.FieldByName("Where"); where.IsValid() {
		where.SetString(n.where)
	}
	both, given := pairs[v.Type()], map[string]bool{}
	for _, e := range n.entries {
		keys := []string{e.key}
		if both.key != "" && fold(e.key) == both.key {
			keys = []string{both.low, both.high}
		}
		for _, key := range keys {
			f, known := findField(v.Type(), key)
			if !known {
				return unknownKey(e, v.Type())
			}
			if given[f.key] {
				return failAt(e.where, "%s: give either %s, or %s and %s", label, both.key, both.low, both.high)
			}
			given[f.key] = true
			if err := d.decodeField(e.value, v, f, join(label, e.key)); err != nil {
				return err
			}
		}
	}
	for _, f := range fieldsOf(v.Type()) {
		if !f.required || given[f.key] {
			continue
		}
		if f.key == both.low || f.key == both.high {
			return failAt(n.where, "%s: give either %s, or %s and %s", label, both.key, both.low, both.high)
		}
		return n.fail(label, errors.New("the key "+f.key+" is missing"))
	}
	return nil
}

func (d *decoder) decodeField(n *node, parent reflect.Value, f field, label string) error {
	if fault, ok := parent.Addr().Interface().(*Fault); ok && f.key == "for" {
		return d.lasting(n, fault, f, label)
	}
	v := parent.FieldByIndex(f.Index)
	if err := d.decode(n, v, f, label); err != nil {
		return err
	}
	if class, ok := parent.Addr().Interface().(*Class); ok && f.key == "handler" {
		// Even a time of 0 must differ from no handler, which inherits the workload's.
		class.Handler.Distribution = cmp.Or(class.Handler.Distribution, "fixed")
	}
	if (f.key == "name" || f.key == "label") && v.Kind() == reflect.String {
		if name := v.String(); len(name) > maxNameBytes || strings.ContainsFunc(name, unicode.IsControl) {
			return failAt(n.where, "%s: must be one line of at most %d bytes", label, maxNameBytes)
		}
	}
	return nil
}

func join(prefix, key string) string { return strings.TrimPrefix(prefix+"."+key, ".") }

func findField(t reflect.Type, key string) (field, bool) {
	for _, f := range fieldsOf(t) {
		if fold(f.key) == fold(key) {
			return f, true
		}
	}
	return field{}, false
}

// keysOf lists a struct's keys, with the dotted keys of the structs in it.
func keysOf(t reflect.Type) []string {
	var keys []string
	for _, f := range fieldsOf(t) {
		keys = append(keys, f.key)
		if f.Type.Kind() == reflect.Struct {
			for _, inner := range keysOf(f.Type) {
				keys = append(keys, f.key+"."+inner)
			}
		}
	}
	return keys
}

// unknownKey also knows the keys that a type is read with besides its fields.
func unknownKey(e entry, t reflect.Type) error {
	keys := keysOf(t)
	switch t {
	case reflect.TypeFor[suiteFile]():
		if f, ok := findField(reflect.TypeFor[Workload](), e.key); ok {
			return failAt(e.where, "%s belongs to a workload: put it under workloads or defaults, or give a file of needs to `mqbench evaluate`", f.key)
		}
		if _, ok := findField(reflect.TypeFor[Target](), strings.TrimSuffix(e.key, "s")); ok {
			return failAt(e.where, "%s belongs to a target: list those under targets", e.key)
		}
	case reflect.TypeFor[Workload](), reflect.TypeFor[Target]():
		if f, ok := findField(reflect.TypeFor[Target](), e.key); ok {
			return failAt(e.where, "%s belongs to a target: put it under targets", f.key)
		}
		keys = append(keys, sweepKey)
	default:
		keys = append(keys, cmp.Or(pairs[t].key, keys[0]))
	}
	return failAt(e.where, "unknown key %q; the nearest is %s", e.key, Nearest(e.key, keys))
}
