package workloads

import (
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/results"
)

func TestClientDefaults(t *testing.T) {
	for keys, want := range map[string][4]int{
		"":                                     {500, 2000, 1000, 500},
		"size: 1MiB, producers: 4":             {8, 8, 32, 32},
		"size: 64MiB":                          {1, 1, 1, 1},
		"queues: 100, consumers: 10":           {327, 327, 32, 32},
		"handler: 100ms":                       {500, 2000, 25, 25},
		"client: {window: 1, prefetch: 10}":    {1, 1, 10, 10},
		"client: {batch: 5000, ack_batch: 2k}": {5000, 5000, 2000, 2000},
		"handler: 1s, client: {lease: 1 min}":  {500, 2000, 15, 15},
		"sizes: [{size: 100, weight: 99}, {size: 1MiB, weight: 1}]": {32, 32, 32, 32},
	} {
		c := oneWorkload(t, keys).Client
		same(t, [4]int{c.Batch, c.Window, c.Prefetch, c.AckBatch}, want)
	}
}

func TestZerosThatMeanSomethingStay(t *testing.T) {
	w := oneWorkload(t, "warmup: 0s, consumers: 0, client: {linger: 0}")
	same(t, []int{int(w.Warmup), w.Consumers, int(w.Client.Linger), w.Partitions}, []int{0, 0, 0, 1})

	w = oneWorkload(t, "handler: 1s, classes: [{name: free, share: 3, handler: 0s}, {name: usual, share: 1}]")
	same(t, w.meanHandling(), 250*time.Millisecond)
}

func TestCompleteTwiceChangesNothing(t *testing.T) {
	w := oneWorkload(t, `steps: [{from: 0, to: 100, for: 10s}, {rate: 200, for: 5s}], routes: [a, b], bindings: [a, "*"], faults: delay@1s`)
	again, err := w.Complete()
	if err != nil {
		t.Fatal(err)
	}
	same(t, again, w)
	same(t, w.Length(), 17*time.Second)
	same(t, w.Faults, []Fault{{Kind: Delay, At: time.Second, For: 3 * time.Second, Latency: 50 * time.Millisecond}})
	same(t, w.Load(), results.Load{
		Mode: results.ModeFixed, Rate: 100, SizeBytes: 1024, Producers: 1, Consumers: 2, Copies: 1.5, Faults: []string{"delay"},
	})
}

func TestCompleteChecksWorkloadsMadeInCode(t *testing.T) {
	for cause, change := range map[string]func(*Workload){
		"consumers: -1":    func(w *Workload) { w.Consumers = -1 },
		"rate":             func(w *Workload) { w.Rate.PerSecond = math.NaN() },
		"at least 1":       func(w *Workload) { w.Queues = 0 },
		"at least 40B":     func(w *Workload) { w.Size = 0 },
		"steps do not mix": func(w *Workload) { w.Rate, w.Steps = Rate{Max: true}, []Step{{1, 1, time.Second}} },
		"faults.kind":      func(w *Workload) { w.Faults = []Fault{{Kind: "melt"}} },
	} {
		w := Default()
		change(&w)
		_, err := w.Complete()
		wantError(t, err, cause)
	}
}

