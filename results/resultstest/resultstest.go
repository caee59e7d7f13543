// Package resultstest builds synthetic runs for tests. The figures are invented: they have the shape
// of real ones and say nothing about any broker.
package resultstest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"time"

	"mqbench/results"
)

// Plan describes a run. The same plan always gives the same run. Every zero field has a default.
type Plan struct {
	Seed      uint64
	Targets   []Target   // Targets()
	Workloads []Workload // Fixed(1000)
	Repeats   int        // 1
	// Noise is the relative spread of speed and cost from trial to trial. The default is 0.03.
	Noise float64
}

// Target is an imaginary broker. A trial that asks for more than its Capacity is invalid.
type Target struct {
	Backend    string
	Label      string // Backend
	Durability string // synced
	Nodes      int    // 1
	// Latency is the median when idle. The default is 1 ms.
	Latency time.Duration
	// Capacity is in 1 KiB messages a second. The default is 20,000.
	Capacity             float64
	Emulator, Serverless bool
	// Loses makes it lose what was at risk in a fault, whatever its Durability promises.
	Loses bool
}

// Workload is an imaginary load. The functions below make the usual ones.
type Workload struct {
	Name    string
	Load    results.Load
	Seconds int // 10
	// SpikeAt, unless 0, is the second in which latency is 500 times the usual.
	SpikeAt int
	// Classes names message classes, each slower than the one before.
	Classes []string
	Backlog bool
}

// Targets returns four synced brokers, a written one, an emulator and a serverless one.
func Targets() []Target {
	return []Target{
		{Backend: "postgres", Latency: 1800 * time.Microsecond, Capacity: 14000},
		{Backend: "rabbitmq", Latency: 2600 * time.Microsecond, Capacity: 22000},
		{Backend: "kafka", Latency: 3500 * time.Microsecond, Capacity: 61000},
		{Backend: "stomp", Latency: 4200 * time.Microsecond, Capacity: 7000},
		{Backend: "nats", Durability: "written", Latency: 200 * time.Microsecond, Capacity: 90000},
		{Backend: "sqs", Durability: "none", Latency: 6 * time.Millisecond, Capacity: 4000, Emulator: true, Loses: true},
		{Backend: "sqlite", Latency: 700 * time.Microsecond, Capacity: 30000, Serverless: true},
	}
}

// Fixed is the workload "latency", at a fixed rate.
func Fixed(rate float64) Workload { return workload("latency", results.ModeFixed, rate) }

// Max is the workload "throughput", at the highest sustained rate.
func Max() Workload { return workload("throughput", results.ModeMax, 0) }

// Search is the workload "search", for the highest rate that holds p99 under 100 ms.
func Search() Workload { return workload("search", results.ModeSearch, 0) }

// Fault is a workload, named after the kind of fault, that has one halfway through.
func Fault(kind string) Workload {
	w := workload(kind, results.ModeFixed, 1000)
	w.Load.Faults, w.Seconds = []string{kind}, 20
	return w
}

// Soak is a long workload with one spike, a second long, a third of the way through.
func Soak(length time.Duration) Workload {
	w := workload("soak", results.ModeFixed, 1000)
	w.Seconds = int(length.Seconds())
	w.SpikeAt = w.Seconds / 3
	return w
}

// Sweep repeats a workload for each value of a parameter: rate, size, producers or consumers.
func Sweep(base Workload, parameter string, values ...float64) []Workload {
	var points []Workload
	for _, value := range values {
		w, text := base, fmt.Sprint(value)
		switch parameter {
		case "rate":
			w.Load.Rate = value
		case "size":
			w.Load.SizeBytes = int(value)
		case "producers":
			w.Load.Producers = int(value)
		case "consumers":
			w.Load.Consumers = int(value)
		}
		w.Name = base.Name + "/" + parameter + "=" + text
		w.Load.Family, w.Load.Sweep = base.Name, []results.SweepValue{{Name: parameter, Text: text, Number: &value}}
		points = append(points, w)
	}
	return points
}

func workload(name string, mode results.Mode, rate float64) Workload {
	return Workload{Name: name, Load: results.Load{
		Mode: mode, Rate: rate, SizeBytes: 1024, Producers: 1, Consumers: 1, Copies: 1,
	}}
}

// Quick is a run of latency, throughput and a kill on all of Targets.
func Quick(seed uint64, repeats int) *results.Run {
	return Plan{Seed: seed, Repeats: repeats, Workloads: []Workload{Fixed(1000), Max(), Fault("kill")}}.Run()
}

// Run builds the run, with trials interleaved across targets.
func (p Plan) Run() *results.Run {
	if p.Targets == nil {
		p.Targets = Targets()
	}
	if p.Workloads == nil {
		p.Workloads = []Workload{Fixed(1000)}
	}
	clock := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	run := &results.Run{
		FormatVersion: results.FormatVersion, ID: fmt.Sprintf("synthetic%d", p.Seed), Version: "0.0.0",
		Command: []string{"mqbench", "run", "synthetic.yaml"}, StartedAt: clock, Seed: p.Seed,
		Suite: results.Suite{Name: "synthetic", Description: "Invented figures for tests.", Source: "name: synthetic\n"},
		Machine: results.Machine{
			OS: "linux", Arch: "amd64", Kernel: "6.8.0", CPU: "Example CPU", Cores: 8,
			MemoryBytes: 16 << 30, FileSystem: "ext4", Go: "go1.26.0",
		},
	}
	random := rand.New(rand.NewPCG(p.Seed, 1))
	for _, w := range p.Workloads {
		w.Seconds = cmp.Or(w.Seconds, 10)
		for repeat := range max(p.Repeats, 1) {
			for _, target := range p.Targets {
				trial := model{target.withDefaults(), w, cmp.Or(p.Noise, 0.03), random}.trial()
				trial.Repeat, trial.StartedAt = repeat+1, clock
				clock = clock.Add(time.Duration(w.Seconds+3) * time.Second)
				run.Trials = append(run.Trials, trial)
			}
		}
	}
	run.Planned, run.FinishedAt = len(run.Trials), clock
	return run
}

func (t Target) withDefaults() Target {
	t.Label, t.Durability, t.Nodes = cmp.Or(t.Label, t.Backend), cmp.Or(t.Durability, "synced"), max(t.Nodes, 1)
	t.Latency, t.Capacity = cmp.Or(t.Latency, time.Millisecond), cmp.Or(t.Capacity, 20000)
	return t
}

// Abandon turns a trial into one that measured nothing, such as a failed or a skipped one.
func Abandon(t *results.Trial, status results.Status, reason string) {
	*t = results.Trial{
		Target: t.Target, Backend: t.Backend, Workload: t.Workload, Repeat: t.Repeat, Launcher: t.Launcher,
		Durability: t.Durability, Nodes: t.Nodes, Emulator: t.Emulator, Serverless: t.Serverless, Load: t.Load,
		Status: status, Reason: reason, Verdict: results.Inconclusive,
	}
}
