package evaluate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mqbench/backends"
	"mqbench/internal/runner"
	"mqbench/results"
)

// declared is what a target says of a feature before anything runs.
func declared(t *runner.Target, feature string) backends.Support {
	order := t.Capabilities.Order
	switch {
	case feature == "order" && order.Holds(), feature == "key-order" && order.HoldsPerKey():
		return backends.By("")
	case feature != "order" && feature != "key-order":
		return t.Capabilities.Features[backends.Feature(feature)]
	case order.Holds():
		return backends.Lacking("order holds only while a queue has one consumer")
	case t.Launcher == runner.External:
		return backends.Untested("mqbench knows of no order that it promises")
	}
	return backends.Lacking("it promises no order")
}

// features lists those that are needed by name or by the load.
func (n Needs) features() []string {
	all := slices.Clone(n.Features)
	for _, feature := range n.load.Needs() {
		if !slices.Contains(all, string(feature)) {
			all = append(all, string(feature))
		}
	}
	return all
}

// lacks gives each need that the target's capabilities rule out.
func (n Needs) lacks(t *runner.Target) []string {
	var lacks []string
	for _, feature := range n.features() {
		if support := declared(t, feature); !support.Offered && !support.Untested {
			lacks = append(lacks, fmt.Sprintf("no %s (%s)", feature, support.Detail))
		}
	}
	if most := t.Capabilities.MaxMessageBytes; most > 0 && n.load.MaxSize() > most {
		lacks = append(lacks, fmt.Sprintf("it takes messages of at most %s, not %s",
			results.FormatBytes(float64(most)), results.FormatBytes(float64(n.load.MaxSize()))))
	}
	return lacks
}

// unusable gives each needed feature that the broker may well have, but that mqbench cannot use on it.
func (n Needs) unusable(t *runner.Target) []string {
	var unusable []string
	for _, feature := range n.features() {
		if support := t.Capabilities.Features[backends.Feature(feature)]; support.Untested {
			unusable = append(unusable, fmt.Sprintf("%s (%s)", feature, support.Detail))
		}
	}
	return unusable
}

// undeclared counts the needed features that the target does not say it has.
func (n Needs) undeclared(t *runner.Target) int {
	return len(slices.DeleteFunc(n.features(), func(feature string) bool { return declared(t, feature).Offered }))
}

// differs reports whether a feature that is missing in a could be there in b.
func differs(a, b *runner.Target) bool {
	x, y := a.Capabilities, b.Capabilities
	return x.Product != y.Product || x.Order != y.Order || !maps.Equal(x.Features, y.Features)
}

// features confirms on the broker what the target declares.
func (h *hearing) features() {
	cells := h.lab.Check(h.ctx, h.target, h.Needs.Features)
	if h.over() {
		return
	}
	h.run.Features = append(h.run.Features, cells...)
	for _, cell := range cells {
		name, evidence := cell.Feature, strings.TrimSuffix(cell.Evidence, ".")
		switch cell.Answer {
		case results.Yes:
			if cell.Setting != "" {
				evidence += ". Setting: " + cell.Setting
			}
			h.meet("%s: %s", name, evidence)
		case results.No:
			h.fail("no %s (%s)", name, evidence)
		case results.Partly:
			h.fail("%s only in part (%s)", name, evidence)
		default:
			h.leaveOpen("%s (%s)", name, evidence)
			h.verdict.Incomplete = h.verdict.Incomplete || cell.Failed
		}
	}
	h.featureMissing = len(h.failed) > 0
}
