package results_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/HdrHistogram/hdrhistogram-go"

	"mqbench/results"
	"mqbench/results/resultstest"
)

func TestMergedPercentilesMatchSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	histograms := []*hdrhistogram.Histogram{results.NewHistogram(), results.NewHistogram(), results.NewHistogram()}
	var all []float64
	for i := range 100_049 {
		v := math.Ceil(float64(100+900*(i%3)) / random.Float64())
		all = append(all, v)
		if err := histograms[i%3].RecordValue(int64(v)); err != nil {
			t.Fatal(err)
		}
	}
	slices.Sort(all)
	run := threeTrials(resultstest.Fixed(1000))
	for i, h := range histograms {
		run.Trials[i].Latency.EndToEnd = results.NewLatency(h, 1)
	}
	merged := run.Groups()[0].Latency.EndToEnd
	for _, percentile := range []float64{50, 75, 90, 99, 99.9, 99.999, 100} {
		want := all[int(math.Ceil(percentile/100*float64(len(all))))-1]
		if got, ok := merged.At(percentile); !ok || got < want || got > want*1.001 {
			t.Errorf("p%v is %v, want %v", percentile, got, want)
		}
	}
	if merged.Missing != 3 || !math.IsInf(merged.Strict(99.999), 1) || math.IsInf(merged.Strict(99.99), 1) {
		t.Errorf("%d missing, and strictly p99.999 is %v", merged.Missing, merged.Strict(99.999))
	}
}

func TestGroupTakesTheWorstAndMeasuresTheUsable(t *testing.T) {
	run := resultstest.Plan{Targets: []resultstest.Target{{Backend: "z"}, {Backend: "a", Capacity: 500}}, Repeats: 3}.Run()
	resultstest.Abandon(&run.Trials[0], results.Failed, "no broker")
	run.Trials[2].Verdict, run.Trials[2].Finding, run.Trials[2].Messages.Lost = results.Broken, "lost 4", 4
	groups := run.Groups()
	z, a := groups[0], groups[1]
	if len(groups) != 2 || z.Target != "z" || z.Status != results.Failed || z.Reason != "no broker" ||
		z.Verdict != results.Broken || z.Finding != "lost 4" || z.Messages.Lost != 4 || z.Messages.Sent != 20_000 ||
		z.Latency.EndToEnd.Count != 20_000 || z.Estimate(results.MetricRate).Trials != 2 {
		t.Errorf("got %+v", z)
	}
	if a.Status != results.Invalid || len(a.Notes) != 1 || a.Estimate(results.MetricRate).Trials != 3 {
		t.Errorf("a group with only invalid trials should show them: %+v", a)
	}
	if c := results.Differ(z, a, results.MetricRate); c.Ratio != 0 || c.Significant {
		t.Errorf("invalid trials were tested: %+v", c)
	}
}

func withRates(rates ...float64) results.Group {
	var run results.Run
	for _, rate := range rates {
		run.Trials = append(run.Trials, results.Trial{
			Status: results.OK, Messages: results.Messages{Sent: 1}, Rate: results.Rate{Delivered: rate},
		})
	}
	return run.Groups()[0]
}

func TestEstimate(t *testing.T) {
	for _, c := range []struct {
		rates []float64
		want  [4]float64
	}{
		{[]float64{7}, [4]float64{7, 7, 7, 0}},
		{[]float64{9, 1, 2}, [4]float64{2, 1, 9, 0.75}},
		{[]float64{9, 1, 2, 3, 4, 5}, [4]float64{3.5, 1, 9, 0.969}},
		{[]float64{900, 1, 2, 3, 4, 5, 6, 7, 8}, [4]float64{5, 2, 8, 0.961}},
	} {
		e := withRates(c.rates...).Estimate(results.MetricRate)
		got := [4]float64{e.Median, e.Low, e.High, e.Confidence}
		if !slices.EqualFunc(got[:], c.want[:], near) || !slices.Equal(e.Values, c.rates) {
			t.Errorf("%v gives %+v, want %v", c.rates, e, c.want)
		}
	}
}

