package summary_test

import (
	"fmt"
	"strings"
	"testing"

	"mqbench/reports/summary"
	"mqbench/results"
	"mqbench/results/resultstest"
)

func findings(title string, runs ...*results.Run) string {
	var lines []string
	for _, topic := range summary.New(runs).Topics {
		for _, sentence := range topic.Sentences {
			if topic.Title == title {
				lines = append(lines, sentence.String())
			}
		}
	}
	return strings.Join(lines, "\n")
}

// cells gives each row of a table as "name: text|text", with a star after the best.
func cells(table *summary.Table) string {
	var out strings.Builder
	for _, block := range table.Blocks {
		for _, row := range block.Rows {
			fmt.Fprint(&out, row.Name, ": ")
			for _, cell := range row.Cells {
				fmt.Fprint(&out, cell.Text, cell.Marks, map[bool]string{true: "*"}[cell.Best], "|")
			}
			out.WriteString("\n")
		}
	}
	return out.String()
}

// race has a broker "fast" that is the given factor faster than one called "slow".
func race(repeats int, factor float64, change func(fast *results.Trial)) *results.Run {
	run := resultstest.Plan{Repeats: repeats, Workloads: []resultstest.Workload{resultstest.Max()}, Targets: []resultstest.Target{
		{Backend: "slow", Capacity: 10000}, {Backend: "fast", Capacity: 10000 * factor},
	}}.Run()
	for i := range run.Trials {
		if run.Trials[i].Target == "fast" && change != nil {
			change(&run.Trials[i])
		}
	}
	return run
}

func TestAWinnerNeedsRepeatsAndTheSamePromise(t *testing.T) {
	const won, unranked = "fast has the highest throughput", "The throughput was"
	for name, c := range map[string]struct {
		run  *results.Run
		want string
	}{
		"five trials":   {race(5, 2, nil), won},
		"one trial":     {race(1, 2, nil), "One trial proves nothing yet"},
		"two trials":    {race(2, 2, nil), "So few trials prove nothing yet"},
		"within noise":  {race(5, 1.01, nil), "No winner"},
		"other promise": {race(5, 2, func(t *results.Trial) { t.Durability = "written" }), unranked},
		"more nodes":    {race(5, 2, func(t *results.Trial) { t.Nodes = 3 }), unranked},
		"emulator":      {race(5, 2, func(t *results.Trial) { t.Emulator = true }), unranked},
		"serverless":    {race(5, 2, func(t *results.Trial) { t.Serverless = true }), unranked},
		"unverified":    {race(5, 2, func(t *results.Trial) { t.Unverified = true }), "fast (unverified)"},
		"scratch disk":  {race(5, 2, func(t *results.Trial) { t.ScratchDisk = true }), unranked},
		"invalid":       {race(5, 2, func(t *results.Trial) { t.Status = results.Invalid }), unranked},
		"broken":        {race(5, 2, func(t *results.Trial) { t.Verdict = results.Broken }), unranked},
	} {
		speed, table := findings("Speed", c.run), cells(summary.New([]*results.Run{c.run}).Results.Tables[0])
		if !strings.Contains(speed, c.want) || strings.Contains(speed, "has the") != (c.want == won) {
			t.Errorf("%s: %s", name, speed)
		}
		if strings.Contains(table, "*") != (c.want == won) {
			t.Errorf("%s: the table disagrees with the sentence:\n%s", name, table)
		}
	}
}

func TestWithoutConsumersTheConfirmedRateIsRanked(t *testing.T) {
	run := race(5, 2, nil)
	for i := range run.Trials {
		run.Trials[i].Load.Consumers, run.Trials[i].Rate.Delivered = 0, 0
	}
	if speed, losses := findings("Speed", run), findings("Lost messages", run); !strings.Contains(speed, "highest confirmed rate") || losses != "" {
		t.Error(speed, losses)
	}
}

func TestLowerLatencyWinsAndLatencyAtMaxIsNotRanked(t *testing.T) {
	speed := findings("Speed", resultstest.Quick(1, 5))
	if !strings.Contains(speed, "postgres has the lowest p99 latency") || !strings.Contains(speed, "rabbitmq, takes 1.4") ||
		strings.Count(speed, "p99") != 1 {
		t.Error(speed)
	}
}

