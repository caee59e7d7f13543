package runner_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"mqbench/backends"
	"mqbench/backends/all"
	"mqbench/backends/nats"
	"mqbench/internal/brokertest"
	"mqbench/internal/engine"
	"mqbench/internal/runner"
	"mqbench/results"
	"mqbench/workloads"
)

type silent struct{}

func (silent) Begin(runner.Step)        {}
func (silent) Progress(engine.Progress) {}
func (silent) End(results.Trial)        {}

// trialOf runs one short workload with the faults on a real broker.
func trialOf(t *testing.T, known []backends.Backend, selection runner.Selection, faults ...string) results.Trial {
	t.Helper()
	overrides := []workloads.Override{{Key: "rate", Value: "500"}, {Key: "duration", Value: "3s"}}
	for _, fault := range faults {
		overrides = append(overrides, workloads.Override{Key: "faults", Value: fault})
	}
	return trialWith(t, known, selection, overrides...)
}

func trialWith(t *testing.T, known []backends.Backend, selection runner.Selection, overrides ...workloads.Override) results.Trial {
	t.Helper()
	suite, err := workloads.Open("", append(overrides, workloads.Override{Key: "warmup", Value: "1s"}, workloads.Override{Key: "drain", Value: "90s"})...)
	if err != nil {
		t.Fatal(err)
	}
	if selection.Launcher = runner.Local; brokertest.InContainers() {
		selection.Launcher = runner.Container
	}
	host := &runner.Host{AllowPrivileged: true, Say: t.Logf}
	for _, backend := range known {
		host.Backends = append(host.Backends, brokertest.Thrifty(backend))
	}
	plan, err := host.Plan(suite, selection)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := host.Fit(plan.Targets[0], suite.Workloads[0]); err != nil {
		if !brokertest.InContainers() && strings.Contains(err.Error(), "--launcher container") && errors.Is(err, errors.ErrUnsupported) {
			return results.Trial{Status: results.Skipped, Reason: err.Error()}
		}
		brokertest.Missing(t, err.Error())
	}
	r := &runner.Runner{Host: host, Observer: silent{}, Run: &results.Run{FormatVersion: results.FormatVersion}, Dir: t.TempDir()}
	err = r.Suite(t.Context(), plan)
	r.StopBroker()
	if err := errors.Join(err, host.Close()); err != nil {
		t.Fatal(err)
	}
	return r.Run.Trials[0]
}

func expect(t *testing.T, trial results.Trial, verdict results.Verdict, loses bool) {
	t.Helper()
	if trial.Status != results.OK || trial.Verdict != verdict || (trial.Messages.Lost > 0) != loses {
		t.Fatalf("%s, %s: %s%s\n%+v\n%s", trial.Status, trial.Verdict, trial.Reason, trial.Finding, trial.Messages, trial.Logs)
	}
	if len(trial.Faults) != 1 || !trial.Faults[0].Recovered {
		t.Errorf("faults: %+v", trial.Faults)
	}
}

func TestEveryFaultOnARealBroker(t *testing.T) {
	t.Parallel()
	for fault, outage := range map[string]float64{
		"kill@2s": 0.9, "restart@1s": 0.9, "pause@1s,for=1s": 0.5, "power-cut@2s": 0.9, "disk-full@1s,for=1s": 0.5,
		"disconnect@1s,for=1s": 0.5, "delay@1s,for=1s,latency=200ms": 0.05, "consumer-crash@1s": 0, "consumer-outage@1s,for=1s": 0.5,
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			trial := trialOf(t, all.Backends, runner.Selection{Backends: []string{"nats"}}, fault)
			expect(t, trial, results.Kept, false)
			if got := trial.Faults[0].OutageSeconds; got < outage {
				t.Errorf("an outage of %g s is too short for this fault", got)
			}
		})
	}
}

func TestWrittenLosesToAPowerCut(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"nats", "rabbitmq", "kafka"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			trial := trialOf(t, all.Backends, runner.Selection{Backends: []string{backend}, Durability: "written"}, "power-cut@2s")
			expect(t, trial, results.NotPromised, true)
			if !trial.ScratchDisk || len(trial.Losses) == 0 || len(trial.Logs) != 1 {
				t.Errorf("scratch disk %v, %d loss ranges, %d logs", trial.ScratchDisk, len(trial.Losses), len(trial.Logs))
			}
		})
	}
}

func TestSyncedSurvivesAPowerCut(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"postgres", "rabbitmq", "kafka", "stomp"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			expect(t, trialOf(t, all.Backends, runner.Selection{Backends: []string{backend}}, "power-cut@2s"), results.Kept, false)
		})
	}
}

func TestABrokerThatSecretlyDoesNotSyncIsBroken(t *testing.T) {
	t.Parallel()
	liar := nats.Backend
	liar.Program = func(target backends.Target) backends.Program {
		target.Durability = backends.Written
		return nats.Backend.Program(target)
	}
	selection := runner.Selection{Durability: "synced", Options: []string{"publish=async"}}
	expect(t, trialOf(t, []backends.Backend{liar}, selection, "power-cut@2s"), results.Broken, true)
}

func TestAClusterSurvivesTheLossOfItsLeader(t *testing.T) {
	t.Parallel()
	for backend, assisted := range map[string]bool{"nats": false, "postgres": true} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			trial := trialOf(t, all.Backends, runner.Selection{Backends: []string{backend}, Nodes: 3}, "kill@2s,node=leader,for=ever")
			expect(t, trial, results.Kept, false)
			if fault := trial.Faults[0]; fault.Assisted != assisted || fault.OutageSeconds == 0 || fault.AtRisk == 0 {
				t.Errorf("%+v", fault)
			}
		})
	}
}

func TestAPartitionNeedsContainers(t *testing.T) {
	t.Parallel()
	trial := trialOf(t, all.Backends, runner.Selection{Backends: []string{"nats"}, Nodes: 3}, "partition@1s,for=8s")
	if brokertest.InContainers() {
		expect(t, trial, results.Kept, false)
	} else if !strings.Contains(trial.Reason, "--launcher container") {
		t.Errorf("%s: %s", trial.Status, trial.Reason)
	}
}

func TestABrokerThatCannotStartFailsWithItsLog(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/bin/sh"); err != nil {
		t.Skip(err)
	}
	doomed := nats.Backend
	doomed.Program = func(target backends.Target) backends.Program {
		program := nats.Backend.Program(target)
		program.Recipe = func(site backends.Site) backends.Recipe {
			return backends.Recipe{Command: []string{"/bin/sh", "-c", "echo bad config near " + site.Password + "; exit 1"}}
		}
		return program
	}
	trial := trialOf(t, []backends.Backend{doomed}, runner.Selection{}, "none")
	if trial.Status != results.Failed || len(trial.Logs) != 1 || !strings.Contains(trial.Logs[0], "bad config near xxxxx") {
		t.Errorf("%s: %s, %q", trial.Status, trial.Reason, trial.Logs)
	}
}
