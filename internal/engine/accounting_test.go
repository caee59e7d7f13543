package engine_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/internal/fake"
	"mqbench/results"
	"mqbench/workloads"
)

func fated(fate func(n int64) fake.Fate) *fake.Broker { return &fake.Broker{Fate: fate} }

func TestEveryMessageIsAccountedFor(t *testing.T) {
	t.Parallel()
	broker := &fake.Broker{}
	trial := run(t, plan(t, broker, "rate=1200", "warmup=500ms", "queues=3", "producers=2", "subscriptions=2", "consumers=2"))
	want(t, "verdict", trial.Verdict, results.Kept)
	want(t, "messages", trial.Messages, results.Messages{Sent: 1800, Confirmed: 1800, Delivered: 3600, DeliveredBytes: 360000})
	want(t, "offered", trial.Rate.Offered, 1200)
	want(t, "timed deliveries", trial.Latency.EndToEnd.Count, 2400)
	want(t, "timed confirms", trial.Latency.Confirm.Count, 1200)
	want(t, "missing", trial.Latency.EndToEnd.Missing, 0)
	want(t, "queues left", broker.Queues(), 0)
}

func TestUnconfirmedSendsAreNotLostAndDuplicatesCancelNothing(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, fated(func(n int64) fake.Fate {
		switch {
		case n >= 95:
			return fake.Fate{Silent: true, Drop: n >= 98}
		case n >= 90:
			return fake.Fate{Outcome: backends.Rejected(errors.New("no"))}
		default:
			return fake.Fate{Drop: n == 10 || n == 11, Repeat: n == 20 || n == 30}
		}
	}), "rate=max", "count=100", "client.timeout=1s"))
	want(t, "messages", trial.Messages, results.Messages{
		Sent: 100, Confirmed: 90, Rejected: 5, Unknown: 5, UnknownArrived: 3, Delivered: 91, DeliveredBytes: 9100,
		Lost: 2, Duplicated: 2, OrderJudged: true,
	})
	want(t, "verdict", trial.Verdict, results.Broken)
	want(t, "missing", trial.Latency.EndToEnd.Missing, 9)
	if len(trial.Losses) != 1 || trial.Losses[0] != (results.Loss{First: 10, Last: 11}) {
		t.Errorf("losses: %+v", trial.Losses)
	}
}

func TestCorruptAndForeignMessages(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		offset           int
		corrupt, foreign int64
	}{"payload": {99, 1, 0}, "sequence": {16, 1, 0}, "trial": {0, 0, 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			trial := run(t, plan(t, fated(func(n int64) fake.Fate {
				if n != 5 {
					return fake.Fate{}
				}
				return fake.Fate{Change: func(body []byte) { body[c.offset] ^= 1 }}
			}), "rate=max", "count=10"))
			m := trial.Messages
			want(t, "corrupt, foreign, delivered", [3]int64{m.Corrupt, m.Foreign, m.Delivered}, [3]int64{c.corrupt, c.foreign, 9})
			want(t, "verdict", trial.Verdict, results.Broken)
		})
	}
}

func TestOrderIsJudgedOnlyWherePromised(t *testing.T) {
	t.Parallel()
	for order, reordered := range map[backends.Order]int64{backends.OrderPerQueue: 1, backends.Unordered: 0} {
		p := plan(t, fated(func(n int64) fake.Fate {
			if n == 3 {
				return fake.Fate{Delay: time.Second}
			}
			return fake.Fate{}
		}), "rate=max", "count=10")
		p.Capabilities.Order = order
		want(t, string(order), run(t, p).Messages.Reordered, reordered)
	}
}

func TestAStuckDrainIsInconclusiveNotLost(t *testing.T) {
	t.Parallel()
	var mute atomic.Bool
	broker := fated(func(n int64) fake.Fate {
		mute.Store(n >= 990)
		return fake.Fate{}
	})
	broker.Mute = mute.Load
	trial := run(t, plan(t, broker, "rate=1000", "drain=2s"))
	want(t, "lost", trial.Messages.Lost, 0)
	atLeast(t, "unseen", trial.Messages.Unseen, 10)
	want(t, "unseen and delivered", trial.Messages.Unseen+trial.Messages.Delivered, 1000)
	want(t, "verdict", trial.Verdict, results.Inconclusive)
	contains(t, trial.Finding, "the drain timed out")
}

