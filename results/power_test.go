package results_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"mqbench/results"
)

// noise draws the factor by which one trial is slower than usual.
type noise struct {
	name string
	draw func(*rand.Rand) float64
	// power is the least share of 30% slowdowns that five trials must convict.
	power float64
}

func logNormal(spread float64) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return math.Exp(spread * r.NormFloat64()) }
}

var noises = []noise{
	{"log-normal, 3%", logNormal(0.03), 0.99},
	{"log-normal, 5%", logNormal(0.05), 0.95},
	{"exponential, 5%", func(r *rand.Rand) float64 { return 1 + 0.05*r.ExpFloat64() }, 0.9},
	{"log-normal, 10%", logNormal(0.1), 0.25},
	{"3%, one trial in ten 50% slower", func(r *rand.Rand) float64 {
		if r.IntN(10) == 0 {
			return 1.5 * logNormal(0.03)(r)
		}
		return logNormal(0.03)(r)
	}, 0.25},
	{"log-normal, 30%", logNormal(0.3), 0},
}

// noisyRun has one figure for each target, so that no second figure helps to convict.
// The first target is slower by the given factor.
func noisyRun(r *rand.Rand, n noise, figures, trials int, slowdown float64) *results.Run {
	run := &results.Run{Trials: make([]results.Trial, 0, figures*trials)}
	for target := range figures {
		for range trials {
			run.Trials = append(run.Trials, results.Trial{
				Target: fmt.Sprint(target), Status: results.OK, Verdict: results.Kept, Load: results.Load{Mode: results.ModeMax},
				Messages: results.Messages{Sent: 1}, Rate: results.Rate{Delivered: 10_000 / slowdown / n.draw(r)},
			})
		}
		slowdown = 1
	}
	return run
}

// The log of this test is the table in docs/ci.md.
func TestCompareFalseAlarmsAndPower(t *testing.T) {
	const pairs, figures = 200, 28
	for _, n := range noises {
		for _, trials := range []int{5, 10} {
			random := rand.New(rand.NewPCG(1, uint64(trials)))
			alarms, caught := 0.0, 0.0
			for range pairs {
				base := noisyRun(random, n, figures, trials, 1)
				if compare(t, base, noisyRun(random, n, figures, trials, 1)).Exit != results.ExitOK {
					alarms++
				}
				if c := compare(t, base, noisyRun(random, n, figures, trials, 1.3)); c.Changes[0].Ruling == results.Regressed {
					caught++
				}
			}
			t.Logf("%-32s %2d trials: %.1f%% false alarms, %.1f%% caught", n.name, trials, 100*alarms/pairs, 100*caught/pairs)
			if alarms/pairs > 0.05 || caught/pairs < n.power {
				t.Errorf("%s, %d trials: want at most 5%% false alarms and at least %.0f%% caught", n.name, trials, 100*n.power)
			}
		}
	}
}

func TestRatioIntervalCoversTheTruth(t *testing.T) {
	const pairs = 1000
	random, covered := rand.New(rand.NewPCG(2, 2)), 0
	for range pairs {
		change := compare(t, noisyRun(random, noises[3], 1, 5, 1), noisyRun(random, noises[3], 1, 5, 2)).Changes[0]
		if change.Low <= 0.5 && 0.5 <= change.High {
			covered++
		}
	}
	if covered < 935 || covered > 975 {
		t.Errorf("the 95%% interval held the true ratio in %d of %d pairs", covered, pairs)
	}
}

// With one figure there is no correction to hide behind.
func TestFalseAlarmsOnASingleFigure(t *testing.T) {
	const pairs = 500
	random := rand.New(rand.NewPCG(4, 4))
	for _, n := range append(noises, noise{name: "exponential, 100%", draw: func(r *rand.Rand) float64 { return 1 + r.ExpFloat64() }}) {
		alarms := 0
		for range pairs {
			if compare(t, noisyRun(random, n, 1, 5, 1), noisyRun(random, n, 1, 5, 1)).Exit != results.ExitOK {
				alarms++
			}
		}
		t.Logf("%s: %d false alarms in %d pairs", n.name, alarms, pairs)
		if alarms > pairs/20 {
			t.Errorf("%s: more than 5%% of unchanged pairs alarm", n.name)
		}
	}
}
