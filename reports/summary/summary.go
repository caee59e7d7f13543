// Package summary decides what a report says: its sentences and its tables. The formats only lay
// them out, so they cannot disagree.
package summary

import (
	"slices"
	"strings"

	"mqbench/results"
)

// Summary is the content of a report on one run or several.
type Summary struct {
	Title, Description string
	// About is one line on the size, the date and the machine.
	About string
	// Probed means that the runs hold feature matrices. Their trials are evidence for its cells, too
	// brief and too light to compare by speed or cost.
	Probed bool

	Runs      []*Run
	Targets   []*Target
	Workloads []*Workload
	// Trials are in the order in which they ran.
	Trials []*Trial

	// Differences comes first, and is empty for a single run.
	Differences Section
	Topics      []Topic

	Evaluation, Features, Results, Throughput, Latency Section
	Classes, Backlog, Faults, Safety, Cost, Thresholds Section

	Setup    Section
	Listings []Listing
}

// Listing is text to copy.
type Listing struct{ Title, Text string }

// New summarises runs, of which there must be at least one.
func New(runs []*results.Run) *Summary {
	s := &Summary{}
	for i, run := range runs {
		s.addRun(run, i, len(runs))
	}
	s.Probed = !s.evaluated() && !slices.ContainsFunc(runs, func(r *results.Run) bool { return len(r.Features) == 0 })
	s.order()
	s.describe()

	s.Differences, s.Evaluation, s.Features = s.differences(), s.evaluation(), s.features()
	s.Setup, s.Listings = s.setup(), s.listings()
	var measured []Topic
	if !s.Probed {
		measured = s.measure()
	}
	s.Topics = filter(slices.Concat(
		[]Topic{s.evaluationTopic(), s.featureTopic()}, measured, []Topic{s.doubtTopic(), s.leftOutTopic()},
	), func(t Topic) bool { return len(t.Sentences) > 0 })
	return s
}

// measure fills in the sections that compare trials, and returns their topics.
func (s *Summary) measure() []Topic {
	s.Results, s.Throughput, s.Latency = s.results(), s.throughput(), s.latency()
	s.Classes, s.Backlog, s.Cost = s.classes(), s.backlog(), s.cost()
	s.Faults, s.Safety, s.Thresholds = s.faults(), s.safety(), s.thresholds()

	speed, losses := s.speedTopic(), s.lossTopic()
	first := []Topic{speed, losses}
	if losses.Tone == Bad {
		slices.Reverse(first)
	}
	return append(first, s.safetyTopic(), s.thresholdTopic())
}

// Sections returns those between the findings and the set-up, in reading order.
func (s *Summary) Sections() []Section {
	return []Section{
		s.Evaluation, s.Features, s.Results, s.Throughput, s.Latency,
		s.Classes, s.Backlog, s.Faults, s.Safety, s.Cost, s.Thresholds,
	}
}

func (s *Summary) describe() {
	s.Title = list(distinct(s.Runs, func(r *Run) string { return r.Suite.Name })).String()
	if s.Title == "" {
		s.Title = "Benchmark"
	}
	var about []string
	if len(s.Targets) > 0 {
		about = append(about, plural(len(s.Targets), "target"))
	}
	if s.Probed {
		about[0] = plural(len(distinct(s.FeatureCells(), func(f Feature) *Target { return f.Target })), "target")
	} else if len(s.Trials) > 0 {
		about = append(about, plural(len(s.Workloads), "workload"), plural(len(s.Trials), "trial"))
	}
	if run := s.Runs[0]; len(s.Runs) == 1 {
		s.Description = run.Suite.Description
		about = append(about, run.date(), run.hardware())
	} else {
		about = slices.Insert(about, 0, plural(len(s.Runs), "run"))
	}
	s.About = join(" · ", about...)
}

// join leaves out empty parts.
func join(separator string, parts ...string) string {
	return strings.Join(filter(parts, func(part string) bool { return part != "" }), separator)
}

// allResults returns every target's result on every workload.
func (s *Summary) allResults() []*Result {
	var all []*Result
	for _, w := range s.Workloads {
		all = append(all, w.Results...)
	}
	return all
}

func (s *Summary) evaluated() bool {
	return slices.ContainsFunc(s.Runs, func(r *Run) bool { return len(r.Evaluation) > 0 })
}
