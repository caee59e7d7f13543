// Package backends is the contract between the engine and the brokers: the Producer and Consumer
// interfaces, what a target can do, and the recipe that starts its broker.
//
// Adapters translate a protocol. The engine owns time, pacing, retries, reconnects and counting.
package backends

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Backend is a protocol adapter plus the recipe that starts its broker.
type Backend struct {
	Name    string
	Summary string
	// Schemes are the URL schemes of an external broker. Empty means there is no such thing.
	Schemes []string
	Options []Option
	// Describe says what a target can do, and touches nothing. It returns an Unsupported error for
	// a level, node count or mix of options that the broker does not offer.
	Describe func(Target) (Capabilities, error)
	// Program says how to run the target's broker. It is nil for a backend without a server.
	Program func(Target) Program
	// Connect may do no I/O. The Broker that it returns outlives any restart of the server.
	Connect func(context.Context, Target, Endpoint) (Broker, error)
}

// Durability is what a confirmed message survives.
type Durability string

// The durability levels.
const (
	None    Durability = "none"    // nothing
	Written Durability = "written" // a kill of the broker
	Synced  Durability = "synced"  // a power cut
)

// Levels lists the durability levels, strongest first.
var Levels = []Durability{Synced, Written, None}

// AtLeast reports whether d promises all that other does.
func (d Durability) AtLeast(other Durability) bool {
	return slices.Index(Levels, d) <= slices.Index(Levels, other)
}

// Target is one configuration of a backend.
type Target struct {
	Durability Durability
	Nodes      int
	// Options holds every option of the backend once Resolve has run.
	Options Options
	// URL names an external broker, credentials included. It is empty for one that mqbench starts.
	URL string
}

// Endpoint is where to find a broker that mqbench started. It is zero for an external one.
type Endpoint struct {
	// Addresses holds each node's client host:port, in node order.
	Addresses []string
	// Ports holds each node's host:port for every name in Program.Ports.
	Ports []map[string]string
	// Password belongs to the account User.
	Password string
	// Dir is the data folder of a backend without a server.
	Dir string
}

// User is the account that recipes create.
const User = "mqbench"

// Resolve checks the target's options, fills in their defaults and, unless a level is asked for,
// picks the strongest one on offer.
func (b Backend) Resolve(t Target) (Target, Capabilities, error) {
	options, err := resolveOptions(b.Options, t.Options)
	if err != nil {
		return t, Capabilities{}, fmt.Errorf("%s: %w", b.Name, err)
	}
	t.Options, t.Nodes = options, max(t.Nodes, 1)
	if t.Durability != "" {
		caps, err := b.Describe(t)
		return t, caps, err
	}
	var first error
	for _, t.Durability = range Levels {
		caps, err := b.Describe(t)
		if !errors.Is(err, errors.ErrUnsupported) {
			return t, caps, err
		}
		if first == nil {
			first = err
		}
	}
	t.Durability = Synced
	return t, Capabilities{}, first
}
