package workloads

import (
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
}

type entry struct {
	key   string
	value *node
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
