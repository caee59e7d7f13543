// Package probes fills the feature matrix. Each cell is a short experiment or a trial on the real
// broker, or else the reason that none was run.
package probes

import (
	"mqbench/backends"
	"mqbench/backends/experiment"
)

// probe is one row of the matrix. It has either an experiment or trials.
type probe struct {
	group, name, question string

	experiment experiment.Experiment
	// alone keeps other experiments off the broker meanwhile.
	alone  bool
	trials *trials

	// support is what the target declares. Where that is not offered, nothing is run.
	support func(backends.Capabilities) backends.Support
	// order is the promise that the probe looks for. It is run without it too.
	order func(backends.Order) bool
	// setting says what gives the answer, where support does not.
	setting func(backends.Capabilities) string
	// need marks what an evaluation may ask for.
	need bool
}

const (
	durability   = "Durability"
	patterns     = "Messaging patterns"
	confirmation = "Acknowledgements"
	policy       = "Delivery policy"
	format       = "Size and format"
	routing      = "Routing and priority"
	order        = "Order"
	retention    = "Retention"
	scale        = "Scalability and availability"
	protocols    = "Interoperability"
)

// catalog is in the order of the matrix.
var catalog = []probe{
	{
		group: durability, name: "kill", question: "Does every confirmed message survive a kill of the broker?",
		trials: kill, setting: confirmMeaning,
	},
	{
		group: durability, name: "power-cut", question: "Does every confirmed message survive a power cut?",
		trials: powerCut, setting: confirmMeaning,
	},

	{
		group: patterns, name: "point-to-point", question: "Does each message go to just one of several consumers?",
		experiment: experiment.PointToPoint, setting: partitions,
	},
	feature(patterns, backends.FanOut, "Publish/subscribe: does each subscription get every message?"),

	{
		group: confirmation, name: "confirms", question: "Does the producer hear from the broker that it has a message?",
		experiment: experiment.Confirms, alone: true, setting: confirmMeaning,
	},
	{
		group: confirmation, name: "redelivery", question: "Does a crashed consumer's message go to another, and how soon?",
		experiment: experiment.Redelivery, setting: ifLeased("the lease sets the time"),
	},
	feature(confirmation, backends.Retry, "Can a consumer refuse one message and get it again?"),

	{
		group: policy, name: "at-most-once", question: "Does a message that is acknowledged first stay away after a crash?",
		experiment: experiment.AtMostOnce, setting: always("acknowledge, then handle"),
	},
	{
		group: policy, name: "at-least-once", question: "Is every message handled although consumers crash?",
		trials: consumerCrash, setting: always("handle, then acknowledge"),
	},
	feature(policy, backends.Deduplication, "Is a second send with the same ID dropped?"),
	{
		group: policy, name: "slow-handler", question: "Does a message stay with a handler that outlasts the lease or visibility timeout?",
		experiment: experiment.SlowHandler, setting: ifLeased("a lease longer than the slowest handler, or a handler that extends it"),
	},
	feature(policy, backends.DeadLetter, "Does a message that always fails end in a dead-letter queue?"),

	{
		group: format, name: "large-messages", question: "How large can a message be?",
		experiment: experiment.LargestMessage, alone: true,
	},
	{group: format, name: "binary", question: "Does a body of any bytes come back unchanged?", experiment: experiment.BinaryBody},
	{group: format, name: "unicode", question: "Does Unicode text come back unchanged?", experiment: experiment.UnicodeBody},
	feature(format, backends.Headers, "Do application headers come back unchanged?"),

	feature(routing, backends.ExactRouting, "Does a subscription get just the messages with its routing key?"),
	feature(routing, backends.PatternRouting, "Does a subscription get just the messages that match its pattern?"),
	feature(routing, backends.Priority, "Does an urgent message overtake a backlog?"),

	{
		group: order, name: "order", question: "Does one consumer get a producer's messages in the order sent?",
		experiment: experiment.Order, order: backends.Order.Holds, need: true,
	},
	{
		group: order, name: "shared-order", question: "Do several consumers of a queue handle all of it in order?",
		experiment: experiment.SharedOrder, order: backends.Order.Holds, setting: always("it takes a single active consumer"),
	},
	{
		group: order, name: "key-order", question: "Do several consumers of a queue handle the messages of each key in order?",
		experiment: experiment.KeyOrder, order: backends.Order.HoldsPerKey, setting: keyOrder, need: true,
	},
	{
		group: order, name: "redelivery-order", question: "Does a crashed consumer's message keep its place?",
		experiment: experiment.OrderAfterRedelivery, order: backends.Order.Holds,
	},

	feature(retention, backends.Expiry, "Is a message dropped once it is too old?"),
	feature(retention, backends.Replay, "Can messages that were acknowledged be read again?"),

	{
		group: scale, name: "scaling", question: "Do eight consumers get through more jobs than one?",
		trials: scaling, setting: partitions,
	},
	{
		group: scale, name: "node-loss", question: "Does a cluster of three carry on without its leader, and after how long?",
		trials: nodeLoss, setting: confirmMeaning,
	},

	{
		group: protocols, name: "text-across-protocols", question: "Does text keep its body, type and headers from one protocol to another?",
		experiment: experiment.TextAcrossProtocols, support: otherProtocols,
	},
	{
		group: protocols, name: "bytes-across-protocols", question: "Do bytes keep their body, type and headers from one protocol to another?",
		experiment: experiment.BytesAcrossProtocols, support: otherProtocols,
	},
}

func feature(group string, f backends.Feature, question string) probe {
	return probe{
		group: group, name: string(f), question: question, experiment: experiment.ByFeature[f], need: true,
		support: func(c backends.Capabilities) backends.Support { return c.Features[f] },
	}
}

// suits reports whether a target declares what the probe looks for.
func (p probe) suits(c backends.Capabilities) bool {
	return (p.support == nil || p.support(c).Offered) && (p.order == nil || p.order(c.Order))
}

func otherProtocols(c backends.Capabilities) backends.Support {
	if c.OtherProtocols == (backends.Support{}) {
		return backends.Untested("mqbench knows no second protocol of this broker")
	}
	return c.OtherProtocols
}

func confirmMeaning(c backends.Capabilities) string { return "a confirm means: " + c.Confirm }

func always(setting string) func(backends.Capabilities) string {
	return func(backends.Capabilities) string { return setting }
}

func ifLeased(setting string) func(backends.Capabilities) string {
	return func(c backends.Capabilities) string {
		if c.Leased {
			return setting
		}
		return ""
	}
}

func partitions(c backends.Capabilities) string {
	if c.Partitioned {
		return "at least as many partitions as consumers"
	}
	return ""
}

func keyOrder(c backends.Capabilities) string {
	switch c.Order {
	case backends.OrderPartition:
		return "the key picks the partition"
	case backends.OrderPerKey:
		return "a message group for each key"
	default:
		return "it takes several queues, with the keys split among them and one consumer on each"
	}
}
