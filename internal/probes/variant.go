package probes

import (
	"maps"
	"strconv"

	"mqbench/backends"
	"mqbench/internal/runner"
	"mqbench/workloads"
)

// variant is a target, and the flags that make it from the one that the user chose.
type variant struct {
	target *runner.Target
	flags  string
}

// column is a chosen target with its variants.
type column struct {
	host *runner.Host
	// asked is the target as the user gave it. No variant overrides what it sets.
	asked workloads.Target
	base  *runner.Target
	// others each differ from base in one option, or in the level.
	others []variant
}

func newColumn(host *runner.Host, chosen *runner.Target, asked workloads.Target) *column {
	c := &column{host: host, asked: asked, base: unwarmed(chosen)}
	add := func(name, flags string, change func(*workloads.Target)) {
		// An option that starts another product, such as another STOMP server, answers for that one.
		v := c.vary(name, flags, change)
		if v.target.Obstacle == nil && v.target.Capabilities.Product == chosen.Capabilities.Product {
			c.others = append(c.others, v)
		}
	}
	for _, option := range chosen.Backend.Options {
		for _, value := range option.Values {
			if _, fixed := asked.Options[option.Name]; !fixed && value != chosen.Options[option.Name] {
				setting := option.Name + "=" + value
				add(setting, "--set "+setting, func(t *workloads.Target) { t.Options[option.Name] = value })
			}
		}
	}
	for _, level := range backends.Levels {
		if asked.Durability == "" && level != chosen.Durability {
			add(string(level), "--durability "+string(level), func(t *workloads.Target) { t.Durability = string(level) })
		}
	}
	return c
}

func (c *column) vary(name, flags string, change func(*workloads.Target)) variant {
	asked := c.asked
	asked.Label, asked.Options = c.base.Label+" "+name, map[string]string{}
	maps.Copy(asked.Options, c.asked.Options)
	change(&asked)
	target, err := c.host.NewTarget(c.base.Backend, asked)
	if err != nil {
		target = &runner.Target{Obstacle: err}
	}
	return variant{target, flags}
}

// variantFor returns the configuration that declares what the probe looks for, or else the chosen one.
func (c *column) variantFor(p probe) variant {
	if p.trials != nil && p.trials.nodes > c.base.Nodes {
		nodes := strconv.Itoa(p.trials.nodes)
		return c.vary(nodes+" nodes", "--nodes "+nodes, func(t *workloads.Target) { t.Nodes = p.trials.nodes })
	}
	if !p.suits(c.base.Capabilities) {
		for _, v := range c.others {
			if p.suits(v.target.Capabilities) {
				return v
			}
		}
	}
	return variant{target: c.base}
}

// unwarmed returns the target without a JVM's warm-up, which no answer depends on.
func unwarmed(chosen *runner.Target) *runner.Target {
	target := *chosen
	if program := chosen.Backend.Program; program != nil {
		target.Backend.Program = func(t backends.Target) backends.Program {
			p := program(t)
			p.JIT = false
			return p
		}
	}
	return &target
}
