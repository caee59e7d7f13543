package engine_test

import (
	"bytes"
	"io"
	"slices"
	"sync"
	"testing"
	"time"

	"mqbench/internal/engine"
	"mqbench/internal/fake"
	"mqbench/results"
)

// share is one process's idea of its place, and of the time.
type share struct {
	index  int
	offset time.Duration
	broker *fake.Broker
}

func threeOn(broker *fake.Broker) []share {
	return []share{{0, 0, broker}, {1, 0, broker}, {2, 0, broker}}
}

func runShards(t *testing.T, shares []share, settings ...string) []engine.Part {
	parts, start := make([]engine.Part, len(shares)), time.Now().Add(time.Second)
	var shards sync.WaitGroup
	for i, s := range shares {
		var saved bytes.Buffer
		p := plan(t, s.broker, append([]string{"rate=900", "producers=3", "consumers=3", "warmup=2s", "duration=2s"}, settings...)...)
		p.Shard = &engine.Shard{Index: s.index, Count: 3, Start: start.Add(s.offset), Trial: 7, Ledger: &saved}
		shards.Go(func() {
			parts[i] = engine.Part{Shard: s.index, Trial: run(t, p), Open: func() (io.ReadCloser, error) {
				return io.NopCloser(bytes.NewReader(saved.Bytes())), nil
			}}
		})
	}
	shards.Wait()
	return parts
}

func wantInvalid(t *testing.T, trial results.Trial, reason string) {
	t.Helper()
	want(t, "status", trial.Status, results.Invalid)
	want(t, "verdict", trial.Verdict, results.Inconclusive)
	want(t, "lost", trial.Messages.Lost, 0)
	contains(t, trial.Reason, reason)
}

func TestOnlyTheJoinJudgesAndItCountsExactly(t *testing.T) {
	t.Parallel()
	broker := &fake.Broker{Fate: func(n int64) fake.Fate { return fake.Fate{Drop: n%500 == 7, Repeat: n%700 == 3} }}
	parts := runShards(t, threeOn(broker))
	var timed int64
	for _, part := range parts {
		want(t, "a shard's verdict", part.Verdict, results.Inconclusive)
		want(t, "a shard's loss", part.Messages.Lost+part.Messages.Unseen+part.Messages.Foreign, 0)
		timed += part.Latency.EndToEnd.Count
	}
	trial := engine.Join(parts, 3, nil)
	m := trial.Messages
	want(t, "messages", [4]int64{m.Confirmed, m.Lost, m.Duplicated, m.Delivered}, [4]int64{3600, 8, 6, 3592})
	want(t, "verdict", trial.Verdict, results.Broken)
	want(t, "ranges lost", len(trial.Losses), 8)
	atLeast(t, "the rate without duplicates", 900, trial.Rate.Delivered)
	want(t, "offered", trial.Rate.Offered, 900)
	want(t, "timed", trial.Latency.EndToEnd.Count, timed)
	want(t, "only a sample was timed", timed > 0 && timed < 1500 && hasNote(trial, "sampled"), true)
	atLeast(t, "missing from the sample", trial.Latency.EndToEnd.Missing, 1)
	want(t, "queues left", broker.Queues(), 0)

	wantInvalid(t, engine.Join(parts[:2], 3, []string{"shard 2 is missing"}), "shard 2 is missing")
	parts[1].Open = func() (io.ReadCloser, error) { return io.NopCloser(&bytes.Buffer{}), nil }
	wantInvalid(t, engine.Join(parts, 3, nil), "shard 1 has no usable ledger")
}

func TestShardsAtMaxRateLoseNothingAndBoundTheBacklog(t *testing.T) {
	t.Parallel()
	trial := engine.Join(runShards(t, threeOn(&fake.Broker{}), "rate=max", "handler=2ms", "client.window=20", "client.prefetch=5"), 3, nil)
	want(t, trial.Reason+trial.Finding, trial.Verdict, results.Kept)
	want(t, "delivered", trial.Messages.Delivered, trial.Messages.Confirmed)
	if most := slices.Max(trial.Series.Backlog); most > 2000 {
		t.Errorf("the backlog reached %d", most)
	}
}

func TestShardsAtMaxRateCountTheWarmUpsBacklog(t *testing.T) {
	t.Parallel()
	// That backlog outlasts the window.
	trial := engine.Join(runShards(t, threeOn(&fake.Broker{}), "rate=max", "handler=10ms", "client.window=500", "client.batch=5", "client.prefetch=5"), 3, nil)
	want(t, trial.Reason, trial.Status, results.OK)
	atLeast(t, "delivered", trial.Rate.Delivered, 30)
	atLeast(t, "what three handlers can do", 303, trial.Rate.Delivered)
}

func TestShardsNoticeABrokerThatStopsServing(t *testing.T) {
	t.Parallel()
	parts := runShards(t, threeOn(&fake.Broker{}))
	want(t, "status", engine.Join(parts, 3, nil).Status, results.OK)
	parts[0].Share.Drained = false
	contains(t, engine.Join(parts, 3, nil).Reason, "stopped serving")
}

func TestAShardOutOfStepIsNamedAndNothingIsLost(t *testing.T) {
	t.Parallel()
	for reason, change := range map[string]func([]share) []share{
		"shard 1 was late: it began":  func(s []share) []share { s[1].offset = -time.Minute; return s },
		"shard 1 was late: its clock": func(s []share) []share { s[1].offset = 3 * time.Second; return s },
		"shard 1 shared no messages":  func(s []share) []share { s[1].broker = &fake.Broker{}; return s },
		"shard 1 is repeated":         func(s []share) []share { return append(s, s[1]) },
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			parts := runShards(t, change(threeOn(&fake.Broker{})), "drain=1s")
			wantInvalid(t, engine.Join(parts[:3], 3, nil), reason)
		})
	}
}

func TestShardsDoNotCallAMuteBrokersMessagesLost(t *testing.T) {
	t.Parallel()
	from := time.Now().Add(4 * time.Second)
	broker := &fake.Broker{Mute: func() bool { return time.Now().After(from) }}
	trial := engine.Join(runShards(t, threeOn(broker), "drain=1s"), 3, nil)
	want(t, "verdict", trial.Verdict, results.Inconclusive)
	want(t, "lost", trial.Messages.Lost, 0)
	atLeast(t, "unseen", trial.Messages.Unseen, 1)
}
