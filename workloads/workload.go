// Package workloads describes load: suite files, the built-in suites, arrival schedules and payloads.
package workloads

import "time"

// Workload is the load, and the faults on its timeline. Its tags are the suite file's format.
type Workload struct {
	Name string `yaml:"name,omitempty" help:"Unique in the suite. By default it is made from the load."`

	// Rate is the total over all producers. Steps, if given, replace it and Duration.
	Rate    Rate    `yaml:"rate,omitempty" help:"Messages a second over all producers, or max, or search."`
	Arrival Arrival `yaml:"arrival" oneof:"constant poisson" help:"How messages are spaced."`
	// Burst is how many of a producer's messages are due together. The mean rate stays.
	Burst int    `yaml:"burst" min:"1" max:"1000000" help:"How many of a producer's messages are due together."`
	Steps []Step `yaml:"steps,omitempty" max:"1000" help:"Rates and ramps, one after another, in place of rate and duration."`
	// Limit is what a search must hold.
	Limit Limit `yaml:"limit" help:"The latency that a search must hold, such as p99<100ms."`
	// Count, unless 0, ends the measured window after that many messages instead of Duration.
	Count    int64         `yaml:"count,omitempty" min:"1" max:"1000000000000" help:"Messages to measure, in place of duration."`
	Duration time.Duration `yaml:"duration,omitempty" min:"1ms" help:"The length of the measured window."`
	Warmup   time.Duration `yaml:"warmup" help:"Load before the measured window."`
	Drain    time.Duration `yaml:"drain" min:"1ms" help:"How long to wait for missing messages with no progress."`

	// Size includes the identity that every message carries. Sizes or Samples replace it.
	Size  Size           `yaml:"size,omitempty" min:"40B" max:"256MiB" help:"The size of each message, its 40-byte identity included."`
	Sizes []WeightedSize `yaml:"sizes,omitempty" max:"1000" help:"A weighted mix of sizes, in place of size."`
	// Samples are files once Complete has run.
	Samples []string `yaml:"samples,omitempty" max:"10000" help:"Files, folders or patterns whose contents are the payloads."`
	// Compressibility is the share of a generated payload that a compressor can remove, from 0 to 1.
	Compressibility float64           `yaml:"compressibility" max:"1" help:"The share of a generated payload that a compressor can remove."`
	Headers         map[string]string `yaml:"headers,omitempty" max:"100" secret:"true" help:"Application headers on every message."`
	Keys            Keys              `yaml:"keys,omitempty" help:"A number of keys, or count and distribution."`

	Queues int `yaml:"queues" min:"1" max:"20000" help:"Queues, each with producers and consumers of its own."`
	// Partitions is per queue, where the broker has them.
	Partitions int `yaml:"partitions" min:"1" max:"10000" help:"Partitions of each queue, where the broker has them."`
	// Producers and Subscriptions are per queue, and Consumers per subscription.
	Producers     int `yaml:"producers" min:"1" max:"10000" help:"Producers of each queue."`
	Subscriptions int `yaml:"subscriptions" min:"1" max:"1000" help:"Subscriptions of each queue. Each gets its own copy of a message."`
	Consumers     int `yaml:"consumers" max:"10000" help:"Competing consumers of each subscription."`
	// Routes are given to messages by turns. Bindings, one for each subscription, select among them.
	Routes   []string `yaml:"routes,omitempty" max:"200" help:"Routing keys, given to messages by turns."`
	Bindings []string `yaml:"bindings,omitempty" max:"200" help:"One routing key or pattern for each subscription. * stands for one word."`

	Handler Handler `yaml:"handler,omitempty" help:"The time that a consumer spends on a message, or mean and distribution."`
	Classes []Class `yaml:"classes,omitempty" max:"200" help:"Shares of the messages that are treated, and timed, apart."`
	// MaxDeliveries is how often a message that always fails is tried before it is dead-lettered.
	MaxDeliveries int `yaml:"max_deliveries,omitempty" min:"1" max:"100" help:"Tries of a message that always fails, before it is dead-lettered."`
	// AckBefore acknowledges on receipt, before handling: at most once.
	AckBefore bool `yaml:"ack_before" help:"Acknowledge on receipt, before handling."`

	// Backlog, unless 0, is filled flat out after the measured window, then drained while the
	// producers go on.
	Backlog Size    `yaml:"backlog,omitempty" max:"16TiB" help:"Bytes to queue up after the measured window, then drain."`
	Faults  []Fault `yaml:"faults,omitempty" max:"1000" help:"Faults on the timeline, such as kill@5s."`
	Client  Client  `yaml:"client" help:"Client settings that are alike across backends."`

	// Family and Point say which point of a sweep this is.
	Family string
	Point  []SweepValue

	sampleSizes []Size
	// swept holds Point's values as the suite wrote them.
	swept []entry
}

// MinSize is the size of a message that holds only its identity.
const MinSize = 40

// Size is a number of bytes.
type Size int64

// Rate is a number of messages a second, or a way to find one.
type Rate struct {
	PerSecond   float64
	Max, Search bool
}

// Arrival is how messages are spaced.
type Arrival string

// The arrivals.
const (
	Constant Arrival = "constant"
	Poisson  Arrival = "poisson"
)

// Step is a stretch of time in which the rate goes evenly from From to To. Either may be 0.
type Step struct {
	From float64       `yaml:"from,required" max:"1000000000" help:"The rate at the start of a ramp."`
	To   float64       `yaml:"to,required" max:"1000000000" help:"The rate at its end."`
	For  time.Duration `yaml:"for,required" min:"1ms" help:"The length of the step."`
}