func TestALeasedMessageIsWaitedFor(t *testing.T) {
	t.Parallel()
	for leased, lost := range map[bool]int64{true: 0, false: 1} {
		p := plan(t, &fake.Broker{}, "rate=max", "count=10", "client.lease=20s")
		if !leased {
			p.Broker = fated(func(n int64) fake.Fate { return fake.Fate{Drop: n == 0} })
		} else {
			p.Broker = &heldBack{Broker: &fake.Broker{}, hold: 4 * time.Second}
		}
		p.Capabilities.Leased = leased
		want(t, "lost", run(t, p).Messages.Lost, lost)
	}
}

func TestALeaseTakenDuringTheDrainIsWaitedForToo(t *testing.T) {
	t.Parallel()
	p := plan(t, &fake.Broker{}, "rate=max", "count=10", "client.lease=6s")
	p.Broker = dropping{&heldBack{Broker: &fake.Broker{}, hold: 10 * time.Second}, time.Now().Add(6 * time.Second)}
	p.Capabilities.Leased = true
	want(t, "lost", run(t, p).Messages.Lost, 0)
}

// dropping breaks the consumers that are open at a time.
type dropping struct {
	backends.Broker
	at time.Time
}

type droppedConsumer struct {
	backends.Consumer
	at time.Time
}

func (d dropping) Consumer(ctx context.Context, q backends.Queue, subscription int, tuning backends.Tuning) (backends.Consumer, error) {
	consumer, err := d.Broker.Consumer(ctx, q, subscription, tuning)
	if time.Now().After(d.at) {
		return consumer, err
	}
	return droppedConsumer{consumer, d.at}, err
}

func (c droppedConsumer) Receive(ctx context.Context, into []backends.Delivery) (int, error) {
	ctx, cancel := context.WithDeadline(ctx, c.at)
	defer cancel()
	return c.Consumer.Receive(ctx, into)
}

// heldBack confirms its first load message at once, and queues it only after a lease would end.
type heldBack struct {
	*fake.Broker
	hold time.Duration
}

type discard struct{}

func (discard) Settle(uint64, int, error) {}

type heldProducer struct {
	backends.Producer
	later backends.Producer
	sink  backends.Sink
	hold  time.Duration
}

func (h *heldBack) Producer(ctx context.Context, q backends.Queue, tuning backends.Tuning, sink backends.Sink) (backends.Producer, error) {
	now, err := h.Broker.Producer(ctx, q, tuning, sink)
	later, _ := h.Broker.Producer(ctx, q, tuning, discard{})
	return heldProducer{now, later, sink, h.hold}, err
}

func (p heldProducer) Send(ctx context.Context, batch []backends.Message) error {
	if len(batch) == 1 {
		return p.Producer.Send(ctx, batch)
	}
	held := batch[0]
	p.sink.Settle(held.Seq, 1, nil)
	time.AfterFunc(p.hold, func() { _ = p.later.Send(context.Background(), []backends.Message{held}) })
	return p.Producer.Send(ctx, batch[1:])
}

func TestAConsumerThatGetsNothingFailsSetUp(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, &fake.Broker{Mute: func() bool { return true }}, "drain=1s", "client.timeout=1s"))
	want(t, "status", trial.Status, results.Failed)
	contains(t, trial.Reason, "the consumer of test_0q")
	want(t, "rate", trial.Rate, results.Rate{})
}

func TestWithoutConsumersTheDrainStillChecks(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, fated(func(n int64) fake.Fate { return fake.Fate{Drop: n == 7} }), "rate=100", "consumers=0"))
	want(t, "lost", trial.Messages.Lost, 1)
	want(t, "latency", trial.Latency.EndToEnd, results.Latency{})
}

func TestAnUnroutableMessageFailsTheTrial(t *testing.T) {
	t.Parallel()
	trial := run(t, plan(t, fated(func(int64) fake.Fate { return fake.Fate{Outcome: backends.ErrUnroutable} })))
	want(t, "status", trial.Status, results.Failed)
	contains(t, trial.Reason, "unroutable")
}

