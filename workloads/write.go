package workloads

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML writes the suite with every effective setting, and with each point of a sweep as a workload
// of its own. Open reads it back to the same suite, but for credentials: a ${ENV} in a URL, an
// option or a header is written as it was given, and any other password as xxxxx.
func (s Suite) YAML() string {
	file := suiteFile{Name: s.Name, Description: s.Description, Trials: s.Trials, Seed: s.Seed, Thresholds: s.Thresholds}
	root := escaped(encode(file))
	if len(s.Targets) > 0 {
		root = root.with("targets", listOf(s.Targets, s.environment.writeTarget))
	}
	root = root.with("workloads", listOf(s.Workloads, s.environment.writeWorkload))

	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(root.yaml()); err != nil {
		panic(err) // It writes valid nodes to memory.
	}
	return out.String()
}

func listOf[T any](values []T, write func(T) *node) *node {
	list := &node{kind: listNode}
	for _, value := range values {
		list.items = append(list.items, write(value))
	}
	return list
}

func (e environment) writeTarget(t Target) *node {
	n := escaped(encode(t))
	if t.URL != "" {
		n.get("url").text = redact(e.template(t.URL), wholePlaceholder.MatchString)
	}
	for i, name := range slices.Sorted(maps.Keys(t.Options)) {
		n.get("options").entries[i].value.text = e.written(name, t.Options[name])
	}
	return n
}

func (e environment) writeWorkload(w Workload) *node {
	if len(w.Steps) > 0 {
		w.Duration = 0
	}
	sweep := &node{kind: mapNode}
	for _, one := range w.swept {
		sweep, w.Name = sweep.with(one.key, &node{kind: listNode, items: []*node{one.value}}), w.Family
	}
	n := escaped(encode(w))
	for i, name := range slices.Sorted(maps.Keys(w.Headers)) {
		n.get("headers").entries[i].value.text = e.written(name, w.Headers[name])
	}
	if len(w.swept) > 0 {
		n = n.with(sweepKey, sweep)
	}
	return n
}

// template returns the text that expands to the given one.
func (e environment) template(text string) string { return cmp.Or(e.templates[text], escape(text)) }

func escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// escaped keeps the texts of a node that encode just made from being read as ${ENV}.
func escaped(n *node) *node {
	n.walk(func(part *node) { part.text = escape(part.text) })
	return n
}

func (n *node) yaml() *yaml.Node {
	y := &yaml.Node{Kind: yaml.ScalarNode, Value: strings.ToValidUTF8(n.text, "\uFFFD")}
	switch n.kind {
	case listNode:
		y.Kind = yaml.SequenceNode
		for _, item := range n.items {
			y.Content = append(y.Content, item.yaml())
		}
	case mapNode:
		y.Kind = yaml.MappingNode
		for _, e := range n.entries {
			y.Content = append(y.Content, n.scalar(e.key).yaml(), e.value.yaml())
		}
	case scalarNode:
		if y.ShortTag() == "!!null" || y.Value == "<<" || strings.ContainsAny(y.Value, "\n\t") {
			y.Style = yaml.DoubleQuotedStyle
		}
	case nullNode:
		y.Value = "null"
	}
	return y
}
