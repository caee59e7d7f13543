package reports_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"mqbench/reports"
	"mqbench/results"
	"mqbench/results/resultstest"
)

func render(t testing.TB, format string, runs ...*results.Run) string {
	t.Helper()
	var out bytes.Buffer
	if err := reports.Write(&out, format, runs, reports.Options{}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// trialOf returns the first trial of a target on a workload.
func trialOf(run *results.Run, target, workload string) *results.Trial {
	for i := range run.Trials {
		if t := &run.Trials[i]; t.Target == target && t.Workload == workload {
			return t
		}
	}
	panic("no trial of " + target + " on " + workload)
}

// ladderRun has every backend at every level, at full speed and under two faults.
func ladderRun(repeats int) *results.Run {
	var targets []resultstest.Target
	for _, base := range resultstest.Targets() {
		if base.Emulator {
			targets = append(targets, base)
			continue
		}
		for i, level := range []string{"synced", "written", "none"} {
			target := base
			target.Label, target.Durability, target.Loses = base.Backend+"-"+level, level, i > 0
			target.Capacity, target.Latency = base.Capacity*float64(1+2*i), base.Latency/time.Duration(1+i)
			targets = append(targets, target)
		}
	}
	run := resultstest.Plan{Seed: 3, Repeats: repeats, Targets: targets, Workloads: []resultstest.Workload{
		resultstest.Fixed(1000), resultstest.Max(), resultstest.Fault("kill"), resultstest.Fault("power-cut"),
	}}.Run()
	for i := range run.Trials {
		t := &run.Trials[i]
		t.ScratchDisk = t.Workload == "power-cut"
		if len(t.Faults) > 0 {
			t.Logs = []string{"recovering\nready"}
		}
		if t.Durability == "written" && t.Workload == "kill" && t.Messages.Lost > 0 {
			t.Verdict, t.Messages.Lost, t.Losses = results.Kept, 0, nil
		} else if t.Verdict == results.Broken {
			t.Verdict = results.NotPromised
		}
	}
	return run
}

// variedRun has every kind of workload, and thresholds.
func variedRun() *results.Run {
	jobs, backlog := resultstest.Fixed(500), resultstest.Fixed(500)
	jobs.Name, jobs.Classes = "jobs", []string{"fast", "slow"}
	backlog.Name, backlog.Backlog = "backlog", true
	workloads := []resultstest.Workload{resultstest.Search(), jobs, backlog}
	workloads = append(workloads, resultstest.Sweep(resultstest.Fixed(0), "rate", 100, 1000, 5000, 20000)...)
	workloads = append(workloads, resultstest.Sweep(resultstest.Max(), "size", 128, 1024, 16384)...)
	run := resultstest.Plan{Seed: 4, Repeats: 3, Workloads: workloads}.Run()
	run.Thresholds = []results.Judgement{
		{Rule: "p99<10ms", Target: "postgres", Workload: "jobs", Outcome: results.Passed, Detail: "4.7 ms"},
		{Rule: "p99<10ms", Target: "sqs", Workload: "jobs", Outcome: results.Breached, Detail: "17 ms"},
		{Rule: "outage<5s", Target: "kafka", Workload: "jobs", Outcome: results.NoData, Detail: "no fault was injected"},
	}
	return run
}

// troubledRun was interrupted, and has a trial of every status and verdict.
func troubledRun() *results.Run {
	run := resultstest.Quick(5, 1)
	run.Interrupted, run.Planned = true, 28
	run.LeftOut = []results.LeftOut{{Backend: "pulsar", Reason: "it is not installed"}}
	resultstest.Abandon(trialOf(run, "stomp", "latency"), results.Failed, "the broker did not start")
	trial := trialOf(run, "kafka", "latency")
	trial.Status, trial.Reason = results.Invalid, "reached 600 of 1,000 msg/s"
	trial = trialOf(run, "rabbitmq", "latency")
	trial.Verdict, trial.Finding = results.Inconclusive, "The drain timed out with 10 messages outstanding."
	trial.Messages.Unseen, trial.Latency.EndToEnd.Missing = 10, 10
	trial = trialOf(run, "nats", "throughput")
	trial.Status, trial.Reason = results.Interrupted, "stopped by a signal"
	trial = trialOf(run, "postgres", "kill")
	trial.Verdict, trial.Finding, trial.Messages.Lost = results.Broken, "Lost 41 confirmed messages.", 41
	trial = trialOf(run, "stomp", "kill")
	trial.Faults[0].Recovered, trial.Faults[0].NormalAfterSeconds = false, nil
	for i := range run.Trials {
		if t := &run.Trials[i]; t.Workload == "throughput" {
			t.Notes = []results.Note{{Code: "harness", Text: "The harness was the bottleneck.", Remedy: "Use more cores."}}
		}
	}
	return run
}

// evaluatedRun has an evaluation and a feature matrix, and no trial of its emulator.
func evaluatedRun() *results.Run {
	run := resultstest.Plan{Seed: 6, Targets: resultstest.Targets()[:3]}.Run()
	trial := trialOf(run, "kafka", "latency")
	run.Evaluation = []results.Evaluation{
		{Backend: "postgres", Target: "postgres", Reasons: []string{"p99 was 81 ms, over the 50 ms needed"}},
		{Backend: "sqs", Emulator: true, Unjudged: []string{"speed and durability"}},
		{
			Backend: "kafka", Target: "kafka", Meets: true, Headroom: 12.5, Cost: trial.Cost, Adopt: &trial.Settings,
			Reasons: []string{"p99 was 9 ms"},
		},
	}
	answers := []results.Answer{results.Yes, results.No, results.Partly, results.NotTested, results.Yes}
	for i, feature := range []string{"fan-out", "topic patterns", "priority", "replay"} {
		for j, backend := range []string{"postgres", "rabbitmq", "kafka", "sqs"} {
			answer := answers[(i+j)%len(answers)]
			run.Features = append(run.Features, results.FeatureCell{
				Target: backend, Backend: backend, Emulator: backend == "sqs", Group: []string{"Routing", "Retention"}[i/3],
				Feature: feature, Question: "Does it work?", Answer: answer, Documented: answer == results.No && i == 0,
				Evidence: fmt.Sprintf("%d of 100 arrived", 100-i), Setting: "mode=" + feature,
			})
		}
	}
	return run
}

func soakRuns() []*results.Run {
	var runs []*results.Run
	for seed := range uint64(5) {
		soak := resultstest.Soak(12 * time.Hour)
		if seed > 0 {
			soak.SpikeAt = 0
		}
		runs = append(runs, resultstest.Plan{Seed: seed, Targets: resultstest.Targets()[:1], Workloads: []resultstest.Workload{soak}}.Run())
	}
	runs[1].Machine.Cores = 4
	return runs
}

const hostile = "=<script>alert(1)</script><img src=x onerror=alert(2)>\"'|*[a](http://b)\x1b[31m\u202e\n# @all"

// hostileRun has the same hostile text wherever a user or a broker can put any.
func hostileRun() *results.Run {
	swept := resultstest.Sweep(resultstest.Max(), "size", 128, 1024)
	for i := range swept {
		swept[i].Load.Family, swept[i].Load.Sweep[0].Text = hostile+"sweep", hostile+fmt.Sprint(i)
	}
	named := resultstest.Fixed(1000)
	named.Name, named.Classes = hostile, []string{hostile}
	targets := resultstest.Targets()[:2]
	targets[0].Label = hostile
	run := resultstest.Plan{Targets: targets, Workloads: append(swept, named, resultstest.Fault(hostile+"fault"))}.Run()
	run.ID, run.Version, run.Machine.CPU, run.Command = hostile, hostile, hostile, []string{hostile}
	run.Suite = results.Suite{Name: hostile, Description: hostile, Source: "</pre>\n```\n" + hostile}
	run.LeftOut = []results.LeftOut{{Backend: hostile, Reason: hostile}}
	run.Thresholds = []results.Judgement{{Rule: hostile, Target: hostile, Workload: hostile, Outcome: results.Breached, Detail: hostile}}
	run.Features = []results.FeatureCell{{Target: hostile, Group: hostile, Feature: hostile, Question: hostile, Answer: hostile, Evidence: hostile, Setting: hostile}}
	run.Evaluation = []results.Evaluation{{Backend: hostile, Meets: true, Reasons: []string{hostile}, Unjudged: []string{hostile}}}
	for i := range run.Trials {
		t := &run.Trials[i]
		t.Finding, t.Logs, t.Broker.Product = hostile, []string{hostile}, hostile
		t.Notes = []results.Note{{Code: hostile, Text: hostile, Remedy: hostile}}
		t.Settings.Options, t.Series.Gauges[hostile] = map[string]string{hostile: hostile}, []float64{1, 2}
	}
	return run
}

// scenarios are the reports that every format must manage.
func scenarios() map[string][]*results.Run {
	brief := resultstest.Fixed(10)
	brief.Seconds = 1
	silent := resultstest.Plan{Targets: resultstest.Targets()[:1]}.Run()
	trial := &silent.Trials[0]
	trial.Verdict, trial.Messages.Delivered, trial.Messages.Unseen = results.Inconclusive, 0, trial.Messages.Sent
	trial.Rate.Delivered, trial.Latency.EndToEnd = 0, results.Latency{Missing: trial.Messages.Sent}
	for _, column := range [][]int64{trial.Series.Delivered, trial.Series.P50, trial.Series.P99, trial.Series.Max} {
		clear(column)
	}
	return map[string][]*results.Run{
		"quick": {resultstest.Quick(1, 1)}, "repeated": {resultstest.Quick(2, 5)}, "ladder": {ladderRun(1)},
		"varied": {variedRun()}, "troubled": {troubledRun()}, "evaluated": {evaluatedRun()}, "hostile": {hostileRun()},
		"overlaid": {resultstest.Quick(1, 1), troubledRun()}, "empty": {{}}, "silent": {silent},
		"brief": {resultstest.Plan{Workloads: []resultstest.Workload{brief}}.Run()},
	}
}