// Limit bounds a percentile (0 to 100) of end-to-end latency.
type Limit struct {
	Percentile float64
	Latency    time.Duration
}

// WeightedSize is a range of sizes and its share of the messages.
type WeightedSize struct {
	Min    Size    `yaml:"min,required" min:"40B" max:"256MiB" help:"The smallest size of a range."`
	Max    Size    `yaml:"max,required" min:"40B" max:"256MiB" help:"The largest."`
	Weight float64 `yaml:"weight,required" help:"The share of the messages, relative to the other weights."`
}

// Keys says how messages are keyed. A Count of 0 means not at all.
type Keys struct {
	Count int `yaml:"count,required" max:"1000000" help:"The number of distinct keys."`
	// Distribution is uniform, zipf or round-robin.
	Distribution string `yaml:"distribution,omitempty" oneof:"uniform zipf round-robin" help:"How keys are drawn."`
}

// Handler is the time that a consumer spends on a message. The zero value spends none.
type Handler struct {
	// Distribution is fixed, uniform (0 to twice the mean), exponential or lognormal.
	Distribution string        `yaml:"distribution,omitempty" oneof:"fixed uniform exponential lognormal" help:"How the time varies."`
	Mean         time.Duration `yaml:"mean,required" max:"1h" help:"The mean time."`
}

// Class is a share of the messages that is treated, and timed, apart.
type Class struct {
	Name string `yaml:"name,required" help:"Unique among the classes."`
	// Share is a weight among the classes.
	Share float64 `yaml:"share,required" help:"The share of the messages, relative to the other classes."`
	// Priority is from 0 up. Higher is more urgent.
	Priority int `yaml:"priority,omitempty" max:"9" help:"Higher is more urgent."`
	// Handler, unless zero, replaces the workload's.
	Handler Handler `yaml:"handler,omitempty" help:"Replaces the workload's handler."`
	Fails   Failure `yaml:"fails,omitempty" oneof:"once always" help:"Refuse the first delivery, or all of them."`
}

// Failure is how a class's handler fails.
type Failure string

// The failures.
const (
	Never  Failure = ""
	Once   Failure = "once"   // refused, then handled on its second delivery
	Always Failure = "always" // refused until it is dead-lettered
)

// Client holds the client settings that are alike across backends.
type Client struct {
	Batch    int `yaml:"batch" min:"1" max:"1000000" help:"The most messages in one send."`
	Window   int `yaml:"window" min:"1" max:"1000000" help:"The most unconfirmed messages of a producer."`
	Prefetch int `yaml:"prefetch" min:"1" max:"65535" help:"The most unacknowledged messages of a consumer."`
	AckBatch int `yaml:"ack_batch" min:"1" max:"65535" help:"The most messages in one acknowledgement."`
	// Linger is how long a producer waits for a batch to fill. Zero means no wait.
	Linger time.Duration `yaml:"linger" max:"1m" help:"How long a producer waits for a batch to fill."`
	// Timeout is how long a silent broker may take before a client reconnects.
	Timeout time.Duration `yaml:"timeout" min:"1ms" max:"1h" help:"How long a silent broker may take before a client reconnects."`
	// Lease is how long a consumer may hold a message, on brokers that time it.
	Lease time.Duration `yaml:"lease" min:"1ms" max:"12h" help:"How long a consumer may hold a message, on brokers that time it."`
}

// Fault is one fault on the timeline.
type Fault struct {
	Kind FaultKind `yaml:"kind,required" oneof:"kill restart pause power-cut disk-full disconnect delay partition consumer-crash consumer-outage" help:"What happens."`
	// At counts from the end of warm-up.
	At time.Duration `yaml:"at,required" help:"When, from the end of warm-up."`
	// For is how long the fault lasts: the restart delay, for a kill, restart or power cut.
	For time.Duration `yaml:"for,omitempty" help:"How long it lasts, or ever."`
	// Permanent leaves a cluster's node down for good.
	Permanent bool
	Node      Node `yaml:"node,omitempty" oneof:"all leader follower" help:"Which nodes of a cluster it strikes."`
	// Latency is what a delay adds to each round trip.
	Latency time.Duration `yaml:"latency,omitempty" min:"1ms" max:"1m" help:"What a delay adds to each round trip."`
	// Every, unless 0, repeats the fault while the window lasts, each time up to Jitter later.
	Every  time.Duration `yaml:"every,omitempty" min:"1ms" help:"Repeats the fault while the window lasts."`
	Jitter time.Duration `yaml:"jitter,omitempty" help:"Each occurrence comes up to this much later, by the seed."`
}

// FaultKind names a fault.
type FaultKind string

// The faults.
const (
	Kill           FaultKind = "kill"
	Restart        FaultKind = "restart"
	Pause          FaultKind = "pause"
	PowerCut       FaultKind = "power-cut"
	DiskFull       FaultKind = "disk-full"
	Disconnect     FaultKind = "disconnect"
	Delay          FaultKind = "delay"
	Partition      FaultKind = "partition"
	ConsumerCrash  FaultKind = "consumer-crash"
	ConsumerOutage FaultKind = "consumer-outage"
)

// Node says which nodes of a cluster a fault strikes.
type Node string

// The choices of node.
const (
	AllNodes Node = "all"
	Leader   Node = "leader"
	Follower Node = "follower"
)

// SweepValue is one swept parameter at one point.
type SweepValue struct {
	Name, Text string
	// Number is the value in bytes, seconds or as a count. It is nil for a word, such as max.
	Number *float64
}
