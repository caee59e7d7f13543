package results

import (
	"regexp"
	"time"
)

// Shard marks a run as one share of a load, to be merged with the others.
type Shard struct {
	Index   int       `json:"index"`
	Count   int       `json:"count"`
	RunID   string    `json:"run_id"`
	StartAt time.Time `json:"start_at"`
	// Plan is a digest of all that the shards of one run have in common.
	Plan string `json:"plan"`
	// Thresholds wait for the merge.
	Thresholds []Threshold `json:"thresholds,omitempty"`
}

// MaxShards bounds Shard.Count.
const MaxShards = 1000

// ValidRunID reports whether the id is safe as a folder's name.
func ValidRunID(id string) bool { return regexp.MustCompile(`^[\w-]{1,40}$`).MatchString(id) }

// Threshold is a rule that is yet to be judged. Empty lists mean all.
type Threshold struct {
	Rule      string   `json:"rule"`
	Targets   []string `json:"targets,omitempty"`
	Workloads []string `json:"workloads,omitempty"`
}

// Share is what a merge needs to know of one shard's trial, besides its ledger.
type Share struct {
	// Queues starts the name of each queue.
	Queues string `json:"queues"`
	// Late says how the shard missed the timetable.
	Late string `json:"late,omitempty"`
	// ClockBehindSeconds is the most by which another shard's message came before it was due.
	ClockBehindSeconds float64 `json:"clock_behind_seconds"`
	// Drained says that shard 0 completed the drain.
	Drained bool `json:"drained,omitempty"`
	// Received counts deliveries by the shard that sent them.
	Received []int64 `json:"received"`
	// Of messages due in the window, Owed counts the deliveries that this shard's own call for, and
	// Arrived those that came here from any shard.
	Owed    int64 `json:"owed"`
	Arrived int64 `json:"arrived"`
	// Carried counts the warm-up messages that came here within the window.
	Carried int64 `json:"carried,omitempty"`
}

// Add adds a shard's rates.
func (r *Rate) Add(other Rate) {
	r.Offered += other.Offered
	r.Confirmed += other.Confirmed
	r.Delivered += other.Delivered
	r.DeliveredBytes += other.DeliveredBytes
}

// Add adds a shard's use. Memory is that of the largest.
func (h *Harness) Add(other Harness) {
	h.CPUSeconds += other.CPUSeconds
	h.Reconnects += other.Reconnects
	h.PeakRSSBytes = max(h.PeakRSSBytes, other.PeakRSSBytes)
}

// Add adds a shard's timeline. Percentiles cannot be added, so a step has those of its slowest
// shard. Gauges are the broker's, and come from the first.
func (s *Series) Add(other Series) {
	if len(other.Confirmed) == 0 {
		return
	}
	if s.StepSeconds == 0 {
		s.StepSeconds, s.GaugeStepSeconds, s.Gauges = other.StepSeconds, other.GaugeStepSeconds, other.Gauges
	}
	steps := max(len(s.Confirmed), len(other.Confirmed))
	// What a shard has added to the backlog stands after it has left.
	combine := func(into *[]int64, from []int64, stands bool, both func(a, b int64) int64) {
		at := func(column []int64, i int) int64 {
			if len(column) == 0 || i >= len(column) && !stands {
				return 0
			}
			return column[min(i, len(column)-1)]
		}
		combined := make([]int64, steps)
		for i := range combined {
			combined[i] = both(at(*into, i), at(from, i))
		}
		*into = combined
	}
	sum, worst := func(a, b int64) int64 { return a + b }, func(a, b int64) int64 { return max(a, b) }
	combine(&s.Confirmed, other.Confirmed, false, sum)
	combine(&s.Delivered, other.Delivered, false, sum)
	combine(&s.Backlog, other.Backlog, true, sum)
	combine(&s.P50, other.P50, false, worst)
	combine(&s.P99, other.P99, false, worst)
	combine(&s.Max, other.Max, false, worst)
}
