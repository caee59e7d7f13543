package workloads

import (
	"math"
	"math/rand/v2"
	"time"
)

// Forever is the due time after a schedule's last message.
const Forever = time.Duration(math.MaxInt64)

// Schedule gives one producer's due times, counted from the start of warm-up. It is arithmetic
// alone: nothing that the broker does can move it.
//
// A position is a number of messages into the load of all producers together. Producers take
// positions by turns, which staggers them.
type Schedule struct {
	// Rotating moves the producer one place on in each turn. The load as a whole stays the same.
	Rotating bool

	stretches []stretch
	current   int
	burst     int
	// gap is the mean distance between this producer's bursts.
	gap      float64
	random   *rand.Rand
	position float64
	left     int
}

// stretch is a step with its place in time and in the load.
type stretch struct {
	start          time.Duration
	position       float64
	rate, increase float64
}

// Schedule returns the schedule of one of several producers of a workload with a fixed rate.
// It goes on at the last rate after the workload's end.
func (w Workload) Schedule(producer, producers int, seed uint64) *Schedule {
	steps := w.Steps
	if len(steps) == 0 {
		steps = []Step{{From: w.Rate.PerSecond, To: w.Rate.PerSecond, For: w.Duration}}
	}
	s := &Schedule{burst: w.Burst, left: w.Burst, gap: float64(w.Burst * producers), position: float64(w.Burst * producer)}
	var next stretch
	for _, step := range append([]Step{{From: steps[0].From, To: steps[0].From, For: w.Warmup}}, steps...) {
		if seconds := step.For.Seconds(); seconds > 0 {
			next.rate, next.increase = step.From, (step.To-step.From)/seconds
			s.stretches = append(s.stretches, next)
			next = stretch{start: next.start + step.For, position: next.position + (step.From+step.To)/2*seconds}
		}
	}
	next.rate = steps[len(steps)-1].To
	s.stretches = append(s.stretches, next)
	if w.Arrival == Poisson {
		s.random = rand.New(rand.NewPCG(seed, uint64(producer)))
		s.position = s.random.ExpFloat64() * s.gap
	}
	return s
}

func (s *Schedule) rotated(position float64) float64 {
	if !s.Rotating || s.random != nil {
		return position
	}
	turn := math.Floor(position / s.gap)
	return turn*s.gap + math.Mod(position+turn*float64(s.burst), s.gap)
}

// Due returns when the next message is due.
func (s *Schedule) Due() time.Duration {
	position := s.rotated(s.position)
	for s.current+1 < len(s.stretches) && position >= s.stretches[s.current+1].position {
		s.current++
	}
	in := &s.stretches[s.current]
	messages := position - in.position
	// The mean rate over the time that these messages take.
	mean := in.rate
	if in.increase != 0 {
		mean = (in.rate + math.Sqrt(max(0, in.rate*in.rate+2*in.increase*messages))) / 2
	}
	switch nanos := messages / mean * 1e9; {
	case messages == 0 && in.increase > 0:
		return in.start
	case mean == 0 || nanos > float64(Forever/2):
		return Forever
	default:
		return in.start + time.Duration(nanos)
	}
}

// Advance moves on to the next message.
func (s *Schedule) Advance() {
	if s.left--; s.left > 0 {
		return
	}
	s.left = s.burst
	if s.random != nil {
		s.position += s.random.ExpFloat64() * s.gap
	} else {
		s.position += s.gap
	}
}

// SkipTo passes over the messages due before t and returns their number, which for Poisson
// arrivals is the number expected.
func (s *Schedule) SkipTo(t time.Duration) int64 {
	if s.Due() >= t {
		return 0
	}
	in := s.stretches[0]
	for _, later := range s.stretches {
		if later.start <= t {
			in = later
		}
	}
	seconds := (t - in.start).Seconds()
	position := in.position + (in.rate+in.increase*seconds/2)*seconds
	// Rotation can put the first burst that is not skipped a turn before or after its usual place.
	bursts := max(1, math.Ceil((position-s.position)/s.gap)-1)
	for s.rotated(s.position+bursts*s.gap) < position {
		bursts++
	}
	skipped := int64(bursts-1)*int64(s.burst) + int64(s.left)
	s.position, s.left = s.position+bursts*s.gap, s.burst
	return skipped
}
