package results

import (
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

// Confidence is the level that intervals aim for.
const Confidence = 0.95

// Estimate is a metric over repeated trials. All its figures are finite.
type Estimate struct {
	// Trials is the number of Values. When it is 0 there is no figure.
	Trials int
	// Values are in trial order.
	Values []float64
	// Low and High bound the true Median with the given Confidence. Fewer than six trials cannot
	// reach 95%: the interval is then their range, and Confidence is 0 for one trial, 0.75 for three
	// and 0.94 for five.
	Median, Low, High float64
	Confidence        float64
}

// Estimate summarises a metric over the group's Measured trials.
func (g Group) Estimate(m Metric) Estimate { return estimate(m.values(g.Measured)) }

func (m Metric) values(trials []*Trial) (values []float64) {
	for _, t := range trials {
		if v, ok := m.Read(t); ok {
			values = append(values, v)
		}
	}
	return values
}

func estimate(values []float64) Estimate {
	if len(values) == 0 {
		return Estimate{}
	}
	sample := benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
	summary := benchmath.AssumeNothing.Summary(sample, Confidence)
	e := Estimate{
		Trials: len(values), Values: values,
		Median: summary.Center, Low: summary.Lo, High: summary.Hi, Confidence: summary.Confidence,
	}
	if math.IsInf(e.Low, 0) || math.IsInf(e.High, 0) {
		e.Low, e.High = slices.Min(values), slices.Max(values)
		e.Confidence = 1 - math.Pow(0.5, float64(len(values)-1))
	}
	return e
}
