package engine

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"mqbench/backends"
	"mqbench/internal/ledger"
	"mqbench/workloads"
)

// composer makes one producer's messages.
type composer struct {
	trial    ledger.TrialID
	producer uint32
	sender   uint16
	origin   time.Duration
	random   *rand.Rand
	payloads *workloads.PayloadSource
	mix      *workloads.Mix
	classes  []workloads.Class
	routes   []string
	headers  []backends.Header
	// Messages without a key go to the partition whose turn it is, a whole batch at a time.
	partitions, turn int
}

func newComposer(t *trial, producer int, payloads *workloads.Payloads, mix *workloads.Mix) *composer {
	w, random := t.Workload, rand.New(rand.NewPCG(^t.Seed, uint64(producer)))
	c := &composer{
		trial: t.id, producer: uint32(producer), random: random, payloads: payloads.Source(random), mix: mix,
		sender: t.layout.Sender, origin: t.origin,
		classes: w.Classes, routes: w.Routes, partitions: t.queues[0].Partitions, turn: producer / w.Queues,
	}
	for _, name := range slices.Sorted(maps.Keys(w.Headers)) {
		c.headers = append(c.headers, backends.Header{Name: name, Value: w.Headers[name]})
	}
	return c
}

func (c *composer) nextBatch() { c.turn = (c.turn + 1) % c.partitions }

// compose fills in m, reusing the memory of buffer for its body.
func (c *composer) compose(m *backends.Message, buffer []byte, seq uint64, due time.Duration) {
	m.Seq, m.Body, m.Headers = seq, append(buffer[:0], c.payloads.Next()...), c.headers
	m.Partition = c.turn
	id := ledger.Identity{Producer: c.producer, Sender: c.sender, Seq: seq, Due: due - c.origin, Lane: uint32(c.turn)}
	if len(c.mix.KeyNames) > 0 {
		key := c.mix.Key(c.random, seq)
		m.Key, m.Partition, id.Lane = c.mix.KeyNames[key], key%c.partitions, uint32(key)
	}
	if len(c.classes) > 0 {
		class := c.mix.Class(c.random)
		m.Priority, id.Class = c.classes[class].Priority, uint16(class)
	}
	if len(c.routes) > 0 {
		m.Route = c.routes[seq%uint64(len(c.routes))]
	}
	c.trial.Stamp(m.Body, &id)
}
