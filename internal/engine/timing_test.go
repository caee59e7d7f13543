package engine_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/internal/engine"
	"mqbench/internal/fake"
	"mqbench/results"
	"mqbench/workloads"
)

// These tests assert only what a slow machine cannot make false.

func TestAStallIsNotOmitted(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, fated(func(n int64) fake.Fate {
		if n == 200 {
			return fake.Fate{Block: time.Second}
		}
		return fake.Fate{}
	}), "rate=1000", "duration=3s"))
	want(t, "timed", trial.Latency.EndToEnd.Count, 3000)
	atLeast(t, "p99", trial.Latency.EndToEnd.P99, 950_000)
	atLeast(t, "p90", trial.Latency.EndToEnd.P90, 650_000)
	if lag, confirm := trial.Latency.ScheduleLag, trial.Latency.Confirm; lag.P90 <= confirm.P50 {
		t.Errorf("the stall belongs in the schedule lag: lag p90 %d, confirm p50 %d", lag.P90, confirm.P50)
	}
}

func TestWarmUpEntersNoFigureHoweverLateItComes(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, fated(func(n int64) fake.Fate {
		if n < 100 {
			return fake.Fate{Delay: 600 * time.Millisecond}
		}
		return fake.Fate{}
	}), "rate=200", "warmup=500ms"))
	want(t, "delivered", trial.Messages.Delivered, 300)
	want(t, "timed", trial.Latency.EndToEnd.Count, 200)
	atLeast(t, "the offered rate", trial.Rate.Offered, trial.Rate.Delivered)
}

func TestAMessageThatNeverComesIsInfinitelyLate(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, fated(func(n int64) fake.Fate { return fake.Fate{Drop: n%50 == 0} }), "rate=500"))
	want(t, "missing", trial.Latency.EndToEnd.Missing, 10)
	want(t, "strict p99", trial.Latency.EndToEnd.Strict(99), math.Inf(1))
}

func TestRejectionsDoNotLookLikeSpeed(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, fated(func(n int64) fake.Fate {
		if n%2 == 0 {
			return fake.Fate{Outcome: backends.Rejected(errors.New("full"))}
		}
		return fake.Fate{Delay: 20 * time.Millisecond}
	}), "rate=400"))
	want(t, "rejected", trial.Messages.Rejected, 200)
	atLeast(t, "half the rate", 200, trial.Rate.Confirmed)
	atLeast(t, "median", trial.Latency.Confirm.P50, 20_000)
	want(t, "status", trial.Status, results.Invalid)
	contains(t, trial.Reason, "full")
}

func TestWorkInFlightIsBoundedWhenConfirmsStop(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, fated(func(n int64) fake.Fate { return fake.Fate{Silent: n >= 100, Drop: n >= 100} }),
		"rate=20000", "size=10KiB", "client.window=200", "drain=1s", "client.timeout=30s"))
	m := trial.Messages
	want(t, "confirmed, unknown, unsent", [3]int64{m.Confirmed, m.Unknown, m.Unsent}, [3]int64{100, 200, 19700})
	want(t, "missing", trial.Latency.EndToEnd.Missing, 19900)
	want(t, "status", trial.Status, results.Invalid)
}

func TestMaxIsARateThatConsumersSustain(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, &fake.Broker{}, "rate=max", "warmup=300ms", "handler=1ms", "client.window=20", "client.prefetch=10"))
	want(t, "verdict", trial.Verdict, results.Kept)
	atLeast(t, "what one handler can do", 1000, trial.Rate.Delivered)
	atLeast(t, "the bound on what is sent", 2000, trial.Messages.Sent)
}

func TestMaxGoesOnWhenMessagesAreLost(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, fated(func(n int64) fake.Fate { return fake.Fate{Drop: n < 50} }),
		"rate=max", "count=100", "client.window=10", "client.prefetch=10"))
	want(t, "lost and delivered", [2]int64{trial.Messages.Lost, trial.Messages.Delivered}, [2]int64{50, 50})
}

func TestSlowConsumersAreNoted(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, &fake.Broker{}, "rate=200", "handler=10ms"))
	// A busy machine may miss the rate as well, which changes nothing here.
	want(t, "note", hasNote(trial, engine.NoteBacklogGrew) || trial.Status == results.Invalid, true)
	atLeast(t, "p99", trial.Latency.EndToEnd.P99, 900_000)
}

func TestASteadyLatencyIsNoOverload(t *testing.T) {
	t.Parallel()
	slow := fated(func(int64) fake.Fate { return fake.Fate{Delay: 900 * time.Millisecond} })
	trial := run(t, plan(t, slow, "rate=100", "warmup=1s", "duration=20s"))
	want(t, trial.Reason, trial.Status, results.OK)
	want(t, "note", hasNote(trial, engine.NoteBacklogGrew), false)
}

func TestABacklogFromWarmUpDoesNotExcuseItsGrowth(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, &fake.Broker{}, "rate=300", "handler=10ms", "warmup=1s", "duration=5s"))
	want(t, "note", hasNote(trial, engine.NoteBacklogGrew) || trial.Status == results.Invalid, true)
}

func TestConsumersStillOnTheWarmUpHaveARate(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, &fake.Broker{}, "rate=100", "handler=20ms", "warmup=2s", "duration=2s"))
	atLeast(t, "delivered", trial.Rate.Delivered, 10)
	atLeast(t, "what the handler can do", 51, trial.Rate.Delivered)
}

func TestLingerFillsBatches(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, &fake.Broker{}, "rate=100", "client.linger=200ms"))
	want(t, "delivered", trial.Messages.Delivered, 100)
	atLeast(t, "lag", trial.Latency.ScheduleLag.Max, 200_000)
}

func TestStepsSendExactlyWhatIsDue(t *testing.T) {
	t.Parallel()
	trial := run(t, changed(t, plan(t, &fake.Broker{}, "producers=5"), func(w *workloads.Workload) {
		w.Rate, w.Duration = workloads.Rate{}, 0
		on := workloads.Step{From: 100, To: 100, For: 500 * time.Millisecond}
		w.Steps = []workloads.Step{on, {For: 500 * time.Millisecond}, on, {For: 200 * time.Millisecond}}
	}))
	want(t, "sent", trial.Messages.Sent, 100)
}

func TestBacklogIsFilledAndDrained(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, &fake.Broker{}, "rate=100", "backlog=1MB", "queues=2"))
	want(t, "verdict", trial.Verdict, results.Kept)
	want(t, "drained", trial.Backlog.Drained, true)
	atLeast(t, "messages", trial.Backlog.Messages, 10_000)
	want(t, "timed", trial.Latency.EndToEnd.Count, 100)
}

func TestAThousandClientsOnAHundredQueues(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, &fake.Broker{}, "rate=5000", "queues=100", "producers=10", "consumers=10"))
	want(t, "delivered", trial.Messages.Delivered, 5000)
}

func TestABacklogDoesNotHideTheWindowsSlowestMessages(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, &fake.Broker{}, "rate=40", "handler=40ms", "backlog=500B", "drain=1s"))
	want(t, "timed", trial.Latency.EndToEnd.Count, 40)
	atLeast(t, "max", trial.Latency.EndToEnd.Max, 500_000)
}

func TestByCountASlowConsumerDoesNotLowerTheOfferedRate(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, &fake.Broker{}, "rate=100", "count=100", "handler=20ms"))
	want(t, "offered", math.Round(trial.Rate.Offered), 100)
	atLeast(t, "what the handler can do", 51, trial.Rate.Delivered)
}
