package workloads

import (
	"cmp"
	"slices"
	"time"
)

// defaultBuffer is what the default window allows all producers together, and the default prefetch
// all consumers.
const defaultBuffer = 32 << 20

// Default is the workload that every other one starts from. Complete derives the rest.
func Default() Workload {
	return Workload{
		Rate: Rate{PerSecond: 1000}, Arrival: Constant, Burst: 1,
		Limit:    Limit{Percentile: 99, Latency: 100 * time.Millisecond},
		Duration: 10 * time.Second, Warmup: 2 * time.Second, Drain: 30 * time.Second,
		Size:   1 << 10,
		Queues: 1, Producers: 1, Subscriptions: 1, Consumers: 1,
	}
}

// Complete derives what is still zero, and validates the result. It zeroes what is replaced: Rate by
// Steps, Duration by Count, and Size by Sizes or Samples. A second call changes nothing.
func (w Workload) Complete() (Workload, error) {
	if err := checkBounds(w); err != nil {
		return w, err
	}
	if err := w.checkExclusions(); err != nil {
		return w, err
	}
	var err error
	if w.Samples, w.sampleSizes, err = findSamples(w.Samples); err != nil {
		return w, err
	}
	w.completeLoad()
	w.completeConsumers()
	w.completeClient()
	w.Faults = slices.Clone(w.Faults)
	for i := range w.Faults {
		w.Faults[i].complete()
	}
	return w, w.validate()
}

func (w *Workload) completeLoad() {
	if len(w.Steps) > 0 {
		w.Rate, w.Duration = Rate{}, 0
		for _, step := range w.Steps {
			w.Duration += min(step.For, maxDuration)
		}
	}
	if w.Count > 0 {
		w.Duration = 0
	}
	if len(w.Sizes)+len(w.Samples) > 0 {
		w.Size = 0
	}
	w.Keys.Distribution = cmp.Or(w.Keys.Distribution, "uniform")
	if w.Keys.Count == 0 {
		w.Keys = Keys{}
	}
}

func (w *Workload) completeConsumers() {
	w.Partitions = cmp.Or(w.Partitions, w.Consumers, 1)
	w.Subscriptions = cmp.Or(len(w.Bindings), w.Subscriptions)
	w.Handler = w.Handler.complete()
	w.Classes = slices.Clone(w.Classes)
	for i := range w.Classes {
		w.Classes[i].Handler = w.Classes[i].Handler.complete()
	}
	if w.fails(Always) {
		w.MaxDeliveries = cmp.Or(w.MaxDeliveries, 3)
	}
}

func (h Handler) complete() Handler {
	if h.Mean > 0 {
		h.Distribution = cmp.Or(h.Distribution, "fixed")
	}
	return h
}

func (w *Workload) completeClient() {
	c := &w.Client
	c.Timeout = cmp.Or(c.Timeout, 10*time.Second)
	c.Lease = cmp.Or(c.Lease, 10*time.Second)
	fitting := func(clients int) int { return defaultBuffer / max(w.MaxSize(), 1) / max(clients, 1) }
	prefetch := min(1000, fitting(w.totalConsumers()))
	if handling := w.meanHandling(); handling > 0 {
		// Messages that waited out their lease in the client would come back as duplicates.
		prefetch = int(min(int64(prefetch), int64(c.Lease/4/handling)))
	}
	c.Window = cmp.Or(c.Window, max(min(2000, fitting(w.totalProducers())), c.Batch, 1))
	c.Prefetch = cmp.Or(c.Prefetch, max(prefetch, c.AckBatch, 1))
	c.Batch = cmp.Or(c.Batch, min(500, c.Window))
	c.AckBatch = cmp.Or(c.AckBatch, min(500, c.Prefetch))
}
