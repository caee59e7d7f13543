//go:build linux

package main

import (
	"strings"
	"testing"

	"mqbench/results"
)

func TestReportSaysWhatIsMissed(t *testing.T) {
	jvm, native, baseline := pairing{cpuTarget: 0.5}, pairing{cpuTarget: 1, cpuGoal: 0.5}, pairing{}
	theirs := turn{sent: 10, delivered: 10, rate: 100, cpuMicros: 10}
	for _, c := range []struct {
		pairing pairing
		ours    turn
		startUp float64
		want    string
	}{
		{jvm, turn{sent: 10, delivered: 10, rate: 100, cpuMicros: 5}, 0, "| met |"},
		{jvm, turn{rate: 99, cpuMicros: 6}, 0, "| **missed**: throughput ≥ 1, CPU ≤ 0.5 |"},
		{native, turn{rate: 100, cpuMicros: 6}, 0, "| **missed**: CPU goal ≤ 0.5 |"},
		{native, turn{rate: 100, cpuMicros: 11}, 0, "| **missed**: CPU ≤ 1 |"},
		{baseline, turn{rate: 1, cpuMicros: 100}, 0, "| no target |"},
		{jvm, theirs, 0, "Counts agree"},
		{jvm, turn{sent: 10, delivered: 9}, 0, "mqbench sent 10 and delivered 9 of 10"},
		{jvm, theirs, 50_001, "Target 50 ms: **missed**"},
	} {
		var report strings.Builder
		r := row{pairing: c.pairing, load: load{count: 10}, ours: []turn{c.ours}, theirs: []turn{theirs}}
		printReport(&report, results.Machine{}, []row{r}, []float64{c.startUp})
		if !strings.Contains(report.String(), c.want) {
			t.Errorf("want %q in\n%s", c.want, &report)
		}
	}
}

func TestRatiosPairNeighbouringTurns(t *testing.T) {
	r := row{ours: []turn{{rate: 10}, {rate: 40}, {rate: 30}}, theirs: []turn{{rate: 10}, {rate: 10}, {rate: 60}}}
	if got, want := r.compare(rateOf), (comparison{30, 10, spread{1, 0.5, 4}}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
