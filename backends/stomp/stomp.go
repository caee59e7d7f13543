// Package stomp measures brokers through STOMP 1.2: ActiveMQ Classic, ActiveMQ Artemis, RabbitMQ's
// plugin, and any conforming server given by URL.
package stomp

import (
	"mqbench/backends"
)

// Backend is the STOMP backend.
var Backend = backends.Backend{
	Name:    "stomp",
	Summary: "STOMP 1.2, on ActiveMQ Classic unless another broker is chosen",
	Schemes: syntax.Schemes(),
	Options: []backends.Option{{
		Name: "broker", Default: "activemq", Values: []string{"activemq", "artemis", "rabbitmq"},
		Help: "the broker to start; with a URL, the server says which it is",
	}, {
		Name: optionGroups, Default: "false", Values: backends.Booleans,
		Help: "send each message's key as JMSXGroupID, so that either ActiveMQ keeps a key on one consumer",
	}, {
		Name: optionJournal, Default: "32", Check: backends.IntBetween(1, 1024),
		Help: "the size of a journal file of an ActiveMQ Classic that mqbench starts, in MiB",
	}},
	Describe: describe,
	Program:  func(t backends.Target) backends.Program { return dialects[t.Options["broker"]].program(t) },
	Connect:  connect,
}

const (
	optionGroups  = "message-groups"
	optionJournal = "journal-file-mib"
)

const memoryConfirm = "The broker has sent a receipt for a message that is not persistent."

func describe(t backends.Target) (backends.Capabilities, error) {
	d := dialects[t.Options["broker"]]
	if t.URL != "" {
		if _, err := parseURL(t.URL); err != nil {
			return backends.Capabilities{}, err
		}
		d = generic
	}
	if t.Nodes > 1 {
		return backends.Capabilities{}, backends.Unsupported("mqbench runs STOMP brokers as a single node only")
	}
	caps, err := d.describe(t.Durability)
	if err != nil {
		return caps, err
	}
	if t.Durability == backends.None {
		caps.Confirm = memoryConfirm
	}
	if t.Options.Bool(optionGroups) {
		if !d.groups {
			return caps, backends.Unsupported("%s needs an ActiveMQ that mqbench starts", optionGroups)
		}
		caps.Order = backends.OrderPerKey
	}
	caps.Existing = backends.Lacking("STOMP cannot tell whether a queue holds messages or has consumers")
	caps.Features[backends.Headers] = backends.By("STOMP headers")
	return caps, nil
}
