// Package results is the versioned format of a saved run, and the statistics drawn from it.
package results

import "time"

// FormatVersion is the version of results.json that this release writes.
const FormatVersion = 1

// Run is the content of results.json.
type Run struct {
	FormatVersion int    `json:"format_version"`
	ID            string `json:"id"`
	// Version is mqbench's own.
	Version string `json:"mqbench_version"`
	// Command is the command line, without credentials.
	Command    []string  `json:"command"`
	StartedAt  time.Time `json:"started_at"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	// Planned is the number of trials in the plan. A run that was cut short has fewer.
	Planned     int     `json:"planned_trials"`
	Interrupted bool    `json:"interrupted,omitempty"`
	Seed        uint64  `json:"seed"`
	Machine     Machine `json:"machine"`
	Suite       Suite   `json:"suite"`
	// Shard is nil for a whole run, merged ones too.
	Shard *Shard `json:"shard,omitempty"`
	// LeftOut lists backends that nobody named and that cannot run here.
	LeftOut    []LeftOut     `json:"left_out,omitempty"`
	Trials     []Trial       `json:"trials"`
	Thresholds []Judgement   `json:"thresholds,omitempty"`
	Features   []FeatureCell `json:"features,omitempty"`
	Evaluation []Evaluation  `json:"evaluation,omitempty"`
}

// Machine is where the harness ran.
type Machine struct {
	OS          string `json:"os"`
	Arch        string `json:"arch"`
	Kernel      string `json:"kernel"`
	CPU         string `json:"cpu"`
	Cores       int    `json:"cores"`
	MemoryBytes int64  `json:"memory_bytes"`
	// FileSystem is the type of the one that holds local brokers' data.
	FileSystem string `json:"file_system"`
	Go         string `json:"go"`
}

// Suite is the suite as it ran.
type Suite struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Source is YAML that reproduces the run, with flags applied and without credentials.
	Source string `json:"source"`
}

// LeftOut is a backend that did not take part.
type LeftOut struct {
	Backend string `json:"backend"`
	Reason  string `json:"reason"`
}

// Judgement is one threshold applied to one target and workload.
type Judgement struct {
	Rule     string `json:"rule"`
	Target   string `json:"target"`
	Workload string `json:"workload"`
	// Outcome is passed, breached, or no-data when the trials cannot say.
	Outcome Outcome `json:"outcome"`
	// Detail gives the figure with its unit, or the reason that there is none.
	Detail string `json:"detail"`
}

// Outcome is what became of a threshold.
type Outcome string

// The outcomes of a threshold.
const (
	Passed   Outcome = "passed"
	Breached Outcome = "breached"
	NoData   Outcome = "no-data"
)

// FeatureCell is the answer to one question about one target.
type FeatureCell struct {
	Target  string `json:"target"`
	Backend string `json:"backend"`
	// Emulator marks a stand-in for a hosted service.
	Emulator bool `json:"emulator,omitempty"`
	// Group and Feature name the row, such as "Routing" and "fan-out". Question says it in words.
	Group    string `json:"group"`
	Feature  string `json:"feature"`
	Question string `json:"question"`
	Answer   Answer `json:"answer"`
	// Documented means that nothing was run: the broker has no such feature.
	Documented bool `json:"documented,omitempty"`
	// Failed means not tested because the probe met an error, which Evidence gives.
	Failed bool `json:"failed,omitempty"`
	// Figure is the measure that goes with the answer, with its unit.
	Figure   string `json:"figure,omitempty"`
	Evidence string `json:"evidence"`
	Setting  string `json:"setting,omitempty"`
}

// Answer is the content of a feature cell.
type Answer string

// The answers.
const (
	Yes       Answer = "yes"
	No        Answer = "no"
	Partly    Answer = "partly"
	NotTested Answer = "not-tested"
)

// Evaluation says whether one backend meets the user's needs.
type Evaluation struct {
	Backend string `json:"backend"`
	// Target is the label of the configuration that was judged.
	Target string `json:"target,omitempty"`
	Meets  bool   `json:"meets"`
	// Emulator marks a stand-in for a hosted service.
	Emulator bool `json:"emulator,omitempty"`
	// Reasons gives each failed need with its figure or, for a backend that meets them, each met one.
	Reasons []string `json:"reasons"`
	// Unjudged lists the needs that could not be judged, and why.
	Unjudged []string `json:"unjudged,omitempty"`
	// Met lists the needs that were met, where others could not be judged and none failed.
	Met []string `json:"met,omitempty"`
	// Incomplete means that this run is why a need is unjudged, so that another could judge it.
	Incomplete bool `json:"incomplete,omitempty"`
	// Headroom is the highest rate that held, as a multiple of the rate needed. It is only a lower
	// bound if HeadroomAtLeast.
	Headroom        float64 `json:"headroom,omitempty"`
	HeadroomAtLeast bool    `json:"headroom_at_least,omitempty"`
	// Cost and CPUCores are the broker's, at the rate needed.
	Cost     *Cost   `json:"cost,omitempty"`
	CPUCores float64 `json:"cpu_cores,omitempty"`
	// BillableRequests is per million messages, at the rate needed.
	BillableRequests float64 `json:"billable_requests_per_million,omitempty"`
	// Adopt holds the settings that gave this result.
	Adopt *Settings `json:"adopt,omitempty"`
}
