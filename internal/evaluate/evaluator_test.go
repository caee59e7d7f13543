package evaluate_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"mqbench/internal/runner"
	"mqbench/results"
)

// on changes the given tries of a workload, or else all of them.
func on(workload string, change func(*results.Trial), tries ...int) func(*results.Trial, int) {
	return func(t *results.Trial, before int) {
		if t.Workload == workload && (len(tries) == 0 || slices.Contains(tries, before+1)) {
			change(t)
		}
	}
}

func stall(t *results.Trial)   { t.Latency.EndToEnd = latency(900*time.Millisecond, 0) }
func vanish(t *results.Trial)  { t.Latency.EndToEnd = latency(time.Millisecond, 20) }
func crash(t *results.Trial)   { t.Status, t.Reason = results.Failed, "no broker" }
func noRisk(t *results.Trial)  { t.Verdict, t.Finding = results.Inconclusive, "none was at risk" }
func assist(t *results.Trial)  { t.Faults[0].Assisted = true }
func stayOff(t *results.Trial) { t.Verdict, t.Faults[0].Recovered = results.Inconclusive, false }
func crowd(t *results.Trial) {
	stall(t)
	t.Notes = []results.Note{{Code: "machine-busy"}}
}
func lose(t *results.Trial) {
	t.Verdict, t.Finding, t.Messages.Lost = results.Broken, "lost 7 confirmed messages", 7
}

func always(answer results.Answer) func(*runner.Target) results.Answer {
	return func(*runner.Target) results.Answer { return answer }
}

func TestVerdicts(t *testing.T) {
	const load = "needed load"
	onlyArtemis := func(t *runner.Target) results.Answer {
		return map[bool]results.Answer{true: results.Yes, false: results.No}[t.Options["broker"] == "artemis"]
	}
	for name, c := range map[string]struct {
		needs, backend string
		lab            fakeLab
		// want starts with the kind of verdict, and the rest is somewhere in it.
		want, course string
	}{
		"all met": {"rate: 500\nfeatures: replay\nsurvives: [kill, consumer-crash]", "nats", fakeLab{},
			"meets: a power cut can lose", "features, needed load, consumer-crash, headroom, kill"},
		"ruled out early":      {"features: priority", "kafka", fakeLab{}, "short: no priority", ""},
		"a cut shows the kill": {"survives: [kill, power-cut]", "nats", fakeLab{}, "meets: includes a kill", "needed load, power-cut"},
		"but not in a cluster": {"nodes: 3\nsurvives: [kill, power-cut]", "nats", fakeLab{}, "meets: ", "needed load, kill, power-cut"},
		"no root":              {"survives: [kill, power-cut]", "nats", fakeLab{noRoot: true}, "incomplete: needs root", "needed load, kill"},
		"no broker":            {"rate: 500\nsurvives: kill", "sqlite", fakeLab{}, "unjudged: needs a broker", "needed load, headroom"},
		"external":             {"rate: 500\nsurvives: kill", "nats=nats://127.0.0.1:1", fakeLab{}, "unjudged: mqbench started", load},
		"emulator":             {"rate: 500\np99: 1s", "sqs", fakeLab{}, "unjudged: emulator says nothing", load},
		"emulator is slow":     {"rate: 500", "sqs", fakeLab{capacity: 10}, "unjudged: did not carry the load", load},
		"only emulator lacks":  {"features: expiry", "sqs", fakeLab{}, "unjudged: MessageRetentionPeriod", "features, needed load"},
		"out of reach":         {"rate: 500\nfeatures: replay", "rabbitmq", fakeLab{}, "unjudged: streams", ""},

		"one stall":     {"p99: 50ms", "nats", fakeLab{edit: on(load, stall, 1)}, "meets: two tries of three", "needed load, needed load, needed load"},
		"one lucky try": {"p99: 50ms", "nats", fakeLab{edit: on(load, stall, 1, 3)}, "short: over the 50 ms needed", "needed load, needed load, needed load"},
		"busy machine":  {"p99: 100ms", "nats", fakeLab{edit: on(load, crowd)}, "incomplete: other programs", "needed load, needed load"},
		"past excusing": {"p99: 50ms", "nats", fakeLab{edit: on(load, crowd)}, "short: over the 50 ms needed", "needed load, needed load"},
		"too slow":      {"rate: 500\nsurvives: kill", "nats", fakeLab{capacity: 400}, "short: only 400 msg/s", "needed load, needed load"},
		"never arrived": {"p99: 1s", "nats", fakeLab{edit: on(load, vanish)}, "short: never arrived", "needed load, needed load"},
		"loss is final": {"p99: 1s", "nats", fakeLab{edit: on(load, lose, 1)}, "short: lost 7", load},
		"failed trial":  {"rate: 500\nsurvives: kill", "nats", fakeLab{edit: on(load, crash)}, "incomplete: no broker", load},
		"lost in overload": {"rate: 500\nsurvives: kill", "nats", fakeLab{edit: on("headroom", lose, 2)},
			"short: at 8,000 msg/s: lost 7", "needed load, headroom"},

		"lost to a fault":    {"survives: [node-loss, power-cut]", "nats", fakeLab{edit: on("node-loss", lose)}, "short: lost 7", "needed load, node-loss"},
		"never back":         {"survives: kill", "nats", fakeLab{edit: on("kill", stayOff)}, "short: had not resumed", "needed load, kill"},
		"nothing at risk":    {"survives: kill", "nats", fakeLab{edit: on("kill", noRisk)}, "incomplete: none was at risk", "needed load, kill, kill"},
		"outage too long":    {"rate: 500\noutage: 3s", "nats", fakeLab{}, "short: an outage of 4 s, over the 3 s", "needed load, kill"},
		"outage fits":        {"rate: 500\noutage: 4s", "nats", fakeLab{}, "meets: an outage of 4 s", "needed load, kill, headroom"},
		"no restart to slow": {"rate: 500\nnodes: 3\noutage: 4s", "nats", fakeLab{}, "meets: node-loss", "needed load, headroom, node-loss"},
		"assisted failover":  {"nodes: 3\noutage: 9s", "postgres", fakeLab{edit: on("node-loss", assist)}, "unjudged: did the failover", "needed load, node-loss"},

		"feature in part":  {"features: priority", "postgres", fakeLab{answer: always(results.Partly)}, "short: only in part", "features"},
		"feature untested": {"features: priority", "postgres", fakeLab{answer: always(results.NotTested)}, "incomplete: priority", "features, needed load"},
		"another broker":   {"features: priority", "stomp", fakeLab{answer: onlyArtemis}, "meets: broker=artemis", "features, features, needed load"},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := c.lab.evaluate(t, c.needs, c.backend)
			kind, part, _ := strings.Cut(c.want, ": ")
			if got := gist(verdict); !strings.HasPrefix(got, kind) || !strings.Contains(got, part) {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if got := c.lab.course(); got != c.course {
				t.Errorf("ran %q, want %q", got, c.course)
			}
			if verdict.Emulator != (c.backend == "sqs") || verdict.Emulator && (verdict.Cost != nil || verdict.Headroom > 0) {
				t.Errorf("an emulator is mistaken in %+v", verdict)
			}
		})
	}
}

