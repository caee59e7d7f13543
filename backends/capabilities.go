package backends

// Capabilities is what one target can do.
type Capabilities struct {
	// Product names the broker, such as "Apache Kafka".
	Product string
	// Confirm says in a sentence what has happened to a message when it counts as confirmed.
	Confirm string
	// Emulator marks a stand-in for a hosted service. Its figures are never ranked.
	Emulator bool
	Order    Order
	// Partitioned means that the broker splits a queue into Queue.Partitions logs.
	Partitioned bool
	// Leased means that an unacknowledged message comes back only after Queue.Lease, even when
	// its consumer is gone.
	Leased bool
	// MaxMessageBytes is the largest body that the target takes. Zero means not known.
	MaxMessageBytes int
	// MaxClients bounds producers plus consumers. Zero means no known bound.
	MaxClients int
	// Encoding, such as base64, is what the client does to a body for a broker that takes only text.
	Encoding string
	// Existing says whether the target's Broker is an Adopter.
	Existing Support
	// OtherProtocols says whether the target's Broker is a Bridger.
	OtherProtocols Support
	// Features has an entry for each of AllFeatures.
	Features map[Feature]Support
}

// Order is what a target promises about the messages of one producer.
type Order string

// The order promises.
const (
	Unordered      Order = "none"
	OrderPerQueue  Order = "queue"     // while a subscription has a single consumer
	OrderPartition Order = "partition" // within a partition, with any number of consumers
	OrderPerKey    Order = "key"       // within a key, with any number of consumers
)

// Holds reports whether a single consumer gets the messages of one key in order.
func (o Order) Holds() bool { return o != Unordered }

// HoldsPerKey reports whether that is so with any number of consumers.
func (o Order) HoldsPerKey() bool { return o == OrderPartition || o == OrderPerKey }

// Feature is something that a workload may ask of a broker.
type Feature string

// The features, each with the part of the contract that asks for it.
const (
	FanOut         Feature = "fan-out"         // several Queue.Subscriptions
	ExactRouting   Feature = "exact-routing"   // Subscription.Binding without a wildcard
	PatternRouting Feature = "pattern-routing" // Subscription.Binding with one
	Priority       Feature = "priority"        // Queue.Priorities
	Retry          Feature = "retry"           // Nacker
	DeadLetter     Feature = "dead-letter"     // Queue.MaxDeliveries
	Expiry         Feature = "expiry"          // Queue.Expiry
	Replay         Feature = "replay"          // Queue.Retain and Rewinder
	Deduplication  Feature = "deduplication"   // Queue.Deduplicate
	Headers        Feature = "headers"         // Message.Headers
)

// AllFeatures lists the features in the order that reports show them.
var AllFeatures = []Feature{
	FanOut, ExactRouting, PatternRouting, Priority, Retry, DeadLetter, Expiry, Replay, Deduplication, Headers,
}

// Support says whether the broker itself offers a feature. A client never emulates one.
type Support struct {
	Offered bool
	// Untested means that the broker has the feature, or may, but that mqbench cannot use it here.
	Untested bool
	// Detail is the setting that gives the feature, or the reason that it is missing.
	Detail string
}

// By is support through the given setting.
func By(setting string) Support { return Support{Offered: true, Detail: setting} }

// Lacking is no support, for the given reason.
func Lacking(reason string) Support { return Support{Detail: reason} }

// Untested is no support in mqbench for what the broker itself may well have.
func Untested(reason string) Support { return Support{Untested: true, Detail: reason} }

// Lacks returns an Unsupported error for the first feature that is not offered.
func (c Capabilities) Lacks(features ...Feature) error {
	for _, feature := range features {
		if support := c.Features[feature]; !support.Offered {
			return Unsupported("needs %s: %s", feature, support.Detail)
		}
	}
	return nil
}