func TestBytesAreCountedFromTheMessages(t *testing.T) {
	t.Parallel()
	var sent atomic.Int64
	broker := fated(func(int64) fake.Fate { return fake.Fate{Change: func(body []byte) { sent.Add(int64(len(body))) }} })
	trial := run(t, changed(t, plan(t, broker, "rate=max", "count=200"), func(w *workloads.Workload) {
		w.Size, w.Client = 0, workloads.Client{}
		w.Sizes = []workloads.WeightedSize{{Min: 1 << 10, Max: 1 << 10, Weight: 1}, {Min: 100 << 10, Max: 100 << 10, Weight: 1}}
	}))
	want(t, "bytes", trial.Messages.DeliveredBytes, sent.Load())
	atLeast(t, "bytes", sent.Load(), 50*100<<10)
}

func TestRouting(t *testing.T) {
	t.Parallel()
	routed := func(broker *fake.Broker) results.Trial {
		return run(t, changed(t, plan(t, broker, "rate=max", "count=300"), func(w *workloads.Workload) {
			w.Routes, w.Bindings, w.Subscriptions = []string{"a.x", "a.y", "b.x"}, []string{"a.*", "*.x"}, 2
		}))
	}
	trial := routed(&fake.Broker{})
	want(t, "delivered", trial.Messages.Delivered, 400)
	want(t, "missing", trial.Latency.EndToEnd.Missing, 0)
	want(t, "verdict", trial.Verdict, results.Kept)

	trial = routed(&fake.Broker{Misroute: true})
	want(t, "misrouted", trial.Messages.Misrouted, 200)
	want(t, "verdict", trial.Verdict, results.Broken)
}

func TestRetriesAndDeadLetters(t *testing.T) {
	t.Parallel()
	trial := run(t, changed(t, plan(t, &fake.Broker{}, "rate=max", "count=300"), func(w *workloads.Workload) {
		w.Classes = []workloads.Class{
			{Name: "fine", Share: 1}, {Name: "flaky", Share: 1, Fails: workloads.Once}, {Name: "poison", Share: 1, Fails: workloads.Always},
		}
	}))
	m, flaky, poison := trial.Messages, trial.Classes[1].Latency.Count, trial.Classes[2].Latency.Count
	atLeast(t, "the smaller class", min(flaky, poison), 50)
	want(t, "delivered, duplicated, lost", [3]int64{m.Delivered, m.Duplicated, m.Lost}, [3]int64{300, 0, 0})
	want(t, "dead letters", m.DeadLettered, poison)
	want(t, "refusals", m.Retried, flaky+3*poison)
	want(t, "timed", trial.Latency.EndToEnd.Count, 300-poison)
	want(t, "missing", trial.Latency.EndToEnd.Missing, 0)
}

func TestAnExternalBrokerIsTakenAtItsOwnLevel(t *testing.T) {
	t.Parallel()
	external := func(level backends.Durability, anyLevel bool) results.Trial {
		p := plan(t, &fake.Broker{Info: backends.Info{Durability: level}}, "rate=max", "count=10")
		p.Target.URL, p.AnyLevel = "fake://", anyLevel
		return run(t, p)
	}
	want(t, "level", external(backends.Written, true).Durability, "written")
	contains(t, external(backends.Written, false).Reason, "only the level written")
	want(t, "unverified", external("", false).Unverified, true)
}

func TestAnInterruptedTrialKeepsWhatItHas(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	trial := runUntil(ctx, t, plan(t, fated(func(n int64) fake.Fate {
		if n == 200 {
			interrupt()
		}
		return fake.Fate{Drop: n == 3}
	}), "rate=200", "duration=1h"))
	interrupt()
	want(t, "status", trial.Status, results.Interrupted)
	want(t, "verdict", trial.Verdict, results.Inconclusive)
	want(t, "lost", trial.Messages.Lost, 0)
	atLeast(t, "unseen", trial.Messages.Unseen, 1)
	atLeast(t, "timed", trial.Latency.EndToEnd.Count, 1)
}
