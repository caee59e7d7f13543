package workloads

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const ombSample = `name: 3 topics / 2 groups
topics: 3
partitionsPerTopic: 16
producersPerTopic: 4
subscriptionsPerTopic: 2
consumerPerSubscription: 5
producerRate: 50000
messageSize: 100
testDurationMinutes: 5
`

func TestOMBKeysAreMapped(t *testing.T) {
	s := mustOpen(t, ombSample+"keyDistributor: KEY_ROUND_ROBIN\nuseRandomizedPayloads: true\nrandomBytesRatio: 0.7\nconsumerBacklogSizeGB: 2",
		flagged("rate", "100"))
	w := s.Workloads[0]
	same(t, []int{w.Queues, w.Partitions, w.Producers, w.Subscriptions, w.Consumers}, []int{3, 16, 4, 2, 5})
	same(t, []any{w.Name, w.Size, w.Compressibility, w.Backlog, w.Keys, w.Duration, w.Warmup, w.MeanRate()},
		[]any{"s", Size(100), 0.3, Size(2 << 30), Keys{10000, "round-robin"}, 5 * time.Minute, time.Minute, 100.0})
	for _, note := range []string{"topics 3 becomes queues: 3", "producerRate 50000 is replaced by --rate 100"} {
		same(t, strings.Contains(strings.Join(s.Notes, "\n"), note), true)
	}
	for rate, want := range map[string]Rate{"0": {Search: true}, "10000000": {Max: true}, "2000000": {PerSecond: 2e6}} {
		same(t, mustOpen(t, strings.Replace(ombSample, "50000", rate, 1)).Workloads[0].Rate, want)
	}
	same(t, mustOpen(t, ombSample+"messageSizeDistribution: {0-256: 3, 1KB-1MB: 1, 5-6: 0}").Workloads[0].Sizes,
		[]WeightedSize{{MinSize, 256, 3}, {1 << 10, 1 << 20, 1}})

	_, err := openText(t, ombSample+"keyDistributer: NO_KEY")
	wantError(t, err, "s.yaml:10: ... nearest is keyDistributor")
}

func TestOMBPayloadFile(t *testing.T) {
	dir := t.TempDir()
	path := writeFile(t, filepath.Join(dir, "workloads", "w.yaml"), ombSample+"payloadFile: payload/p.data")
	_, err := Open(path)
	wantError(t, err, "w.yaml:10: payloadFile: found neither")
	_, err = Open(path, flagged("size", "64"))
	same(t, err, nil)

	payload := writeFile(t, filepath.Join(dir, "payload", "p.data"), "short")
	_, err = Open(path)
	wantError(t, err, "5 bytes, but messageSize is 100")

	writeFile(t, payload, strings.Repeat("x", 100))
	s, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	same(t, s.Workloads[0].Samples, []string{payload})
}

func TestOMBCorpus(t *testing.T) {
	paths, _ := filepath.Glob("../../shared/omb/workloads/*.yaml")
	if len(paths) == 0 {
		t.Skip("the OpenMessaging workload files are not beside the repository")
	}
	refused := 0
	for _, path := range paths {
		s, err := Open(path)
		if err != nil {
			refused++
			wantError(t, err, "topics ... over the limit of 20000")
			if s, err = Open(path, flagged("queues", "2"), flagged("rate", "100")); err != nil {
				t.Fatal(err)
			}
		}
		checkRoundTrip(t, s)
	}
	same(t, []int{len(paths), refused}, []int{130, 25})
}
