package workloads

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const sweptSuite = `
targets:
  - NATS
  - label: pg
    backend: postgres
    sweep:
      durability: [synced, none]
      design: [tuned, textbook]
defaults:
  size: 2KiB
  client: {batch: 10}
workloads:
  - name: grid
    client: {window: 20}
    sweep:
      rate: [1k, max]
      client: {linger: [0s, 5 ms]}
  - sizes: [{min: 100, max: 300, weight: 1}]
    count: 50
thresholds:
  - lost=0
  - {rule: p99<1s, workloads: grid, targets: [pg, nats]}
`

func TestSweepsAndDefaults(t *testing.T) {
	s := mustOpen(t, sweptSuite)
	same(t, workloadNames(s), []string{
		"grid rate=1000 client.linger=0s", "grid rate=1000 client.linger=5ms",
		"grid rate=max client.linger=0s", "grid rate=max client.linger=5ms", "1000/s mixed",
	})
	linger, w := 0.005, s.Workloads[3]
	same(t, w.Point, []SweepValue{{"rate", "max", nil}, {"client.linger", "5ms", &linger}})
	same(t, []any{w.Family, w.Size, w.Client.Batch, w.Client.Window}, []any{"grid", Size(2048), 10, 20})
	same(t, s.Workloads[4].MeanSize(), 200)

	target := s.Targets[2]
	same(t, []string{s.Targets[0].Backend, target.Label, target.Options["design"], filepath.Base(target.Where)},
		[]string{"nats", "pg durability=synced design=textbook", "textbook", "s.yaml:4"})
	rule := s.Thresholds[1]
	same(t, []any{len(rule.Workloads), len(rule.Targets), filepath.Base(rule.Where)}, []any{4, 5, "s.yaml:22"})
	same(t, []any{s.Name, s.Trials, s.Seed}, []any{"s", 1, uint64(1)})
}

func TestSweepsOverStructuredValues(t *testing.T) {
	s := mustOpen(t, "workloads: [{sweep: {faults: [none, kill@1s], handler: [0s, {mean: 1ms, distribution: uniform}]}}]")
	same(t, s.Workloads[0].Name, "by faults and handler faults=none handler=0s")
	same(t, []any{len(s.Workloads[0].Faults), len(s.Workloads[3].Faults), s.Workloads[3].Handler},
		[]any{0, 1, Handler{"uniform", time.Millisecond}})
}

func TestOverrides(t *testing.T) {
	s := mustOpen(t, sweptSuite, flagged("rate", "9"), flagged("rate", "50"), flagged("size", "64"), flagged("duration", "5s"),
		flagged("client.linger", "1ms"), flagged("faults", "kill@1s"), flagged("faults", "Power_Cut@3s,for=ever,node=leader"))
	same(t, workloadNames(s), []string{"grid", "50/s 64B kill power-cut"})
	for _, w := range s.Workloads {
		same(t, []any{w.MeanRate(), w.MaxSize(), w.Count, w.Duration, w.Client.Batch}, []any{50.0, 64, int64(0), 5 * time.Second, 10})
		same(t, w.Load().Faults, []string{"kill", "power-cut leader for good"})
	}
	same(t, oneWorkload(t, "steps: [{rate: 5, for: 1s}]", flagged("rate", "max")).Rate, Rate{Max: true})
	same(t, oneWorkload(t, "faults: kill@1s", flagged("faults", "none")).Faults, nil)
	same(t, oneWorkload(t, "rate: 1", flagged("steps", "[{rate: 5, for: 1s}]")).MeanRate(), 5)
	same(t, oneWorkload(t, "", flagged("headers.a", "${AS_TYPED}")).Headers["a"], "${AS_TYPED}")

	s, err := Open("", flagged("consumers", "4"))
	same(t, err, nil)
	same(t, workloadNames(s), []string{"1000/s 1KiB 1p 4c"})
}

func TestOverrideErrorsNameTheFlag(t *testing.T) {
	for cause, overrides := range map[string][]Override{
		`--duration: "10" needs a unit`:                                      {flagged("duration", "10")},
		`--duration: workload "kill" ... kill@3s ... duration is 2s`:         {flagged("duration", "2s")},
		"--count: count does not mix with duration (--duration)":             {flagged("duration", "9s"), flagged("count", "5")},
		`--prefetch: unknown key "prefetch"; the nearest is client.prefetch`: {flagged("prefetch", "1")},
	} {
		_, err := Open("quick", overrides...)
		wantError(t, err, cause)
	}
}

func TestFilesAsPeopleWriteThem(t *testing.T) {
	want := placeless(mustOpen(t, "workloads:\n- rate: 10000\n  duration: 120s\n  arrival: poisson\n  client: {ack_batch: 5}\n"))
	for _, text := range []string{
		"\ufeffworkloads:\r\n- rate: 10,000\r\n  duration: 2 min\r\n  arrival: Poisson\r\n  client.ack-batch: '5'\r\n",
		"---\nWORKLOADS: [{Rate: 10k, Duration: 2M, Arrival: POISSON, Client: {ackBatch: 5}}]\n---\n",
		"x-a: &a {rate: 1, duration: 2m}\nx-b: &b {duration: 1s, arrival: poisson}\nx-n: &n 5\n" +
			"workloads:\n- rate: 1e4\n  <<: [*a, *b]\n  client: {ack_batch: *n}\n",
		`{"defaults":{"rate":10000,"duration":"2m","arrival":"poisson","client":{"ack_batch":5}}}`,
	} {
		same(t, placeless(mustOpen(t, text)), want)
	}
}

