package chart

import (
	"math"

	"gonum.org/v1/plot"
)

// maxTicks is how many labels fit side by side on a phone.
const maxTicks = 6

// Axis says how one dimension is scaled and written.
type Axis struct {
	// Format writes a value with its unit.
	Format func(float64) string
	// Log axes leave out values that are not positive. Other axes start at zero.
	Log bool
	// Ticks, if given, replace the automatic ones. The axis spans them all.
	Ticks []Tick
	// Max, unless 0, is the least value at which the axis may end, so that charts can share a scale.
	Max float64
	// Steps, if given, are the distances between ticks to choose from, in rising order.
	Steps []float64
}

// Tick is a labelled value.
type Tick = plot.Tick

func (a Axis) shows(v float64) bool {
	return !math.IsNaN(v) && !math.IsInf(v, 0) && (v > 0 || v == 0 && !a.Log)
}

// fit sets up a plot's axis for values from low to high. With round, it ends on a tick.
func (a Axis) fit(axis *plot.Axis, low, high float64, round bool) {
	high = max(high, a.Max)
	var ticks []Tick
	switch {
	case a.Ticks != nil:
		ticks = a.Ticks
		for _, tick := range ticks {
			low, high = min(low, tick.Value), max(high, tick.Value)
		}
		if low == high {
			low, high = low/2, high*2+1
		}
	case a.Log:
		low, high, ticks = a.logTicks(low, high)
	default:
		low = 0
		high, ticks = a.linearTicks(high, round)
	}
	if a.Log {
		axis.Scale = plot.LogScale{}
	}
	axis.Min, axis.Max, axis.Tick.Marker = low, high, plot.ConstantTicks(ticks)
}

func (a Axis) linearTicks(high float64, round bool) (float64, []Tick) {
	if high == 0 {
		return 1, []Tick{{Value: 0, Label: "0"}}
	}
	least := high / (maxTicks - 1)
	step := roundUp(least)
	for _, candidate := range a.Steps {
		if candidate >= least {
			step = candidate
			break
		}
	}
	if round {
		high = max(high, math.Ceil(high/step)*step)
	}
	ticks := []Tick{{Value: 0, Label: "0"}}
	for i := 1.0; i*step <= high; i++ {
		ticks = append(ticks, Tick{Value: i * step, Label: a.Format(i * step)})
	}
	return high, ticks
}

// logTicks labels powers of ten, and round multiples of them where there is room.
func (a Axis) logTicks(low, high float64) (float64, float64, []Tick) {
	const roundingError = 1 + 1e-9
	low, high = min(low, roundDown(low)), max(high, roundUp(high))
	if high < 1.5*low {
		low, high = roundDown(low*0.9), roundUp(high*1.1)
	}
	var ticks []Tick
	for _, factors := range [][]float64{{1, 2, 5}, {1, 3}, {1}} {
		ticks = nil
		for exponent := int(math.Floor(math.Log10(low))); math.Pow10(exponent) <= high; exponent++ {
			for _, factor := range factors {
				if v := factor * math.Pow10(exponent); v*roundingError >= low && v <= high {
					ticks = append(ticks, Tick{Value: v, Label: a.Format(v)})
				}
			}
		}
		if len(ticks) <= maxTicks {
			break
		}
	}
	return low, high, Thin(ticks)
}

// Thin keeps as many ticks as fit, evenly chosen.
func Thin(ticks []Tick) []Tick {
	every := (len(ticks) + maxTicks - 1) / maxTicks
	var kept []Tick
	for i := 0; i < len(ticks); i += every {
		kept = append(kept, ticks[i])
	}
	return kept
}

// roundUp returns the next number that is 1, 2 or 5 times a power of ten.
func roundUp(v float64) float64 {
	power := math.Pow10(int(math.Floor(math.Log10(v))))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= v {
			return factor * power
		}
	}
	return 10 * power
}

func roundDown(v float64) float64 { return 1 / roundUp(1/v) }
