package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/backends/kafka"
	"mqbench/backends/postgres"
	"mqbench/backends/rabbitmq"
	"mqbench/internal/brokertest"
	"mqbench/results"
)

// shardAndWhole runs a load as four processes, into 0 to 3, and as one, into whole.
func shardAndWhole(t *testing.T, backend backends.Backend, url string) (dir string) {
	endpoint := brokertest.Start(t, backend, backends.Target{Durability: backends.Written}).Endpoint
	load := []string{
		"run", "load.yaml", "-b", backend.Name + "=" + fmt.Sprintf(url, backends.User, endpoint.Password, endpoint.Addresses[0]),
		"--producers", "4", "--consumers", "4", "--threshold", "lost==0",
	}
	// The load stops before the window does, so that the rates do not depend on the machine's speed.
	dir = t.TempDir()
	suite := "defaults: {warmup: 8s, steps: [{rate: 100, for: 6s}, {rate: 0, for: 6s}]}"
	if err := os.WriteFile(filepath.Join(dir, "load.yaml"), []byte(suite), 0o600); err != nil {
		t.Fatal(err)
	}
	start := time.Now().Add(15 * time.Second).Format(time.RFC3339)
	var shards []*invocation
	for i := range 4 {
		place := []string{"--shard", fmt.Sprint(i, "/4"), "--run-id", "test", "--start-at", start, "--out", fmt.Sprint(i)}
		shards = append(shards, prepare(t, dir, slices.Concat(load, place)...))
		if err := shards[i].Start(); err != nil {
			t.Fatal(err)
		}
	}
	shards[1].finish(t)
	mqbench(t, dir, append(load, "--out", "whole")...).expect(t, 0)
	for _, shard := range shards {
		shard.finish(t).expect(t, 0, "mqbench merge")
	}
	return dir
}

func TestFourShardsAgreeWithOneProcess(t *testing.T) {
	t.Parallel()
	for url, backend := range map[string]backends.Backend{
		"kafka://%s:%s@%s": kafka.Backend, "amqp://%s:%s@%s": rabbitmq.Backend, "postgres://%s:%s@%s/postgres": postgres.Backend,
	} {
		t.Run(backend.Name, func(t *testing.T) {
			t.Parallel()
			dir := shardAndWhole(t, backend, url)
			mqbench(t, dir, "merge", "3", "1", "0", "2", "--out", "merged").expect(t, 0, "kept", "both sent and received")
			merged, whole := load(t, dir, "merged"), load(t, dir, "whole").Trials[0]
			got := merged.Trials[0]
			if got.Messages != whole.Messages || got.Messages.Delivered != 1400 || merged.Thresholds[0].Outcome != results.Passed {
				t.Errorf("merged %+v\nwhole  %+v", got.Messages, whole.Messages)
			}
			if math.Abs(got.Rate.Delivered/whole.Rate.Delivered-1) > 0.02 || got.Latency.EndToEnd.Count == 0 {
				t.Errorf("merged %+v with %d timed, whole %+v", got.Rate, got.Latency.EndToEnd.Count, whole.Rate)
			}
			checkBadSets(t, dir)
		})
	}
}

func checkBadSets(t *testing.T, dir string) {
	other := load(t, dir, "2")
	other.Shard.RunID, other.Shard.Plan = "other", "other"
	if err := other.Save(filepath.Join(dir, "other")); err != nil {
		t.Fatal(err)
	}
	invalid := func(want string, shards ...string) {
		out := t.TempDir()
		mqbench(t, dir, slices.Concat([]string{"merge", "--out", out}, shards)...).expect(t, 1, want)
		if run := load(t, out); run.Trials[0].Status != results.Invalid || run.Trials[0].Messages.Lost > 0 || run.Thresholds[0].Outcome != results.NoData {
			t.Errorf("%s: %s, %+v, %+v", want, run.Trials[0].Status, run.Trials[0].Messages, run.Thresholds)
		}
	}
	invalid("shard 2 is missing", "0", "1", "3")
	invalid("may remain", "1", "2", "3")
	invalid("shard 1 is repeated", "0", "1", "1", "2", "3")
	invalid("shard 2 is mismatched: other has another --run-id", "0", "1", "other", "3")
	mqbench(t, dir, "merge", "0", "whole").expect(t, 2, "not a shard")
	mqbench(t, dir, "compare", "0", "whole").expect(t, 2, "merge")
	mqbench(t, dir, "merge", "0", "1", "2", "3", "--out", "0").expect(t, 2, "never overwrites")
	if err := os.Remove(filepath.Join(dir, "3", "ledger-1.gz")); err != nil {
		t.Fatal(err)
	}
	invalid("shard 3 has no usable ledger", "0", "1", "2", "3")
}

func TestWhatCannotBeShardedIsRefused(t *testing.T) {
	t.Parallel()
	shard := func(more ...string) *invocation {
		return mqbench(t, t.TempDir(), append([]string{"run", "--shard", "0/4", "--run-id", "a", "--start-at", "2020-01-01T00:00:00Z"}, more...)...)
	}
	const url = "kafka=kafka://127.0.0.1:1"
	shard("-b", url, "--dry-run").expect(t, 0, "4 producers, 4 consumers", "one in each of the 4 shards")
	shard("-b", url).expect(t, 1, "late")
	for want, more := range map[string][]string{
		"give nats a URL": {"-b", "nats", "--rate", "10"}, "searching": {"-b", url, "--rate", "search"},
		"a duration": {"-b", url, "--count", "5"}, "faults": {"-b", url, "--fault", "consumer-crash@1s"},
		"backlog": {"-b", url, "--backlog", "1MiB"}, "it has 2 and 4": {"-b", url, "--producers", "2"},
		"fewer partitions": {"-b", url, "--partitions", "2"}, "want I/N": {"-b", url, "--shard", "4/4"},
		"--run-id": {"-b", url, "--run-id", "../x"}, "its zone": {"-b", url, "--start-at", "12:00"},
		"more than a day": {"-b", url, "--start-at", "2999-01-01T00:00:00Z"}, "does not apply": {"features", "-b", url},
	} {
		shard(more...).expect(t, 2, want)
	}
	mqbench(t, t.TempDir(), "run", "--shard", "0/2").expect(t, 2, "go together")
}
