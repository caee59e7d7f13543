package workloads

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"mqbench/backends"
	"mqbench/results"
)

// Length guesses these, because they depend on the broker.
const (
	guessedMaxRate   = 20_000
	guessedBandwidth = 20 << 20
	guessedSearch    = 45 * time.Second
)

// Queue describes one of the workload's queues, with the partitions that it asks for.
func (w Workload) Queue(name string) backends.Queue {
	q := backends.Queue{
		Name: name, Partitions: w.Partitions, Lease: w.Client.Lease, MaxDeliveries: w.MaxDeliveries,
		Subscriptions: make([]backends.Subscription, w.Subscriptions),
	}
	for i, binding := range w.Bindings {
		q.Subscriptions[i].Binding = binding
	}
	for _, class := range w.Classes {
		if class.Priority > 0 {
			q.Priorities = max(q.Priorities, class.Priority+1)
		}
	}
	return q
}

// Needs lists the features that the workload asks of a broker.
func (w Workload) Needs() []backends.Feature {
	needs := w.Queue("").Needs()
	if w.fails(Once) || w.fails(Always) {
		needs = append(needs, backends.Retry)
	}
	if len(w.Headers) > 0 {
		needs = append(needs, backends.Headers)
	}
	return needs
}

// Tuning returns the client settings as adapters take them.
func (w Workload) Tuning() backends.Tuning {
	c := w.Client
	return backends.Tuning{
		Batch: c.Batch, Window: c.Window, Prefetch: c.Prefetch, AckBatch: c.AckBatch,
		MessageBytes: w.MaxSize(), Timeout: c.Timeout,
	}
}

// sizeMix gives any kind of payload as a weighted mix.
func (w Workload) sizeMix() []WeightedSize {
	mix := slices.Clone(w.Sizes)
	for _, size := range w.sampleSizes {
		mix = append(mix, WeightedSize{Min: size, Max: size, Weight: 1})
	}
	if len(mix) == 0 {
		return []WeightedSize{{Min: w.Size, Max: w.Size, Weight: 1}}
	}
	return mix
}

// MeanSize is the mean size of a message in bytes.
func (w Workload) MeanSize() int {
	var bytes, weight float64
	for _, size := range w.sizeMix() {
		bytes += size.Weight * float64(size.Min+size.Max) / 2
		weight += size.Weight
	}
	return int(math.Round(bytes / weight))
}

// MaxSize is the size of the largest message in bytes.
func (w Workload) MaxSize() int {
	return int(slices.MaxFunc(w.sizeMix(), func(a, b WeightedSize) int { return cmp.Compare(a.Max, b.Max) }).Max)
}

// MeanRate is the messages due each second of the measured window. It is 0 for max and search.
func (w Workload) MeanRate() float64 {
	if len(w.Steps) == 0 {
		return w.Rate.PerSecond
	}
	var messages, seconds float64
	for _, step := range w.Steps {
		messages += (step.From + step.To) / 2 * step.For.Seconds()
		seconds += step.For.Seconds()
	}
	return messages / seconds
}

// Copies is the mean number of subscriptions that a message is meant for.
func (w Workload) Copies() float64 {
	if len(w.Routes) == 0 {
		return float64(w.Subscriptions)
	}
	copies := 0
	for _, route := range w.Routes {
		copies += w.matches(route)
	}
	return float64(copies) / float64(len(w.Routes))
}

func (w Workload) matches(route string) int {
	n := 0
	for _, binding := range w.Bindings {
		if (backends.Subscription{Binding: binding}).Matches(route) {
			n++
		}
	}
	return n
}

// Length is the warm-up plus the measured window. For a count, a search or a backlog it is an estimate.
func (w Workload) Length() time.Duration {
	flatOut := min(guessedMaxRate, guessedBandwidth/float64(w.MeanSize()))
	seconds := float64(w.Count)/cmp.Or(w.Rate.PerSecond, flatOut) + 2*float64(w.Backlog)/float64(w.MeanSize())/flatOut
	length := w.Warmup + w.Duration + time.Duration(min(seconds, maxDuration.Seconds())*float64(time.Second))
	if w.Rate.Search {
		length += guessedSearch
	}
	return length
}

// Settings lists every effective setting but the name, under its key in a suite file.
func (w Workload) Settings() map[string]string {
	settings := map[string]string{}
	encode(w).flatten("", settings)
	delete(settings, "name")
	if !w.Rate.Search {
		delete(settings, "limit")
	}
	for name, value := range w.Headers {
		settings["headers."+name] = Size(len(value)).String() // The value may be a credential.
	}
	if len(w.Samples) > 0 {
		// Paths differ between machines that run the same workload.
		settings["samples"] = fmt.Sprintf("files: %d, mean: %s, largest: %s", len(w.Samples), Size(w.MeanSize()), Size(w.MaxSize()))
	}
	return settings
}

// Load is the workload's outline for a result.
func (w Workload) Load() results.Load {
	load := results.Load{
		Mode: results.ModeFixed, Rate: w.MeanRate(), SizeBytes: w.MeanSize(), Copies: w.Copies(),
		Producers: w.totalProducers(), Consumers: w.totalConsumers(), Family: w.Family,
	}
	switch {
	case w.Rate.Max:
		load.Mode = results.ModeMax
	case w.Rate.Search:
		load.Mode = results.ModeSearch
	}
	for _, fault := range w.Faults {
		load.Faults = append(load.Faults, fault.label())
	}
	for _, value := range w.Point {
		load.Sweep = append(load.Sweep, results.SweepValue(value))
	}
	return load
}

func (w Workload) totalProducers() int { return w.Queues * w.Producers }
func (w Workload) totalConsumers() int { return w.Queues * w.Subscriptions * w.Consumers }

func (w Workload) fails(how Failure) bool {
	return slices.ContainsFunc(w.Classes, func(c Class) bool { return c.Fails == how })
}

// meanHandling is the handler time of the average message.
func (w Workload) meanHandling() time.Duration {
	var sum, shares float64
	for _, class := range w.Classes {
		sum += class.Share * float64(cmp.Or(class.Handler, w.Handler).Mean)
		shares += class.Share
	}
	if shares == 0 {
		return w.Handler.Mean
	}
	return time.Duration(sum / shares)
}
