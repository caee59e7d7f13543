package runner_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/backends/kafka"
	"mqbench/backends/nats"
	"mqbench/internal/runner"
	"mqbench/results"
	"mqbench/workloads"
)

// drowsy answers on its port at once, and serves only later: after its start, and after it was down.
type drowsy struct {
	backends.Broker
	wakes chan time.Time
}

const drowsiness = 3 * time.Second

func (d drowsy) Producer(ctx context.Context, q backends.Queue, tuning backends.Tuning, sink backends.Sink) (backends.Producer, error) {
	producer, err := d.Broker.Producer(ctx, q, tuning, watched{Sink: sink, drowsy: d})
	if err != nil {
		return nil, err
	}
	wakes := <-d.wakes
	if wakes.IsZero() {
		wakes = time.Now().Add(drowsiness)
	}
	if d.wakes <- wakes; time.Now().Before(wakes) {
		return nil, errors.Join(errors.New("still starting"), producer.Close())
	}
	return watched{Producer: producer, drowsy: d}, nil
}

// watched sees the broker go down. A new connection may not: in a container it can wait out the kill.
type watched struct {
	backends.Producer
	backends.Sink
	drowsy drowsy
}

func (w watched) notice(err error) error {
	if err != nil && !errors.Is(err, context.Canceled) {
		<-w.drowsy.wakes
		w.drowsy.wakes <- time.Time{}
	}
	return err
}

func (w watched) Settle(first uint64, n int, err error) { w.Sink.Settle(first, n, w.notice(err)) }

func (w watched) Send(ctx context.Context, batch []backends.Message) error {
	return w.notice(w.Producer.Send(ctx, batch))
}

func TestReadinessNeedsARoundTripAndAnOutageIncludesTheWait(t *testing.T) {
	t.Parallel()
	slow := nats.Backend
	slow.Connect = func(ctx context.Context, target backends.Target, endpoint backends.Endpoint) (backends.Broker, error) {
		broker, err := nats.Backend.Connect(ctx, target, endpoint)
		d := drowsy{broker, make(chan time.Time, 1)}
		d.wakes <- time.Time{}
		return d, err
	}
	trial := trialOf(t, []backends.Backend{slow}, runner.Selection{}, "kill@2s")
	expect(t, trial, results.Kept, false)
	if outage := trial.Faults[0].OutageSeconds; outage < 1+drowsiness.Seconds() {
		t.Errorf("an outage of %g s leaves out the time to wake", outage)
	}
}

// The limits here lie between what the traps cost and what a busy machine does.
func TestKafkaClientDefaultsAreNotMeasured(t *testing.T) {
	t.Parallel()
	cold := kafka.Backend
	cold.Program = func(target backends.Target) backends.Program {
		program := kafka.Backend.Program(target)
		program.JIT = false
		return program
	}
	run := func(t *testing.T, rate, fault string) results.Trial {
		trial := trialWith(t, []backends.Backend{cold}, runner.Selection{Durability: "written"},
			workloads.Override{Key: "rate", Value: rate}, workloads.Override{Key: "duration", Value: "8s"}, workloads.Override{Key: "faults", Value: fault})
		if trial.Verdict != results.Kept {
			t.Fatalf("%s: %s%s", trial.Verdict, trial.Reason, trial.Finding)
		}
		return trial
	}
	t.Run("a lone message waits for no batch and no bytes", func(t *testing.T) {
		t.Parallel()
		trial := run(t, "2", "none")
		if median := trial.Latency.EndToEnd.P50; median > 450_000 || trial.Settings.Workload["client.linger"] != "0s" || len(trial.Settings.Client) == 0 {
			t.Errorf("the median is %d µs, with %v", median, trial.Settings)
		}
	})
	t.Run("a commit covers many messages", func(t *testing.T) {
		t.Parallel()
		// With a round trip for each commit, 10 messages a second would get through.
		if trial := run(t, "500", "delay@0s,for=8s,latency=100ms"); trial.Rate.Delivered < 100 {
			t.Errorf("%g messages a second were delivered", trial.Rate.Delivered)
		}
	})
}