func TestErrorsGivePlaceAndCause(t *testing.T) {
	bomb := "x-0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 20; i++ {
		bomb += fmt.Sprintf("x-%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	eleven := "[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]"
	for text, cause := range map[string]string{
		"workloads:\n- name: a\n  consumer: 2":               `s.yaml:3: unknown key "consumer"; the nearest is consumers`,
		"trails: 2":                                          "s.yaml:1: ... nearest is trials",
		"targets:\n- durabilty: none":                        "s.yaml:2: ... nearest is durability",
		"rate: 5":                                            "under workloads",
		"defaults:\n  duration: 10":                          "s.yaml:2: duration ... needs a unit",
		"defaults:\n  rate: 1\n  Rate: 2":                    "s.yaml:3: ... twice, first on line 2",
		"defaults:\n  client.batch: 1\n  client: {batch: 2}": "s.yaml:3: ... twice",
		"defaults:\n  rate:":                                 "found nothing",
		"defaults:\n  rate: [1, 2]":                          "under sweep",
		"defaults:\n  sweep:\n    rate: [1,000, 2,000]":      "s.yaml:3: 1,000 ... one number or two",
		"defaults: {rate: 10,000}":                           "one number or two",
		"defaults: {sweep: {rate: []}}":                      "needs a list",
		"defaults: {compressibility: .nan}":                  "not a number",
		"defaults: {compressibility: 50}":                    "limit of 1",
		"defaults: {producers: 1.5}":                         "whole number",
		"defaults: {ack_before: maybe}":                      "true or false",
		"defaults:\n\trate: 1":                               "s.yaml:2: ... tabs",
		"trials: 1\n---\ntrials: 2":                          "s.yaml:2: ... second YAML document",
		"trials: 0":                                          "under the least",
		"name: !env X":                                       "tag",
		"name: \"a\\e[31m\"":                                 "one line",
		"name: caf\xe9":                                      "UTF-8",
		"```yaml\ntrials: 1\n```":                            "Markdown",
		"# nothing":                                          "empty",
		"- a":                                                "found a list",
		"workloads: []":                                      "empty",
		"workloads:\n- name: a\n- name: a":                   `s.yaml:3: two workloads are called "a"`,
		"targets: [{label: a}, {label: a}]":                  "already used",
		"targets: [{url: 'nats://h'}]":                       "needs a backend",
		"targets: [{url: ${URL}}]":                           "needs quotes",
		"targets:\n- url: ${MQBENCH_UNSET}":                  "s.yaml:2: ... MQBENCH_UNSET is not set",
		"name: ${A:-b}":                                      "no default",
		"workloads: [{name: steady}]\nthresholds:\n- {rule: lost=0, workloads: stedy}": `s.yaml:3: ... nearest is "steady"`,
		"x-a: &a [*a]":               "alias",
		bomb:                         "aliases expand past the limit",
		strings.Repeat("[", 100_000): "depth",
		strings.Repeat("#", 1<<20+1): "limit of 1MiB",
		fmt.Sprintf("defaults: {sweep: {rate: %[1]s, queues: %[1]s, burst: %[1]s}}", eleven): "limit of 1000",
	} {
		_, err := openText(t, text)
		wantError(t, err, cause)
	}
	_, err := openText(t, "trials: "+strings.Repeat("9", 5000))
	wantError(t, err, "9...9 ... not a number")
	_, err = Open("quik")
	wantError(t, err, "nearest is quick")
}

func TestOddTextSurvivesBeingWritten(t *testing.T) {
	for _, text := range []string{"null", "~", "", " a: b # c ", "one\n  two\n", "${X}", "$${X}", "*a", "<<", "[é]", "\x00", "007", "-"} {
		same(t, oneWorkload(t, "", flagged("headers.a", text)).Headers, map[string]string{"a": text})
	}
}

func TestDecodeFile(t *testing.T) {
	type needs struct {
		Rate     Rate           `yaml:"rate"`
		P99      *time.Duration `yaml:"p99" min:"1ms"`
		Nodes    int            `yaml:"nodes"`
		Survives []FaultKind    `yaml:"survives" oneof:"kill power-cut"`
		Workload *Workload      `yaml:"workload"`
	}
	decode := func(text string) (needs, error) {
		n := needs{Nodes: 1}
		err := DecodeFile(writeFile(t, filepath.Join(t.TempDir(), "needs.yaml"), text), &n)
		return n, err
	}
	got, err := decode("rate: 2k\np99: 1 s\nsurvives: [Kill, power cut]\nworkload: {consumers: 2}")
	second, workload := time.Second, Default()
	workload.Consumers = 2
	same(t, err, nil)
	same(t, got, needs{Rate{PerSecond: 2000}, &second, 1, []FaultKind{Kill, PowerCut}, &workload})
	for text, cause := range map[string]string{
		"\nsurvive: kill": "needs.yaml:2: ... nearest is survives", "survives: [flood]": "not one of", "p99: 0": "least",
		"workload:\n  routes: a": "needs.yaml:2: routes and bindings",
	} {
		_, err := decode(text)
		wantError(t, err, cause)
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(sweptSuite)
	f.Add(ombSample)
	for _, builtin := range Builtins() {
		f.Add(builtin.Source)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(fold(text), "sample") || strings.Contains(fold(text), "payloadfile") {
			t.Skip("it would look outside the test's folder")
		}
		if s, err := openText(t, text); err == nil && len(s.Secrets()) == 0 {
			checkRoundTrip(t, s)
		}
	})
}