func near(a, b float64) bool { return math.Abs(a-b) <= 0.001*math.Abs(b) }

func TestDiffer(t *testing.T) {
	differ := func(a, b results.Group) results.Contrast { return results.Differ(a, b, results.MetricRate) }
	// The logarithms are 3, 4, 5 and 0, 1, 2: t is 3.674 with 4 degrees of freedom, whose 97.5% point is 2.776.
	c := differ(withRates(math.Exp(3), math.Exp(4), math.Exp(5)), withRates(1, math.E, math.Exp(2)))
	if !c.Significant || !c.Better || !near(c.P, 0.02131) || !near(math.Log(c.High), 3+2.7764*math.Sqrt(2.0/3)) {
		t.Errorf("got %+v", c)
	}
	if c := differ(withRates(900, 901), withRates(100, 101)); c.Significant || c.Tested || c.Needed != results.MinTrials {
		t.Errorf("two trials give %+v", c)
	}
	if c := differ(withRates(102, 102, 102), withRates(100, 100, 100)); c.Significant || c.P > 0.05 || c.Needed != 0 {
		t.Errorf("a certain but tiny difference gives %+v", c)
	}
	if c := differ(withRates(70, 90, 110), withRates(90, 110, 130)); c.Significant || c.Better || c.Needed <= 3 {
		t.Errorf("overlapping trials give %+v", c)
	}
	if c := differ(withRates(0, 0, 0), withRates(90, 110, 130)); !c.Significant || c.Ratio <= 0 {
		t.Errorf("a rate of 0 gives %+v", c)
	}
}

func TestUnranked(t *testing.T) {
	type trial = results.Trial
	fixed, flatOut, kill := threeTrials(resultstest.Fixed(100)), threeTrials(resultstest.Max()), threeTrials(resultstest.Fault("kill"))
	unchanged := func(*trial) {}
	for _, c := range []struct {
		run    *results.Run
		metric results.Metric
		edit   func(*trial)
		want   string
	}{
		{fixed, results.MetricP99, unchanged, ""},
		{fixed, results.MetricRate, unchanged, "the rate was fixed"},
		{fixed, results.MetricP99, func(t *trial) { t.Emulator = true }, "emulator"},
		{fixed, results.MetricP99, func(t *trial) { t.Serverless = true }, "no server"},
		{fixed, results.MetricP99, func(t *trial) { t.ScratchDisk = true }, "on a scratch disk"},
		{fixed, results.MetricP99, func(t *trial) { t.Proxy = true }, "through a proxy"},
		{fixed, results.MetricP99, func(t *trial) { t.Unverified = true }, "durability unverified"},
		{fixed, results.MetricP99, func(t *trial) { t.Status = results.Invalid }, "invalid"},
		{fixed, results.MetricP99, func(t *trial) { t.Verdict = results.Broken }, "promise broken"},
		{flatOut, results.MetricRate, unchanged, ""},
		{flatOut, results.MetricP99, unchanged, "latency at max rate"},
		{kill, results.MetricP99, unchanged, "under faults"},
		{kill, results.MetricOutage, func(t *trial) { t.Proxy = true }, ""},
		{kill, results.MetricOutage, func(t *trial) { t.Faults[0].Assisted = true }, "mqbench did the failover"},
		{kill, results.MetricOutage, func(t *trial) { t.Faults[0].Recovered = false }, "never recovered"},
	} {
		run := results.Run{Trials: slices.Clone(c.run.Trials)}
		run.Trials[1].Faults = slices.Clone(run.Trials[1].Faults)
		c.edit(&run.Trials[1])
		if got := run.Groups()[0].Unranked(c.metric); got != c.want {
			t.Errorf("%s on %s: got %q, want %q", c.metric.Name, run.Trials[0].Workload, got, c.want)
		}
	}
}
