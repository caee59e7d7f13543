package engine_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/internal/engine"
	"mqbench/internal/fake"
	"mqbench/results"
	"mqbench/workloads"
)

func TestVerdictsFollowThePromise(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault   string
		level   backends.Durability
		nodes   int
		forget  bool
		verdict results.Verdict
	}{
		"synced keeps":              {"power-cut@1s", backends.Synced, 1, false, results.Kept},
		"synced forgets":            {"power-cut@1s", backends.Synced, 1, true, results.Broken},
		"written forgets to a kill": {"kill@1s", backends.Written, 1, true, results.Broken},
		"written forgets to a cut":  {"power-cut@1s", backends.Written, 1, true, results.NotPromised},
		"written is lucky":          {"power-cut@1s", backends.Written, 1, false, results.NotPromised},
		"one node of three":         {"power-cut@1s,node=leader", backends.Written, 3, true, results.Broken},
		"all three nodes":           {"power-cut@1s,node=all", backends.Written, 3, true, results.NotPromised},
		"none forgets":              {"kill@1s", backends.None, 1, true, results.NotPromised},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			broker := &fake.Broker{}
			p := plan(t, broker, "rate=200", "warmup=1500ms", "duration=2s", "faults="+c.fault)
			p.Target.Durability, p.Target.Nodes, p.Injector = c.level, c.nodes, crash(broker, c.forget, 300*time.Millisecond)
			trial := run(t, p)
			want(t, "verdict", trial.Verdict, c.verdict)
			want(t, "status", trial.Status, results.OK)
			fault := trial.Faults[0]
			atLeast(t, "at risk", fault.AtRisk, 100)
			atLeast(t, "consumers' outage", fault.ConsumerOutageSeconds, 0.29)
			atLeast(t, "producers' outage", fault.ProducerOutageSeconds, 0.25)
			atLeast(t, "reconnects", trial.Harness.Reconnects, 1)
			if !c.forget {
				want(t, "lost", trial.Messages.Lost, 0)
				// What waited out the hold is not timed, and is not missing either.
				atLeast(t, "the messages after the fault", 200, trial.Latency.EndToEnd.Count)
				atLeast(t, "the unknown sends", trial.Messages.Unknown, trial.Latency.EndToEnd.Missing)
				return
			}
			atLeast(t, "lost", trial.Messages.Lost, fault.AtRisk)
			atLeast(t, "the age of the first loss", *trial.Losses[0].FirstBeforeFaultSeconds, 0.5)
		})
	}
}

func TestAFaultWithNothingAtRiskIsInconclusive(t *testing.T) {
	t.Parallel()
	broker := &fake.Broker{}
	p := plan(t, broker, "rate=0.01", "duration=4s", "faults=kill@3s")
	p.Injector = crash(broker, true, 0)
	trial := run(t, p)
	want(t, "at risk", trial.Faults[0].AtRisk, 0)
	want(t, "verdict", trial.Verdict, results.Inconclusive)
}

func TestOneKindOfFaultDoesNotVouchForAnother(t *testing.T) {
	t.Parallel()
	broker := &fake.Broker{}
	p := changed(t, plan(t, broker, "duration=9s", "faults=kill@2s"), func(w *workloads.Workload) {
		w.Rate, w.Duration = workloads.Rate{}, 0
		w.Steps = []workloads.Step{{From: 100, To: 100, For: time.Second}, {For: 8 * time.Second}}
		w.Faults = append(w.Faults, w.Faults[0])
		w.Faults[1].Kind, w.Faults[1].At = workloads.PowerCut, 8*time.Second
	})
	p.Injector = crash(broker, false, 0)
	trial := run(t, p)
	atLeast(t, "at risk in the kill", trial.Faults[0].AtRisk, 1)
	want(t, "verdict", trial.Verdict, results.Inconclusive)
}

func TestABrokerThatStaysDownIsAFinding(t *testing.T) {
	t.Parallel()
	broker := &fake.Broker{}
	p := plan(t, broker, "rate=200", "faults=kill@500ms", "drain=1s")
	p.Injector = script(func(_ context.Context, load engine.Load) error {
		broker.Crash(false)
		load.Struck()
		return engine.OutageError("it exited")
	})
	trial := run(t, p)
	want(t, "verdict", trial.Verdict, results.Inconclusive)
	contains(t, trial.Finding, "did not come back")
	want(t, "recovered", trial.Faults[0].Recovered, false)
	want(t, "lost", trial.Messages.Lost, 0)
	atLeast(t, "unseen", trial.Messages.Unseen, 1)
}

func TestAFaultThatFailsNeverCountsAsSurvived(t *testing.T) {
	t.Parallel()
	p := plan(t, &fake.Broker{}, "faults=pause@100ms")
	p.Injector = script(func(context.Context, engine.Load) error { return errors.New("no effect") })
	trial := run(t, p)
	want(t, "status", trial.Status, results.Failed)
	want(t, "verdict", trial.Verdict, results.Inconclusive)
}

func TestAllConsumersResumeAfterARestart(t *testing.T) {
	t.Parallel()
	broker := &fake.Broker{}
	p := plan(t, broker, "rate=500", "queues=10", "faults=kill@500ms")
	p.Injector = crash(broker, false, 200*time.Millisecond)
	trial := run(t, p)
	want(t, "verdict", trial.Verdict, results.Kept)
	atLeast(t, "reconnects", trial.Harness.Reconnects, 10)
}

func TestACrashLosesWhatWasAcknowledgedEarly(t *testing.T) {
	t.Parallel()
	for early, verdict := range map[string]results.Verdict{"false": results.Kept, "true": results.NotPromised} {
		t.Run(early, func(t *testing.T) {
			t.Parallel()
			p := plan(t, &fake.Broker{}, "rate=200", "faults=consumer-crash@300ms", "ack_before="+early)
			p.Injector = script(func(ctx context.Context, load engine.Load) error {
				load.CrashConsumers(ctx)
				load.Struck()
				load.StartConsumers()
				return nil
			})
			trial := run(t, p)
			want(t, "verdict", trial.Verdict, verdict)
			atLeast(t, "in hand", trial.Faults[0].AtRisk, 1)
			if early == "true" {
				want(t, "lost", trial.Messages.Lost, trial.Faults[0].AtRisk)
			}
		})
	}
}

func TestABrokerThatDiesUnaskedFailsTheTrial(t *testing.T) {
	t.Parallel()
	broker := &fake.Broker{}
	broker.Fate = func(n int64) fake.Fate {
		if n == 100 {
			broker.Crash(false)
		}
		return fake.Fate{}
	}
	trial := run(t, plan(t, broker, "rate=max", "client.window=1", "drain=1s"))
	want(t, "status", trial.Status, results.Failed)
	contains(t, trial.Reason, "stopped serving")
	want(t, "unknown", trial.Messages.Unknown, 1)
}

func TestALateFaultStillStrikesAndMixedPromisesAreNotExcused(t *testing.T) {
	t.Parallel()
	broker := &fake.Broker{}
	p := plan(t, broker, "rate=100", "duration=4s", "faults=kill@500ms", "faults=power-cut@3900ms")
	p.Target.Durability, p.Injector = backends.Written, crash(broker, true, 4*time.Second)
	trial := run(t, p)
	want(t, "verdict", trial.Verdict, results.Inconclusive)
	want(t, "faults", len(trial.Faults), 2)
	// Nothing is at risk twice.
	atLeast(t, "lost", trial.Messages.Lost, trial.Faults[0].AtRisk+trial.Faults[1].AtRisk)
	atLeast(t, "at risk the second time", trial.Faults[1].AtRisk, 1)
}
