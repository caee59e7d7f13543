package ledger

import (
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// model is a ledger that keeps everything.
type model struct {
	layout    Layout
	outcomes  map[[2]uint64]Outcome
	delivered map[[3]uint64]bool
	highest   map[[3]uint64]uint64
	counts    Counts
}

func (m *model) wants(subscription int, seq uint64) bool {
	return len(m.layout.Routes) == 0 || m.layout.Routes[seq%uint64(len(m.layout.Routes))][subscription]
}

func (m *model) deliver(queue, subscription int, a Arrival) (first bool) {
	key := [3]uint64{uint64(a.Producer), a.Seq, uint64(subscription)}
	lane := [3]uint64{uint64(a.Producer), uint64(a.Lane), uint64(subscription)}
	switch {
	case m.layout.Queues[a.Producer] != queue || !m.wants(subscription, a.Seq):
		m.counts.Misrouted++
	case m.delivered[key] && a.Replayed:
		m.counts.Replayed++
	case m.delivered[key]:
		m.counts.Duplicated++
	default:
		m.delivered[key], first = true, true
		m.counts.Delivered++
		m.counts.DeliveredBytes += int64(a.Bytes)
		if !a.Replayed {
			if a.Seq < m.highest[lane] {
				m.counts.Reordered++
			}
			m.highest[lane] = max(m.highest[lane], a.Seq)
		}
	}
	return first
}

func (m *model) balance() Counts {
	counts := m.counts
	for message, outcome := range m.outcomes {
		*map[Outcome]*int64{Confirmed: &counts.Confirmed, Rejected: &counts.Rejected, Unknown: &counts.Unknown}[outcome] += 1
		for subscription := range m.layout.Subscriptions {
			arrived := m.delivered[[3]uint64{message[0], message[1], uint64(subscription)}]
			if outcome == Confirmed && !arrived && m.wants(subscription, message[1]) {
				counts.Missing++
			} else if outcome == Unknown && arrived {
				counts.UnknownArrived++
			}
		}
	}
	return counts
}

func TestLedgerMatchesANaiveModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		layout := Layout{Queues: []int{0, 0, 1}, Subscriptions: 2, JudgeOrder: true}
		if rapid.Bool().Draw(t, "routed") {
			layout.Routes = [][]bool{{true, false}, {true, true}, {false, true}}
		}
		// Some cases are long and clean enough to fill pages.
		longest := rapid.SampledFrom([]int{3, 70, pageBits / 2}).Draw(t, "longest batch")
		trouble := rapid.SampledFrom([]float64{0, 0.0001, 0.2}).Draw(t, "trouble")
		l := New(layout)
		m := &model{layout, map[[2]uint64]Outcome{}, map[[3]uint64]bool{}, map[[3]uint64]uint64{}, Counts{}}

		var events []func()
		next := make([]uint64, len(layout.Queues))
		for range 8 {
			producer, n := random.IntN(len(next)), 1+random.IntN(longest)
			first, outcome := next[producer], Outcome(max(0, random.IntN(6)-3))
			next[producer] += uint64(n)
			l.Send(producer, n)
			m.counts.Sent += int64(n)
			events = append(events, func() {
				l.Settle(producer, first, n, outcome, 0)
				for seq := first; seq < first+uint64(n); seq++ {
					m.outcomes[[2]uint64{uint64(producer), seq}] = outcome
				}
			})
			for subscription := range layout.Subscriptions {
				var arrivals []Arrival
				for seq := first; seq < first+uint64(n); seq++ {
					a := Arrival{Identity: Identity{Producer: uint32(producer), Seq: seq, Lane: uint32(seq % 3)}, Bytes: int(seq % 7)}
					copies := 0
					if random.Float64() < trouble {
						copies, a.Replayed = random.IntN(3), random.IntN(4) == 0
					} else if m.wants(subscription, seq) {
						copies = 1
					}
					for range copies {
						arrivals = append(arrivals, a)
					}
				}
				queue := layout.Queues[producer]
				if random.Float64() < trouble {
					queue = 1 - queue
				}
				events = append(events, func() {
					l.Deliver(queue, subscription, arrivals)
					for _, a := range arrivals {
						if m.deliver(queue, subscription, a) != a.First {
							t.Fatalf("message %d: First is %v", a.Seq, a.First)
						}
					}
				})
			}
		}
		random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
		for _, event := range events {
			event()
		}

		got, gaps := l.Balance(1 << 30)
		if want := m.balance(); got != want || l.Backlog() != want.Missing {
			t.Fatalf("got  %+v, backlog %d\nwant %+v", got, l.Backlog(), want)
		}
		for _, gap := range gaps {
			for seq := gap.First; seq <= gap.Last; seq++ {
				if m.wants(gap.Subscription, seq) {
					got.Missing--
				}
			}
		}
		if got.Missing != 0 {
			t.Fatalf("the gaps are off by %d", got.Missing)
		}
	})
}

func TestMemoryFollowsTheGaps(t *testing.T) {
	const batch, batches, lost = 500, 10_000, 1_234_567
	l := New(Layout{Queues: []int{0}, Subscriptions: 1})
	arrivals := make([]Arrival, 0, batch)
	for i := range uint64(batches) {
		l.Send(0, batch)
		l.Settle(0, i*batch, batch, Confirmed, time.Duration(i)*time.Second)
		arrivals = arrivals[:0]
		for seq := i * batch; seq < (i+1)*batch; seq++ {
			if seq != lost {
				arrivals = append(arrivals, Arrival{Identity: Identity{Seq: seq}})
			}
		}
		l.Deliver(0, 0, arrivals)
	}
	a, pages := &l.accounts[0], 0
	for _, p := range append(a.confirmed.pages, a.streams[0].settled.pages...) {
		if p != fullPage {
			pages++
		}
	}
	if pages != 3 || len(a.history.marks) > 2*historySlack {
		t.Errorf("it holds %d pages and %d marks", pages, len(a.history.marks))
	}
	at := lost / batch * time.Second
	if _, gaps := l.Balance(10); len(gaps) != 1 || gaps[0] != (Gap{First: lost, Last: lost, FirstAt: at, LastAt: at}) {
		t.Errorf("gaps: %+v", gaps)
	}
}

func TestAnyChangedBitIsNoticed(t *testing.T) {
	trial, sent := TrialID(0xfeed), Identity{Seq: 1 << 40, Due: time.Hour, Producer: 7, Lane: 9, Class: 300, Marker: true}
	body := make([]byte, 64)
	trial.Stamp(body, &sent)
	var got Identity
	if trial.Read(body, &got) != Intact || got != sent {
		t.Fatalf("read %+v", got)
	}
	for bit := range 8 * len(body) {
		want := Corrupt
		if bit < 64 {
			want = Foreign
		}
		body[bit/8] ^= 1 << (bit % 8)
		if condition := trial.Read(body, &got); condition != want {
			t.Errorf("bit %d: got condition %d", bit, condition)
		}
		body[bit/8] ^= 1 << (bit % 8)
	}
	if trial.Read(body[:63], &got) != Corrupt || trial.Read(body[:20], &got) != Corrupt || trial.Read(nil, &got) != Foreign {
		t.Error("a cut message passed")
	}
}
