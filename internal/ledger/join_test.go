package ledger

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func sharded(shards int, routes [][]bool) (parts []*Ledger, layout Layout) {
	layout = Layout{Queues: make([]int, shards), Subscriptions: 1, Routes: routes}
	if routes != nil {
		layout.Subscriptions = len(routes[0])
	}
	shared := layout
	for shard := range shards {
		shared.Shards = append(shared.Shards, shard)
	}
	for shard := range shards {
		shared.Sender = uint16(shard + 1)
		parts = append(parts, New(shared))
	}
	return parts, layout
}

func saved(t interface{ Fatal(...any) }, l *Ledger) []byte {
	var file bytes.Buffer
	if err := l.Save(&file, "label"); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func joined(t interface{ Fatal(...any) }, parts []*Ledger) *Ledger {
	var all Ledger
	for _, part := range parts {
		if err := all.Join(bytes.NewReader(saved(t, part)), "label"); err != nil {
			t.Fatal(err)
		}
	}
	return &all
}

func TestJoinedShardsEqualOneLedger(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		routes := rapid.SampledFrom([][][]bool{nil, {{true, true}}, {{true, false}, {false, true}, {true, true}}}).Draw(t, "routes")
		parts, layout := sharded(rapid.IntRange(1, 4).Draw(t, "shards"), routes)
		whole, random := New(layout), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		for producer, home := range parts {
			next := uint64(0)
			for range rapid.IntRange(0, 6).Draw(t, "batches") {
				n, outcome := rapid.SampledFrom([]int{1, 63, 500, 2 * pageBits}).Draw(t, "n"), Outcome(random.IntN(5)%3)
				for _, l := range []*Ledger{home, whole} {
					l.Send(producer, n)
					l.Settle(producer, next, n, outcome, 0)
				}
				// A batch goes to one shard whole, or is scattered with some lost and some repeated.
				scattered, to := n < 1000 && random.IntN(2) == 0, random.IntN(len(parts))
				for seq := next; seq < next+uint64(n); seq++ {
					for subscription := range layout.Subscriptions {
						for times := 1; whole.wants(subscription, seq) && times > 0; times-- {
							if scattered {
								if to = random.IntN(len(parts)); random.IntN(20) == 0 {
									continue
								} else if random.IntN(20) == 0 {
									times++
								}
							}
							id := Identity{Producer: uint32(producer), Seq: seq, Sender: uint16(producer + 1)}
							parts[to].Deliver(0, subscription, []Arrival{{Identity: id, Bytes: 100}})
							whole.Deliver(0, subscription, []Arrival{{Identity: id, Bytes: 100}})
						}
					}
				}
				next += uint64(n)
			}
		}
		all := joined(t, parts)
		got, gotGaps := all.Balance(100)
		want, wantGaps := whole.Balance(100)
		if got != want || !slices.Equal(gotGaps, wantGaps) {
			t.Fatalf("got %+v %v\nwant %+v %v", got, gotGaps, want, wantGaps)
		}
		if slices.ContainsFunc(all.Standings(), func(s Standing) bool { return s.Repeated }) {
			t.Fatal("one process counts as two")
		}
	})
}

func TestJoinRefusesWhatIsDamagedOrAnothers(t *testing.T) {
	parts, _ := sharded(2, nil)
	parts[0].Send(0, 100)
	parts[0].Settle(0, 0, 100, Confirmed, 0)
	file := saved(t, parts[0])
	flipped := slices.Clone(file)
	flipped[len(flipped)-5] ^= 1
	for name, content := range map[string][]byte{"empty": nil, "cut": file[:len(file)-9], "flipped": flipped, "text": []byte("not a ledger")} {
		if new(Ledger).Join(bytes.NewReader(content), "label") == nil {
			t.Errorf("a file that is %s was joined", name)
		}
	}
	if new(Ledger).Join(bytes.NewReader(file), "other") == nil {
		t.Error("another trial's ledger was joined")
	}
}

// BenchmarkJoin joins 100 million messages from 20 shards, dealt out one by one at random, which is
// the worst case.
func BenchmarkJoin(b *testing.B) {
	const shards, each = 20, 5_000_000
	parts, _ := sharded(shards, nil)
	for producer, home := range parts {
		home.Send(producer, each)
		home.Settle(producer, 0, each, Confirmed, 0)
		for seq := range uint64(each) {
			account := &parts[rand.IntN(shards)].accounts[producer]
			account.streams[0].settled.add(seq)
			account.counts.Delivered++
		}
	}
	var files [][]byte
	for _, part := range parts {
		files = append(files, saved(b, part))
	}
	for b.Loop() {
		var all Ledger
		for _, file := range files {
			if err := all.Join(bytes.NewReader(file), "label"); err != nil {
				b.Fatal(err)
			}
		}
		if counts, _ := all.Balance(100); counts.Delivered != shards*each || counts.Missing+counts.Duplicated != 0 {
			b.Fatalf("%+v", counts)
		}
	}
	b.ReportMetric(float64(len(files[0]))/(1<<20), "MiB/shard")
}
