package workloads

import (
	"fmt"
	"reflect"
	"strings"
)

// mainKeys says which key a bare value stands for: keys: 100 is keys: {count: 100}.
var mainKeys = map[reflect.Type]string{
	reflect.TypeFor[Keys]():      "count",
	reflect.TypeFor[Handler]():   "mean",
	reflect.TypeFor[Threshold](): "rule",
}

// pair is a key that sets both ends of a range.
type pair struct{ key, low, high string }

var pairs = map[reflect.Type]pair{
	reflect.TypeFor[Step]():         {"rate", "from", "to"},
	reflect.TypeFor[WeightedSize](): {"size", "min", "max"},
}

// longhand rewrites the short forms of a struct as keys with values.
func (d *decoder) longhand(n *node, t reflect.Type) (*node, error) {
	empty := &node{kind: mapNode, where: n.where}
	switch {
	case n.kind != scalarNode:
		return n, nil
	case mainKeys[t] != "":
		return empty.with(mainKeys[t], n), nil
	case t == reflect.TypeFor[Fault]():
		text, err := d.text(n, false)
		if err != nil {
			return nil, err
		}
		return faultKeys(&node{text: text, where: n.where, verbatim: true}, n.text)
	case t == reflect.TypeFor[Target]():
		backend, address, external := strings.Cut(n.text, "=")
		if external && !strings.Contains(backend, ":") {
			return empty.with("backend", n.scalar(backend)).with("url", n.scalar(address)), nil
		}
		return empty.with("backend", n), nil
	}
	return n, nil
}

// faultKeys reads KIND@TIME[,KEY=VALUE]... Errors show it as written, before ${ENV} was substituted.
func faultKeys(n *node, written string) (*node, error) {
	parts := strings.Split(n.text, ",")
	kind, at, ok := strings.Cut(parts[0], "@")
	if !ok && strings.Contains(parts[0], "=") {
		return nil, fmt.Errorf("%q is part of a fault; between brackets, a fault with commas needs quotes", written)
	}
	if !ok {
		return nil, fmt.Errorf("%q is not KIND@TIME, such as kill@5s", written)
	}
	keys := (&node{where: n.where}).with("kind", n.scalar(kind)).with("at", n.scalar(at))
	for _, part := range parts[1:] {
		key, value, ok := strings.Cut(part, "=")
		if !ok || keys.get(key) != nil || len(parts) > 10 {
			return nil, fmt.Errorf("%q must go on with KEY=VALUE, each key once, such as kill@5s,for=2s,node=leader", written)
		}
		keys = keys.with(strings.TrimSpace(key), n.scalar(value))
	}
	return keys, nil
}

// lasting reads a fault's for, whose 0 would otherwise turn into the default.
func (d *decoder) lasting(n *node, fault *Fault, f field, label string) error {
	if word := plain(n.text); word == "ever" || word == "forever" {
		fault.Permanent = true
		return nil
	}
	f.low = "1ms"
	return d.decode(n, reflect.ValueOf(&fault.For).Elem(), f, label)
}
