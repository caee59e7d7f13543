package results

import (
	"math"

	"github.com/aclements/go-moremath/stats"
)

const (
	// MinTrials is the fewest trials on each side from which a difference is tested.
	MinTrials = 3
	// NoiseThreshold is the smallest relative difference between targets that is worth naming.
	NoiseThreshold = 0.05

	alpha = 1 - Confidence
	// maxNeeded is the most trials that are worth suggesting.
	maxNeeded = 100
	// minSpread is a histogram's precision: trials that agree exactly still prove no more than that.
	minSpread = 0.001
)

// Contrast is how one group's figure stands to another's. All its figures are finite.
type Contrast struct {
	// Ratio is a over b, as geometric means of their trials. It is 0 if either has no figure.
	Ratio float64
	// Tested is false with fewer than MinTrials on a side. P is then 1, and Low and High are 0.
	Tested bool
	// Low and High are Ratio's 95% interval, and P is the two-sided p-value.
	Low, High, P float64
	// Significant means that P is at most 0.05 and that Ratio is past NoiseThreshold.
	Significant bool
	// Better means that Ratio favours a, significantly or not.
	Better bool
	// Needed is about how many trials of each would settle it. It is 0 where it is settled, or where
	// the difference is too small for any practical number.
	Needed int
}

// Differ tests whether two groups differ in a metric, over their trials that are ok. It does not ask
// whether they may be ranked: see Group.Unranked.
func Differ(a, b Group, m Metric) Contrast {
	test := newRatioTest(m, m.values(a.usable()), m.values(b.usable()))
	c := Contrast{Ratio: test.ratio(), P: 1, Needed: MinTrials}
	c.Better = c.Ratio > 0 && c.Ratio != 1 && (c.Ratio > 1) == m.HigherIsBetter
	if !test.possible() {
		return c
	}
	c.Tested, c.P, c.Needed = true, test.p(), 0
	c.Low, c.High = test.interval(alpha)
	if math.Abs(test.shift()) > math.Log1p(NoiseThreshold) {
		if c.Significant = c.P <= alpha; !c.Significant {
			c.Needed = test.needed(alpha)
		}
	}
	return c
}

// ratioTest is Welch's t-test on logarithms, where benchmark noise is close to symmetric and a
// difference is a ratio. A rank test would assume less, but five trials a side give it no p-value
// below 0.008, too little to convict among more than a few comparisons.
type ratioTest struct{ a, b logSample }

type logSample struct{ n, mean, variance float64 }

// floors lift a figure of 0, which has no logarithm, to the smallest that means anything.
var floors = map[Unit]float64{
	UnitMicros: 0.01, UnitSeconds: 0.1, UnitPerSecond: 0.01, UnitBytes: 1, UnitBytesPerSecond: 1, UnitCount: 1,
}

func newRatioTest(m Metric, a, b []float64) ratioTest {
	summarise := func(values []float64) logSample {
		logs := make([]float64, len(values))
		for i, v := range values {
			logs[i] = math.Log(max(v, floors[m.Unit]))
		}
		return logSample{float64(len(logs)), stats.Mean(logs), max(stats.Variance(logs), minSpread*minSpread)}
	}
	return ratioTest{summarise(a), summarise(b)}
}

func (t ratioTest) possible() bool { return min(t.a.n, t.b.n) >= MinTrials }

func (t ratioTest) shift() float64 { return t.a.mean - t.b.mean }

func (t ratioTest) ratio() float64 {
	if t.a.n == 0 || t.b.n == 0 {
		return 0
	}
	return math.Exp(t.shift())
}

// spread returns the standard error of shift and the distribution of their quotient.
func (t ratioTest) spread() (float64, stats.TDist) {
	a, b := t.a.variance/t.a.n, t.b.variance/t.b.n
	return math.Sqrt(a + b), stats.TDist{V: (a + b) * (a + b) / (a*a/(t.a.n-1) + b*b/(t.b.n-1))}
}

func (t ratioTest) p() float64 {
	standardError, dist := t.spread()
	return 2 * dist.CDF(-math.Abs(t.shift())/standardError)
}

// interval bounds the ratio, and excludes 1 just when p is below level.
func (t ratioTest) interval(level float64) (low, high float64) {
	standardError, dist := t.spread()
	margin := min(stats.InvCDF(dist)(1-level/2)*standardError, math.Log(maxFigure))
	return math.Exp(t.shift() - margin), math.Exp(t.shift() + margin)
}

// needed is the number of trials a side at which the same shift and noise would reach level, or 0.
func (t ratioTest) needed(level float64) int {
	for n := int(min(t.a.n, t.b.n)) + 1; n <= maxNeeded; n++ {
		t.a.n, t.b.n = float64(n), float64(n)
		if t.p() <= level {
			return n
		}
	}
	return 0
}
