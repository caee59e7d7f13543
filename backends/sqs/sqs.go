// Package sqs measures Amazon SQS through aws-sdk-go-v2. Unless the user gives an AWS URL, it runs
// against the ElasticMQ emulator, whose figures say nothing about SQS.
package sqs

import (
	"math"

	"mqbench/backends"
)

// The limits of the SQS API.
const (
	maxEntries      = 10
	maxRequestBytes = 1 << 20
	// maxBodyBytes fills a request once it is in base64.
	maxBodyBytes = maxRequestBytes / 4 * 3
)

// Backend is the SQS backend.
var Backend = backends.Backend{
	Name:    "sqs",
	Summary: "Amazon SQS; without a URL, the ElasticMQ emulator",
	Schemes: syntax.Schemes(),
	Options: []backends.Option{
		{Name: "fifo", Default: "false", Values: backends.Booleans, Help: "use FIFO queues, with a message group for each key"},
		{
			Name: "concurrency", Default: "32", Check: backends.IntBetween(1, 1000),
			Help: "the most sends, receives and deletes, each, that one client has under way",
		},
		{
			Name: "max-requests", Default: "1000000", Check: backends.IntBetween(1, math.MaxInt),
			Help: "the billable requests to real AWS after which this process stops",
		},
	},
	Describe: describe,
	Program:  program,
	Connect:  connect,
}

func describe(t backends.Target) (backends.Capabilities, error) {
	var at endpoint
	if t.URL != "" {
		var err error
		if at, err = parseURL(t.URL); err != nil {
			return backends.Capabilities{}, err
		}
	}
	caps := backends.Capabilities{
		Product: "Amazon SQS",
		Confirm: "SQS has accepted the message, which AWS says it first stores on several servers. That is unverified.",
		Order:   backends.Unordered, Leased: true, MaxMessageBytes: maxBodyBytes, Features: features(),
		Encoding: "base64", OtherProtocols: backends.Lacking("SQS has only its HTTP API"),
		Existing: backends.Lacking("SQS cannot tell whether a queue has consumers, and its counts of messages are approximate"),
	}
	switch {
	case t.Nodes > 1:
		return caps, backends.Unsupported("SQS has no nodes to choose, and its emulator is one process")
	case at.aws && t.Durability != backends.Synced:
		return caps, backends.Unsupported("SQS has no setting that weakens its durability")
	case !at.aws && t.Durability != backends.None:
		return caps, backends.Unsupported("an SQS emulator promises no durability")
	case !at.aws:
		caps.Product, caps.Emulator = "ElasticMQ (SQS emulator)", true
		caps.Confirm = "The emulator has the message in memory."
		caps.Features[backends.Expiry] = backends.Untested("SQS has MessageRetentionPeriod, but the emulator does not")
		if t.URL != "" {
			caps.Product, caps.Confirm = "SQS emulator", "The emulator has accepted the message."
		}
	}
	if t.Options.Bool("fifo") {
		caps.Order = backends.OrderPerKey
		caps.Features[backends.Deduplication] = backends.By("MessageDeduplicationId, within 5 minutes")
	}
	return caps, nil
}

func features() map[backends.Feature]backends.Support {
	needsSNS := backends.Lacking("a queue has one group of consumers; copying and routing take SNS in front")
	return map[backends.Feature]backends.Support{
		backends.FanOut:         needsSNS,
		backends.ExactRouting:   needsSNS,
		backends.PatternRouting: needsSNS,
		backends.Priority:       backends.Lacking("messages have no priority"),
		backends.Retry:          backends.By("ChangeMessageVisibility to 0"),
		backends.DeadLetter:     backends.By("RedrivePolicy"),
		backends.Expiry:         backends.By("MessageRetentionPeriod, from 1 minute to 14 days"),
		backends.Replay:         backends.Lacking("a deleted message is gone"),
		backends.Deduplication:  backends.Lacking("only FIFO queues deduplicate: set fifo=true"),
		backends.Headers:        backends.By("message attributes, at most 10 and none empty"),
	}
}
