package results

import (
	"slices"
	"time"
)

// Trial is one workload on one target, once.
type Trial struct {
	// Target is the target's label, unique in a run. Workload is unique too, sweep values included.
	Target   string `json:"target"`
	Backend  string `json:"backend"`
	Workload string `json:"workload"`
	// Repeat counts the trials of this target and workload from 1.
	Repeat     int    `json:"repeat"`
	Launcher   string `json:"launcher"`
	Durability string `json:"durability"`
	// Unverified means an external broker whose settings could not be read.
	Unverified bool `json:"unverified,omitempty"`
	Nodes      int  `json:"nodes"`
	// An Emulator and a Serverless target (SQLite) are never ranked. Nor is the speed of a trial on a
	// ScratchDisk or through a Proxy.
	Emulator    bool `json:"emulator"`
	Serverless  bool `json:"serverless,omitempty"`
	ScratchDisk bool `json:"scratch_disk,omitempty"`
	Proxy       bool `json:"proxy,omitempty"`

	Status Status `json:"status"`
	// Reason explains any status but ok.
	Reason  string  `json:"reason,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Finding explains the verdict in a sentence.
	Finding string `json:"finding,omitempty"`
	Notes   []Note `json:"notes,omitempty"`

	StartedAt time.Time `json:"started_at,omitzero"`
	// Seconds is the length of the measured window.
	Seconds  float64   `json:"seconds"`
	Load     Load      `json:"load"`
	Messages Messages  `json:"messages"`
	Rate     Rate      `json:"rate"`
	Latency  Latencies `json:"latency_us"`
	// Classes splits end-to-end latency by the workload's message classes.
	Classes []Class `json:"classes,omitempty"`
	Harness Harness `json:"harness"`
	// Cost is nil where the broker cannot be watched.
	Cost    *Cost    `json:"cost,omitempty"`
	Faults  []Fault  `json:"faults"`
	Losses  []Loss   `json:"losses,omitempty"`
	Search  *Search  `json:"search,omitempty"`
	Backlog *Backlog `json:"backlog,omitempty"`
	Series  Series   `json:"series"`
	// Share is set in a shard's run, and Shards after a merge.
	Share  *Share `json:"share,omitempty"`
	Shards int    `json:"shards,omitempty"`

	Broker   Broker   `json:"broker"`
	Settings Settings `json:"settings"`
	// Logs holds the end of each node's log after a broker fault or a failure.
	Logs []string `json:"logs,omitempty"`
}

// Status says whether a trial's figures can be used.
type Status string

// The statuses.
const (
	OK          Status = "ok"
	Invalid     Status = "invalid"
	Failed      Status = "failed"
	Skipped     Status = "skipped"
	Interrupted Status = "interrupted"
)

// Verdict compares what happened to the messages with what the durability level promises.
type Verdict string

// The verdicts. A trial that never ran is Inconclusive.
const (
	Kept         Verdict = "kept"
	Broken       Verdict = "broken"
	NotPromised  Verdict = "not-promised"
	Inconclusive Verdict = "inconclusive"
)

// Note is a reason to doubt a figure, and what to do about it.
type Note struct {
	// Code is a stable name for the kind of note.
	Code   string `json:"code"`
	Text   string `json:"text"`
	Remedy string `json:"remedy"`
}

// Load is the outline of a workload. Settings.Workload has all of it. (LoadRun reads a saved run.)
type Load struct {
	Mode Mode `json:"mode"`
	// Rate is the mean target rate of a fixed load, in messages a second.
	Rate float64 `json:"rate,omitempty"`
	// SizeBytes is the mean message size.
	SizeBytes int `json:"size_bytes"`
	// Producers and Consumers are totals over all queues and subscriptions.
	Producers int `json:"producers"`
	Consumers int `json:"consumers"`
	// Copies is the mean number of subscriptions that a message is meant for.
	Copies float64 `json:"copies"`
	// Faults describes the planned faults, also where the trial was skipped: "kill", "kill leader".
	Faults []string `json:"faults,omitempty"`
	// Family is the workload's name before a sweep, and Sweep this point's values in sweep order.
	Family string       `json:"family,omitempty"`
	Sweep  []SweepValue `json:"sweep,omitempty"`
}

// Mode is how a workload sets its rate.
type Mode string

// The modes. Latency at ModeMax is never ranked.
const (
	ModeFixed  Mode = "fixed"
	ModeMax    Mode = "max"
	ModeSearch Mode = "search"
)

// SweepValue is one swept parameter at one point.
type SweepValue struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// Number is the value in bytes, seconds or as a count. It is nil for a word, such as max.
	Number *float64 `json:"number,omitempty"`
}

// Messages accounts for the whole trial, warm-up too. Sent is Confirmed + Rejected + Unknown.
// From Delivered on, counts are summed over subscriptions.
type Messages struct {
	Sent      int64 `json:"sent"`
	Confirmed int64 `json:"confirmed"`
	Rejected  int64 `json:"rejected"`
	Unknown   int64 `json:"unknown"`
	// Unsent were due but never handed to the broker.
	Unsent int64 `json:"unsent"`
	// Delivered counts distinct messages, dead letters included.
	Delivered      int64 `json:"delivered"`
	DeliveredBytes int64 `json:"delivered_bytes"`
	// UnknownArrived is the part of Delivered whose send had an unknown outcome.
	UnknownArrived int64 `json:"unknown_arrived"`
	// Lost were confirmed and missing after a complete drain; Unseen, after an incomplete one.
	Lost       int64 `json:"lost"`
	Unseen     int64 `json:"unseen"`
	Duplicated int64 `json:"duplicated"`
	// Replayed were read again after a rewind, and are no duplicates.
	Replayed int64 `json:"replayed"`
	// Reordered is counted only where OrderJudged.
	Reordered    int64 `json:"reordered"`
	OrderJudged  bool  `json:"order_judged"`
	Corrupt      int64 `json:"corrupt"`
	Foreign      int64 `json:"foreign"`
	Misrouted    int64 `json:"misrouted"`
	Retried      int64 `json:"retried"`
	DeadLettered int64 `json:"dead_lettered"`
}

// Rate holds figures per second over the measured window. After a search they are those at the rate
// found. Delivered is summed over subscriptions.
type Rate struct {
	Offered        float64 `json:"offered"`
	Confirmed      float64 `json:"confirmed"`
	Delivered      float64 `json:"delivered"`
	DeliveredBytes float64 `json:"delivered_bytes"`
}

// Latencies are in microseconds. EndToEnd and ScheduleLag run from the moment that a message was
// due; Confirm runs from the moment that it was sent.
type Latencies struct {
	EndToEnd    Latency `json:"end_to_end"`
	Confirm     Latency `json:"confirm"`
	ScheduleLag Latency `json:"schedule_lag"`
}

// Class is the end-to-end latency of one class of messages.
type Class struct {
	Name    string  `json:"name"`
	Latency Latency `json:"latency_us"`
}

// Harness is what mqbench itself used during the measured window, without the brokers.
type Harness struct {
	CPUSeconds   float64 `json:"cpu_seconds"`
	PeakRSSBytes int64   `json:"peak_rss_bytes"`
	// Reconnects counts clients that broke and were opened again, over the whole trial.
	Reconnects int64 `json:"reconnects"`
}

// Cost is what all of a broker's nodes used during the measured window.
type Cost struct {
	CPUSeconds      float64 `json:"cpu_seconds"`
	PeakMemoryBytes int64   `json:"peak_memory_bytes"`
	WrittenBytes    int64   `json:"written_bytes"`
	PeakDataBytes   int64   `json:"peak_data_bytes"`
	// The figures per message divide by the messages confirmed in the window.
	CPUMicrosPerMessage    float64 `json:"cpu_us_per_message"`
	WrittenBytesPerMessage float64 `json:"written_bytes_per_message"`
	// WritesUncounted means that the two figures on writes say nothing.
	WritesUncounted bool `json:"writes_uncounted,omitempty"`
}

// Fault is one injected fault. Times count from the start of the measured window.
type Fault struct {
	Kind string `json:"kind"`
	// Node is all, leader or follower in a cluster, and otherwise empty.
	Node      string  `json:"node,omitempty"`
	AtSeconds float64 `json:"at_seconds"`
	// HoldSeconds is how long before the fault the consumers disconnected.
	HoldSeconds float64 `json:"hold_seconds,omitempty"`
	// ForSeconds is how long mqbench kept the fault up: the restart delay, for a kill.
	ForSeconds float64 `json:"for_seconds"`
	Permanent  bool    `json:"permanent,omitempty"`
	// AtRisk were confirmed and not yet delivered when the fault struck.
	AtRisk int64 `json:"at_risk"`
	// OutageSeconds is the longer of the producers' and the consumers' outage. Each is the longest
	// time without progress. It includes ForSeconds where the fault stops all service, and up to
	// ClientTimeoutSeconds where the broker falls silent.
	OutageSeconds         float64 `json:"outage_seconds"`
	ProducerOutageSeconds float64 `json:"producer_outage_seconds"`
	ConsumerOutageSeconds float64 `json:"consumer_outage_seconds"`
	ClientTimeoutSeconds  float64 `json:"client_timeout_seconds"`
	// Recovered is false if service never resumed. The outages are then lower bounds.
	Recovered bool `json:"recovered"`
	// NormalAfterSeconds is the time from the fault until latency and backlog were back to normal.
	// It is nil if they were not while the load lasted.
	NormalAfterSeconds *float64 `json:"normal_after_seconds,omitempty"`
	// NormalUnjudged means that there was no normal to return to: the load was flat out, or the
	// first fault came too early.
	NormalUnjudged bool `json:"normal_unjudged,omitempty"`
	// Assisted means that mqbench did the failover. Such an outage is never ranked.
	Assisted bool `json:"assisted,omitempty"`
}

// Loss is a range of one producer's confirmed messages that a subscription never got.
// A trial keeps the first MaxLosses ranges.
type Loss struct {
	Producer     int    `json:"producer"`
	Subscription int    `json:"subscription"`
	First        uint64 `json:"first"`
	Last         uint64 `json:"last"`
	// These say how long before the nearest fault the first and the last of the range were
	// confirmed. They are negative after the fault, and nil without one.
	FirstBeforeFaultSeconds *float64 `json:"first_before_fault_seconds,omitempty"`
	LastBeforeFaultSeconds  *float64 `json:"last_before_fault_seconds,omitempty"`
}

// MaxLosses bounds Trial.Losses.
const MaxLosses = 100

// Search is the course of a search for the highest rate that holds a latency limit.
type Search struct {
	Percentile  float64 `json:"percentile"`
	LimitMicros int64   `json:"limit_us"`
	// Rate is the highest that was confirmed, or 0.
	Rate      float64       `json:"rate"`
	Converged bool          `json:"converged"`
	Points    []SearchPoint `json:"points"`
}

// SearchPoint is one try of a search.
type SearchPoint struct {
	Offered   float64 `json:"offered"`
	Delivered float64 `json:"delivered"`
	Seconds   float64 `json:"seconds"`
	P50       int64   `json:"p50_us"`
	P99       int64   `json:"p99_us"`
	Held      bool    `json:"held"`
	// Reason says why the rate did not hold.
	Reason string `json:"reason,omitempty"`
}

// Backlog is the outcome of filling a backlog after the measured window and draining it while
// producers go on. Latencies.Confirm is the publish latency to compare with.
type Backlog struct {
	Messages     int64   `json:"messages"`
	Bytes        int64   `json:"bytes"`
	FillSeconds  float64 `json:"fill_seconds"`
	DrainSeconds float64 `json:"drain_seconds"`
	// DrainRate is deliveries a second while draining.
	DrainRate float64 `json:"drain_rate"`
	Drained   bool    `json:"drained"`
	// ConfirmWhileDraining is publish latency in microseconds.
	ConfirmWhileDraining Latency `json:"confirm_while_draining_us"`
}

// Series is a trial's timeline. Entry i of each column covers the step that ends (i+1) steps after
// the start of the measured window. The columns are equally long, and may go on into the drain.
type Series struct {
	StepSeconds float64 `json:"step_seconds"`
	// Confirmed and Delivered are per second.
	Confirmed []int64 `json:"confirmed"`
	Delivered []int64 `json:"delivered"`
	Backlog   []int64 `json:"backlog"`
	// P50, P99 and Max are end-to-end latency in microseconds, and 0 in a step without any.
	P50 []int64 `json:"p50_us"`
	P99 []int64 `json:"p99_us"`
	Max []int64 `json:"max_us"`
	// Gauges have one entry for each GaugeStepSeconds. Names end in their unit: broker_cpu_cores,
	// broker_memory_bytes, broker_written_bytes (a second), broker_data_bytes, and a backend's own.
	GaugeStepSeconds float64              `json:"gauge_step_seconds,omitempty"`
	Gauges           map[string][]float64 `json:"gauges,omitempty"`
}

// Broker identifies what was measured.
type Broker struct {
	Product string `json:"product"`
	Version string `json:"version"`
	// Confirm says what has happened to a message when it counts as confirmed.
	Confirm string `json:"confirm"`
}

// Settings are the effective ones. Two trials with equal settings measured the same thing.
type Settings struct {
	// Workload includes the client settings that all backends share, such as batch and window.
	Workload map[string]string `json:"workload,omitempty"`
	Options  map[string]string `json:"options,omitempty"`
	Client   map[string]string `json:"client,omitempty"`
	Broker   map[string]string `json:"broker,omitempty"`
	// Launch holds the image, the network path and the resource limits.
	Launch map[string]string `json:"launch,omitempty"`
}

// HasNote reports whether the trial carries a note with that code.
func (t *Trial) HasNote(code string) bool {
	return slices.ContainsFunc(t.Notes, func(n Note) bool { return n.Code == code })
}
