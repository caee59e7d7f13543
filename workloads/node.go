package workloads

import (
	"slices"
	"strings"
)

type nodeKind int

const (
	nullNode nodeKind = iota
	scalarNode
	listNode
	mapNode
)

// node is a YAML value with its aliases and merges resolved. Scalars stay text until the key that
// they belong to says what they are. Nodes are shared, and so never changed.
type node struct {
	kind    nodeKind
	text    string
	items   []*node
	entries []entry
	// where is file:line, or the name of a flag.
	where string
	// verbatim text has no ${ENV} to substitute.
	verbatim bool
}

type entry struct {
	key   string
	value *node
	where string
}

func (k nodeKind) String() string {
	return [...]string{"nothing", "one value", "a list", "keys with values"}[k]
}

// scalar makes a node that stands for part of n, or in its place.
func (n *node) scalar(text string) *node {
	return &node{kind: scalarNode, text: text, where: n.where, verbatim: n.verbatim}
}

// with returns the map with one more key.
func (n *node) with(key string, value *node) *node {
	entries := append(slices.Clip(n.entries), entry{key: key, value: value, where: value.where})
	return &node{kind: mapNode, entries: entries, where: n.where}
}

// get returns the value of a key in any spelling, or nil.
func (n *node) get(key string) *node {
	for _, e := range n.entries {
		if fold(e.key) == fold(key) {
			return e.value
		}
	}
	return nil
}

// inline writes the node on one line, for people.
func (n *node) inline() string {
	var parts []string
	for _, item := range n.items {
		parts = append(parts, item.inline())
	}
	for _, e := range n.entries {
		parts = append(parts, e.key+"="+e.value.inline())
	}
	switch n.kind {
	case listNode:
		return strings.Join(parts, "; ")
	case mapNode:
		return strings.Join(parts, ",")
	default:
		return n.text
	}
}

// flatten puts every value under its dotted key.
func (n *node) flatten(prefix string, into map[string]string) {
	for _, e := range n.entries {
		if e.value.kind == mapNode {
			e.value.flatten(prefix+e.key+".", into)
		} else {
			into[prefix+e.key] = e.value.inline()
		}
	}
}

// walk visits the node and all that it holds.
func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, item := range n.items {
		item.walk(visit)
	}
	for _, e := range n.entries {
		e.value.walk(visit)
	}
}
