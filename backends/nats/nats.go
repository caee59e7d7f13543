// Package nats measures NATS JetStream, whose server is built into this binary.
package nats

import "mqbench/backends"

// Backend is JetStream through nats.go.
var Backend = backends.Backend{
	Name:    "nats",
	Summary: "NATS JetStream with pull consumers; the server is built in",
	Schemes: syntax.Schemes(),
	Options: []backends.Option{
		{
			Name: "publish", Default: "auto", Values: []string{"auto", "async", "atomic"},
			Help: "async acknowledges each message, atomic each batch; auto is atomic where that saves an fsync per message",
		},
		{
			Name: "retention", Default: "auto", Values: []string{"auto", "limits"},
			Help: "auto deletes what is acknowledged, as a queue does; limits keeps it, as a log does",
		},
		{
			Name: "max-message-mib", Default: "1", Check: backends.IntBetween(1, 31),
			Help: "max_payload of a server that mqbench starts, in MiB",
		},
	},
	Describe: describe,
	Program:  program,
	Connect:  connect,
}

func maxPayload(t backends.Target) int { return t.Options.Int("max-message-mib") << 20 }

func describe(t backends.Target) (backends.Capabilities, error) {
	if t.Nodes != 1 && t.Nodes != 3 {
		return backends.Capabilities{}, backends.Unsupported("NATS runs on 1 or 3 nodes")
	}
	c := backends.Capabilities{
		Product: "NATS JetStream", Confirm: confirmMeaning(t), Order: backends.OrderPerQueue, Leased: true,
		Existing:       backends.By("a consumer of mqbench's own, which starts at the end of a stream with limits retention"),
		OtherProtocols: backends.Untested("the server also speaks MQTT, for which mqbench has no client"),
		Features: map[backends.Feature]backends.Support{
			backends.FanOut:         backends.By("a durable consumer for each subscription, with interest retention"),
			backends.ExactRouting:   backends.By("a consumer's filter_subject"),
			backends.PatternRouting: backends.By("a consumer's filter_subject with wildcards"),
			backends.Priority:       backends.Lacking("a stream delivers in order; its priority groups rank consumers, not messages"),
			backends.Retry:          backends.By("a negative acknowledgement"),
			backends.DeadLetter:     backends.Lacking("after max_deliver the server only publishes an advisory; an application must move the message"),
			backends.Expiry:         backends.By("the stream's max_age"),
			backends.Replay:         backends.By("limits retention and a consumer reset"),
			backends.Deduplication:  backends.By("Nats-Msg-Id, within the stream's duplicate_window"),
			backends.Headers:        backends.By("message headers"),
		},
	}
	if t.Options["publish"] == "atomic" {
		c.Features[backends.Deduplication] = backends.Lacking("one duplicate fails a whole atomic batch; use publish=async")
	}
	if t.URL == "" {
		c.MaxMessageBytes = maxPayload(t)
	}
	_, _, err := locate(t, backends.Endpoint{})
	return c, err
}

func confirmMeaning(t backends.Target) string {
	who := "The server has"
	if t.Nodes > 1 {
		who = "Two of the stream's three replicas have"
	}
	switch t.Durability {
	case backends.None:
		return who + " stored the message in memory."
	case backends.Written:
		return who + " written the message to a file, without fsync."
	}
	return who + " synced the message to disk (sync_interval: always)."
}
