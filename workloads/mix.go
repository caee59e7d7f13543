package workloads

import (
	"math"
	"math/rand/v2"
	"sort"
	"strconv"
	"time"
)

// weights picks an index in proportion to its weight. It holds running totals.
type weights []float64

func newWeights(n int, weight func(int) float64) weights {
	totals, sum := make(weights, n), 0.0
	for i := range totals {
		sum += weight(i)
		totals[i] = sum
	}
	return totals
}

func (w weights) pick(random *rand.Rand) int {
	if len(w) < 2 {
		return 0
	}
	point := random.Float64() * w[len(w)-1]
	return sort.Search(len(w)-1, func(i int) bool { return w[i] > point })
}

// Mix chooses each message's key and class. All of a trial's producers share it.
type Mix struct {
	// KeyNames is empty for a workload without keys.
	KeyNames   []string
	roundRobin bool
	zipf       weights
	classes    weights
}

// Mix prepares the workload's keys and classes.
func (w Workload) Mix() *Mix {
	m := &Mix{
		KeyNames:   make([]string, w.Keys.Count),
		roundRobin: w.Keys.Distribution == "round-robin",
		classes:    newWeights(len(w.Classes), func(i int) float64 { return w.Classes[i].Share }),
	}
	for i := range m.KeyNames {
		m.KeyNames[i] = "k" + strconv.Itoa(i)
	}
	if w.Keys.Distribution == "zipf" {
		m.zipf = newWeights(w.Keys.Count, func(rank int) float64 { return 1 / float64(rank+1) })
	}
	return m
}

// Key returns an index into KeyNames.
func (m *Mix) Key(random *rand.Rand, seq uint64) int {
	switch {
	case m.roundRobin:
		return int(seq % uint64(len(m.KeyNames)))
	case m.zipf != nil:
		return m.zipf.pick(random)
	default:
		return random.IntN(len(m.KeyNames))
	}
}

// Class returns an index into the workload's classes, or 0 if it has none.
func (m *Mix) Class(random *rand.Rand) int { return m.classes.pick(random) }

// Sample draws the time for one message.
func (h Handler) Sample(random *rand.Rand) time.Duration {
	factor := 1.0
	switch h.Distribution {
	case "uniform":
		factor = 2 * random.Float64()
	case "exponential":
		factor = random.ExpFloat64()
	case "lognormal":
		// With a deviation of 1 on the log scale, this has mean 1.
		factor = math.Exp(random.NormFloat64() - 0.5)
	}
	return time.Duration(factor * float64(h.Mean))
}
