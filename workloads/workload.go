// Package workloads describes load: suite files, the built-in suites, arrival schedules and payloads.
package workloads

import "time"

// Suite is targets x workloads x trials, with thresholds.
type Suite struct {
	Name        string
	Description string
	// Targets may be empty: every backend that can run here, each at its strongest level.
	Targets    []Target
	Workloads  []Workload
	Trials     int
	Seed       uint64
	Thresholds []Threshold
}

// Target is a backend with a launcher, a durability level, a node count and options.
// Empty fields take defaults.
type Target struct {
	Label string
	// Backend may be empty: this target once for every backend that can run here.
	Backend    string
	URL        string
	Launcher   string
	Durability string
	Nodes      int
	Options    map[string]string
}

// Threshold is a rule such as p99<50ms. Empty lists mean all.
type Threshold struct {
	Rule      string
	Targets   []string
	Workloads []string
}

// Workload is the load, and the faults on its timeline.
type Workload struct {
	Name string

	// Rate is the total over all producers. Steps, if given, replace it and Duration.
	Rate    Rate
	Arrival Arrival
	// Burst is how many of a producer's messages are due together. The mean rate stays.
	Burst int
	Steps []Step
	// Limit is what a search must hold.
	Limit Limit
	// Count, unless 0, ends the measured window after that many messages instead of Duration.
	Count                   int64
	Duration, Warmup, Drain time.Duration

	// Size includes the identity that every message carries. Sizes or Samples replace it.
	Size    Size
	Sizes   []WeightedSize
	Samples []string
	// Compressibility is the share of a generated payload that a compressor can remove, from 0 to 1.
	Compressibility float64
	Headers         map[string]string
	Keys            Keys

	Queues int
	// Partitions is per queue, where the broker has them.
	Partitions int
	// Producers and Subscriptions are per queue, and Consumers per subscription.
	Producers, Subscriptions, Consumers int
	// Routes are given to messages by turns. Bindings, one for each subscription, select among them.
	Routes, Bindings []string

	Handler Handler
	Classes []Class
	// MaxDeliveries is how often a message that always fails is tried before it is dead-lettered.
	MaxDeliveries int
	// AckBefore acknowledges on receipt, before handling: at most once.
	AckBefore bool

	// Backlog, unless 0, is filled flat out after the measured window, then drained while the
	// producers go on.
	Backlog Size
	Faults  []Fault
	Client  Client

	// Family and Point say which point of a sweep this is.
	Family string
	Point  []SweepValue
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
	From, To float64
	For      time.Duration
}

// Limit bounds a percentile (0 to 100) of end-to-end latency.
type Limit struct {
	Percentile float64
	Latency    time.Duration
}

// WeightedSize is a range of sizes and its share of the messages.
type WeightedSize struct {
	Min, Max Size
	Weight   float64
}

// Keys says how messages are keyed. A Count of 0 means not at all.
type Keys struct {
	Count int
	// Distribution is uniform, zipf or round-robin.
	Distribution string
}

// Handler is the time that a consumer spends on a message. The zero value spends none.
type Handler struct {
	// Distribution is fixed, uniform (0 to twice the mean), exponential or lognormal.
	Distribution string
	Mean         time.Duration
}

// Class is a share of the messages that is treated, and timed, apart.
type Class struct {
	Name string
	// Share is a weight among the classes.
	Share float64
	// Priority is from 0 up. Higher is more urgent.
	Priority int
	// Handler, unless zero, replaces the workload's.
	Handler Handler
	Fails   Failure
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
	Batch, Window, Prefetch, AckBatch int
	// Linger is how long a producer waits for a batch to fill. Zero means no wait.
	Linger time.Duration
	// Timeout is how long a silent broker may take before a client reconnects.
	Timeout time.Duration
	// Lease is how long a consumer may hold a message, on brokers that time it.
	Lease time.Duration
}

// Fault is one fault on the timeline.
type Fault struct {
	Kind FaultKind
	// At counts from the end of warm-up.
	At time.Duration
	// For is how long the fault lasts: the restart delay, for a kill, restart or power cut.
	For time.Duration
	// Permanent leaves a cluster's node down for good.
	Permanent bool
	Node      Node
	// Latency is what a delay adds to each round trip.
	Latency time.Duration
	// Every, unless 0, repeats the fault while the window lasts, each time up to Jitter later.
	Every, Jitter time.Duration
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