func TestHeadroom(t *testing.T) {
	const needs = "rate: 1000\np99: 50ms\nworkload: {handler: 1ms, consumers: 2}"
	for name, c := range map[string]struct {
		lab       fakeLab
		low, high float64
		atLeast   bool
	}{
		"found":         {fakeLab{capacity: 10_000}, 8, 10, false},
		"one stall":     {fakeLab{capacity: 10_000, edit: on("headroom", stall, 1)}, 8, 10, false},
		"falls behind":  {fakeLab{capacity: 4000, edit: on("headroom", func(t *results.Trial) { t.Rate.Delivered -= 200 })}, 3.8, 3.8, false},
		"none":          {fakeLab{capacity: 1000}, 1, 1, false},
		"busy machine":  {fakeLab{edit: on("headroom", crowd)}, 1, 1, true},
		"out of time":   {fakeLab{}, 1 << 18, 1 << 18, true},
		"trial crashed": {fakeLab{edit: on("headroom", crash, 2)}, 4, 4, true},
	} {
		v := c.lab.evaluate(t, needs, "nats")
		if !v.Meets || v.Headroom < c.low || v.Headroom > c.high || v.HeadroomAtLeast != c.atLeast {
			t.Errorf("%s: headroom %g, at least: %v, %s", name, v.Headroom, v.HeadroomAtLeast, gist(v))
		}
		if trials := c.lab.run.Trials; len(trials) != 2 || trials[1].Search.Rate != 1000*v.Headroom || c.lab.run.Planned != 2 {
			t.Errorf("%s: the tries were not saved as one search", name)
		}
		if v.CPUCores != 0.1 || v.Adopt.Client["prefetch"] == "" {
			t.Errorf("%s: cost or settings are not those of the rate needed: %+v", name, v)
		}
		if first := c.lab.steps[1].Workload; first.Handler.Mean != 250*time.Microsecond {
			t.Errorf("%s: at %s a handler takes %s", name, first.Rate, first.Handler.Mean)
		}
	}
}

func TestBillableRequestsLeaveOutSetUpAndDrain(t *testing.T) {
	lab := fakeLab{edit: func(t *results.Trial, _ int) {
		t.Series.GaugeStepSeconds = 1
		t.Series.Gauges = map[string][]float64{"billable_requests": {9000, 9300, 9600, 9900, 10200, 10500, 10800, 11100, 11400, 11700, 99999}}
	}}
	if got := lab.evaluate(t, "rate: 1000", "sqs").BillableRequests; got != 300_000 {
		t.Errorf("got %g for each million", got)
	}
}

func TestInterruptionKeepsWhatWasJudged(t *testing.T) {
	var lab fakeLab
	lab.edit = func(t *results.Trial, _ int) {
		if t.Workload == "kill" && strings.HasPrefix(t.Target, "kafka") {
			lab.cancel()
		}
	}
	lab.evaluate(t, "survives: kill\nfeatures: replay", "nats,kafka,postgres,sqs")
	for save, wants := range map[int][]string{
		0:                  {"incomplete", "incomplete", "incomplete", "short"},
		len(lab.saved) - 1: {"meets", "incomplete: the run was interrupted", "incomplete", "short"},
	} {
		for i, want := range wants {
			if got := gist(lab.saved[save][i]); !strings.HasPrefix(got, want) {
				t.Errorf("save %d has %q for backend %d, want %q", save, got, i, want)
			}
		}
	}
}