func TestContradictionsAreRefused(t *testing.T) {
	for keys, cause := range map[string]string{
		"client: {prefetch: 10, ack_batch: 50}":                           "ack_batch 50 ... prefetch 10",
		"client: {window: 10, batch: 50}":                                 "batch 50 ... window 10",
		"size: 16MiB, client: {window: 1000}":                             "memory limit of 4GiB",
		"size: 16MiB, client: {prefetch: 1000}":                           "memory limit of 4GiB",
		"queues: 1000, producers: 1000":                                   "limit of 200000",
		"queues: 1000, partitions: 10000":                                 "limit of 1000000",
		"keys: 1000001":                                                   "limit of 1000000",
		"keys: {distribution: zipf}":                                      "needs keys.count",
		"size: 39":                                                        "40B",
		"partitions: 0":                                                   "under the least",
		"rate: 5, steps: [{rate: 1, for: 1s}]":                            "steps does not mix with rate",
		"count: 5, duration: 1s":                                          "does not mix",
		"steps: [{rate: 0, for: 1s}]":                                     "every rate is 0",
		"steps: [{to: 5, for: 1s}]":                                       "either rate, or from and to",
		"steps: [{rate: 5, to: 5, for: 1s}]":                              "either rate, or from and to",
		"sizes: [{min: 2KB, max: 1KB, weight: 1}]":                        "min 2KB is over max 1KB",
		"routes: [a.b], bindings: [a.c]":                                  "matches no binding",
		"routes: [a]":                                                     "need each other",
		"routes: a, bindings: [a, a], subscriptions: 1":                   "2 bindings",
		`routes: a, bindings: "#"`:                                        "stands for a word",
		"headers: {Trace-Id: x}":                                          "a-z",
		"rate: max, backlog: 1GiB":                                        "fixed rate",
		"backlog: 100":                                                    "less than one message",
		"rate: search, consumers: 0":                                      "needs consumers",
		"max_deliveries: 2":                                               "fails: always",
		"classes: [{name: a}]":                                            "share is missing",
		"subscriptions: 2, classes: [{name: a, share: 1, fails: always}]": "one subscription",
		"ack_before: yes, classes: [{name: a, share: 1, fails: once}]":    "ack_before",
		"faults: kill@10s":                                                "inside the measured window",
		"faults: kill@5":                                                  "needs a unit",
		"faults: kil@5s":                                                  "not one of kill",
		"faults: [{kind: kill}]":                                          "at is missing",
		"faults: [kill@1s,for=2s]":                                        "needs quotes",
		`faults: "kill@1s,for=0s"`:                                        "under the least",
		`faults: "kill@1s,fr=2s"`:                                         "nearest is for",
		`faults: "kill@1s,for=2s,for=3s"`:                                 "each key once",
		`faults: "pause@1s,for=ever"`:                                     "only a kill",
		`faults: "kill@1s,latency=1s"`:                                    "only a delay",
		`faults: "delay@1s,node=leader"`:                                  "no node",
		"faults: [pause@1s, kill@3s]":                                     "overlaps",
		`faults: ["kill@1s,for=ever", kill@8s]`:                           "overlaps",
		`faults: "kill@1s,every=2s,jitter=1.5s"`:                          "overlaps",
		`faults: ["kill@0s,every=3s", kill@6.5s]`:                         "overlaps",
		`duration: 1h, faults: "consumer-crash@0s,every=1ms"`:             "limit of 10000",
		"faults: kill@1s, rate: search":                                   "do not mix",
		"faults: kill@1s, count: 10":                                      "do not mix",
		"faults: kill@1s, backlog: 1MiB":                                  "do not mix",
	} {
		t.Run(keys, func(t *testing.T) {
			_, err := openText(t, "workloads: [{"+keys+"}]")
			wantError(t, err, "s.yaml:1: ... "+cause)
		})
	}
}

func TestWhatABrokerIsAskedFor(t *testing.T) {
	w := oneWorkload(t, "consumers: 3, headers: {a: secret}, classes: [{name: a, share: 9, priority: 4}, {name: b, share: 1, fails: always}]")
	same(t, w.Queue("q"), backends.Queue{
		Name: "q", Partitions: 3, Subscriptions: make([]backends.Subscription, 1), Lease: 10 * time.Second, Priorities: 5, MaxDeliveries: 3,
	})
	same(t, w.Needs(), []backends.Feature{backends.Priority, backends.DeadLetter, backends.Retry, backends.Headers})
	settings := w.Settings()
	same(t, []string{settings["name"], settings["client.linger"], settings["size"], settings["headers.a"]}, []string{"", "0s", "1KiB", "6B"})
}

func TestTimeline(t *testing.T) {
	w := oneWorkload(t, `duration: 33s, faults: ["pause@6s,for=1s", "kill@1s,every=10s,jitter=2s"]`)
	first := w.Timeline(1)
	same(t, first, w.Timeline(1))
	moved := false
	for seed := range uint64(50) {
		timeline := w.Timeline(seed)
		same(t, len(timeline), 4)
		for i, earliest := range []int{1, 6, 11, 21} {
			if late := timeline[i].At - time.Duration(earliest)*time.Second; late < 0 || late > 2*time.Second || timeline[i].Every != 0 {
				t.Errorf("seed %d: fault %d is %v", seed, i, timeline[i])
			}
		}
		moved = moved || timeline[0].At != first[0].At
	}
	same(t, moved, true)
}

func TestSamplesAreFoundFromTheSuiteFile(t *testing.T) {
	dir := t.TempDir()
	for name, size := range map[string]int{"one/a.json": 10, "one/b.json": 100, "one/.hidden": 999, "c.bin": 160, "d.txt": 5000} {
		writeFile(t, filepath.Join(dir, name), strings.Repeat("x", size))
	}
	s, err := Open(writeFile(t, filepath.Join(dir, "s.yaml"), `workloads: [{samples: [one, "*.bin"]}, {sweep: {samples: [one, d.txt]}}]`))
	if err != nil {
		t.Fatal(err)
	}
	w := s.Workloads[0]
	same(t, []int{len(w.Samples), w.MeanSize(), w.MaxSize()}, []int{3, (MinSize + 100 + 160) / 3, 160})
	checkRoundTrip(t, s)

	t.Chdir(dir)
	same(t, oneWorkload(t, "size: 1KiB", flagged("samples", "d.txt")).MaxSize(), 5000)
	_, err = openText(t, "workloads: [{samples: d.txt}]")
	wantError(t, err, "found no file")
}
