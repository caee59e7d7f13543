package workloads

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
	// Notes tell the plan's reader what was mapped to what.
	Notes []string

	environment environment
}

// Target is a backend with a launcher, a durability level, a node count and options.
// Empty fields take defaults.
type Target struct {
	// Label, if given, gains the swept values at each point of a sweep.
	Label string `yaml:"label,omitempty" help:"The target's name in reports."`
	// Backend may be empty: this target once for every backend that can run here.
	Backend    string            `yaml:"backend,omitempty" help:"A name from mqbench list. Without it, every backend that can run here."`
	URL        string            `yaml:"url,omitempty" secret:"true" help:"The address of an external broker."`
	Launcher   string            `yaml:"launcher,omitempty" oneof:"auto container local external" help:"Where the broker runs."`
	Durability string            `yaml:"durability,omitempty" oneof:"none written synced" help:"What a confirmed message must survive."`
	Nodes      int               `yaml:"nodes,omitempty" min:"1" max:"9" help:"1, or 3 for a cluster."`
	Options    map[string]string `yaml:"options,omitempty" max:"100" secret:"true" help:"The backend's own options."`
	// Where is file:line, for errors about the backend and its options.
	Where string
}

// Threshold is a rule such as p99<50ms. Empty lists mean all.
type Threshold struct {
	Rule string `yaml:"rule,required" help:"A rule such as p99<50ms."`
	// Open replaces the name of a sweep, in either list, with the names of its points.
	Targets   []string `yaml:"targets,omitempty" max:"1000" help:"The targets that it covers. By default, all."`
	Workloads []string `yaml:"workloads,omitempty" max:"1000" help:"The workloads that it covers. By default, all."`
	// Where is file:line, for errors about the rule and its targets.
	Where string
}

// suiteFile is a suite as it is written. Targets and workloads stay nodes until they are swept.
type suiteFile struct {
	Name        string      `yaml:"name,omitempty" help:"By default, the file's name."`
	Description string      `yaml:"description,omitempty" help:"What the suite asks, for the report."`
	Trials      int         `yaml:"trials" min:"1" max:"1000" help:"How often each workload runs on each target."`
	Seed        uint64      `yaml:"seed" help:"Fixes arrivals, payloads, keys and the timing of faults."`
	Targets     []*node     `yaml:"targets,omitempty" max:"1000" holds:"target" help:"By default, every backend that can run here."`
	Defaults    *node       `yaml:"defaults,omitempty" holds:"workload" help:"Settings that every workload starts from."`
	Workloads   []*node     `yaml:"workloads,omitempty" max:"1000" holds:"workload" help:"The loads, each with its faults."`
	Thresholds  []Threshold `yaml:"thresholds,omitempty" max:"1000" help:"Rules that the results must meet."`
}