func TestFewSamplesNameNoWinner(t *testing.T) {
	run := resultstest.Plan{Repeats: 5, Workloads: []resultstest.Workload{resultstest.Fixed(5)}}.Run()
	if speed := findings("Speed", run); !strings.Contains(speed, "So few messages") || strings.Contains(speed, "has the") {
		t.Error(speed)
	}
}

func TestRunsAreNotRankedAgainstEachOther(t *testing.T) {
	only := func(backend string, capacity float64) *results.Run {
		return resultstest.Plan{
			Repeats: 5, Workloads: []resultstest.Workload{resultstest.Max()},
			Targets: []resultstest.Target{{Backend: backend, Capacity: capacity}},
		}.Run()
	}
	if speed := findings("Speed", only("a", 1000), only("b", 9000)); !strings.Contains(speed, "Not ranked") {
		t.Error(speed)
	}
}

func TestOnlyAConclusiveTrialLosesNothing(t *testing.T) {
	run := resultstest.Plan{Workloads: []resultstest.Workload{resultstest.Fault("kill")}, Targets: []resultstest.Target{
		{Backend: "safe"}, {Backend: "liar", Loses: true}, {Backend: "frank", Durability: "none", Loses: true},
		{Backend: "skipped", Serverless: true}, {Backend: "unsure"},
	}}.Run()
	run.Trials[4].Verdict = results.Inconclusive
	lines := strings.Split(findings("Lost messages", run), "\n")
	wanted := []string{"liar broke its promise (synced): it lost 2,000", "frank lost 2,000", "safe lost nothing to “kill”. 2,000 messages"}
	if len(lines) != len(wanted) {
		t.Fatal(lines)
	}
	for i, want := range wanted {
		if !strings.HasPrefix(lines[i], want) {
			t.Errorf("got %q, want %q", lines[i], want)
		}
	}
	if first := summary.New([]*results.Run{run}).Topics[0]; first.Tone != summary.Bad {
		t.Errorf("%s comes before a broken promise", first.Title)
	}
}

func TestRepeatedNotesAreFolded(t *testing.T) {
	run := resultstest.Quick(1, 3)
	for i := range run.Trials {
		run.Trials[i].Notes = []results.Note{{Code: "busy", Text: fmt.Sprint("The harness was busy ", i), Remedy: "Use more cores."}}
	}
	if doubts := findings("Read with care", run); strings.Count(doubts, "busy") != 1 || strings.Count(doubts, "Use more cores.") != 1 {
		t.Error(doubts)
	}
}

func TestThePriceOfSafetyTakesNoSpeedFromAScratchDisk(t *testing.T) {
	run := resultstest.Plan{
		Repeats: 3, Noise: 1e-9, Workloads: []resultstest.Workload{resultstest.Max(), resultstest.Fault("power-cut")},
		Targets: []resultstest.Target{
			{Backend: "b", Label: "b-written", Durability: "written", Capacity: 3000, Loses: true},
			{Backend: "b", Label: "b-synced", Capacity: 1500},
			{Backend: "b", Label: "b-none", Durability: "none", Capacity: 9000},
		},
	}.Run()
	for i := range run.Trials {
		if trial := &run.Trials[i]; trial.Target == "b-none" && trial.Workload == "power-cut" {
			resultstest.Abandon(trial, results.Skipped, "needs root")
		} else if trial.Target == "b-none" {
			trial.ScratchDisk = true
		}
	}
	const want = "b-synced: synced|1,500 msg/s|–|0|\nb-written: written|3,000 msg/s|2×|6,000|\nb-none: none|–|–|skipped|\n"
	if got := cells(summary.New([]*results.Run{run}).Safety.Tables[0]); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestTheCommandCanBePasted(t *testing.T) {
	run := &results.Run{Command: []string{"mqbench", "run", "--threshold", "p99<5ms", "it's", ""}}
	if got := summary.New([]*results.Run{run}).Listings[0].Text; got != `mqbench run --threshold 'p99<5ms' 'it'\''s' ''` {
		t.Error(got)
	}
}

func TestUnequalLaunchersAreNamed(t *testing.T) {
	const doubt = "did not run on equal terms"
	if got := findings("Read with care", race(5, 2, nil)); strings.Contains(got, doubt) {
		t.Errorf("equal launchers: %s", got)
	}
	run := race(5, 2, func(fast *results.Trial) { fast.Launcher = "external" })
	if got := findings("Read with care", run); !strings.Contains(got, doubt) || !strings.Contains(got, "fast: external") {
		t.Errorf("unequal launchers: %s", got)
	}
}
