package stomp

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"mqbench/backends"
	"mqbench/backends/stomp/wire"
)

const (
	// transactionBytes bounds what a broker must hold in memory before it can commit.
	transactionBytes = 4 << 20
	// flushBytes lets the broker start on a batch while the rest is being encoded.
	flushBytes     = 64 << 10
	partingTimeout = time.Second
)

// producer writes from the dispatcher's one worker, and reads receipts on a goroutine of its own.
type producer struct {
	*backends.Dispatcher
	session  *session
	queue    backends.Queue
	sink     backends.Sink
	batch    int
	grouped  bool
	receipts *receipts
	reader   sync.WaitGroup

	destination string
	// head is the start of every SEND.
	head, out wire.Buffer
}

func (b *broker) Producer(
	ctx context.Context, q backends.Queue, tuning backends.Tuning, sink backends.Sink,
) (backends.Producer, error) {
	s, err := b.server.dial(ctx, tuning.Timeout)
	if err != nil {
		return nil, err
	}
	p := &producer{
		session: s, queue: q, sink: sink, batch: tuning.Batch, grouped: b.grouped, receipts: newReceipts(sink),
		destination: s.dialect.destination(q),
		head:        s.dialect.sendHeaders(wire.Buffer{}.Start("SEND"), q, b.level),
	}
	if !q.Routed() {
		p.head = p.head.Header("destination", p.destination)
	}
	if b.level != backends.None {
		p.head = p.head.Header("persistent", "true")
	}
	p.Dispatcher = backends.NewDispatcher(backends.DispatcherConfig{
		Workers: 1, MaxMessages: tuning.Batch, MaxBytes: transactionBytes, Request: p.request,
	})
	p.reader.Go(func() { p.fail(p.receipts.read(s.Conn)) })
	return p, nil
}

func (p *producer) Send(ctx context.Context, batch []backends.Message) error {
	if err := p.receipts.failure(); err != nil {
		return err
	}
	for _, m := range batch {
		if i := slices.IndexFunc(m.Headers, func(h backends.Header) bool { return reserved(h.Name) }); i >= 0 {
			return fmt.Errorf("the header name %q has a meaning of its own in STOMP", m.Headers[i].Name)
		}
	}
	return p.Dispatcher.Send(ctx, batch)
}

func (p *producer) request(_ context.Context, _ int, batch []backends.Message) {
	if !p.session.dialect.transactions {
		p.receipts.expectEach(batch)
		p.write(batch, "receipt", func(m *backends.Message) uint64 { return m.Seq })
		p.flush()
		return
	}
	first := batch[0].Seq
	id := func(*backends.Message) uint64 { return first }
	p.receipts.expect(first, len(batch))
	if len(batch) == 1 {
		p.write(batch, "receipt", id)
	} else {
		p.out = p.out.Start("BEGIN").Number("transaction", first).End()
		p.write(batch, "transaction", id)
		p.out = p.out.Start("COMMIT").Number("transaction", first).Number("receipt", first).End()
	}
	p.flush()
	// The broker syncs once for each commit and takes them in turn. What arrives meanwhile would
	// wait in the socket anyway, so it waits here and shares the next sync.
	if len(batch) < p.batch {
		p.receipts.awaitAll()
	}
}

// write encodes a SEND for each message, tied by a header to its receipt or its transaction.
func (p *producer) write(batch []backends.Message, tie string, id func(*backends.Message) uint64) {
	for i := range batch {
		m := &batch[i]
		out := append(p.out, p.head...).Number(tie, id(m))
		if m.Route != "" {
			out = out.Header("destination", p.destination+m.Route)
		}
		if p.grouped && m.Key != "" {
			out = out.Header("JMSXGroupID", m.Key)
		}
		if p.queue.Priorities > 0 {
			out = out.Number("priority", uint64(m.Priority))
		}
		if p.queue.Expiry > 0 {
			out = p.session.dialect.expiry(out, p.queue)
		}
		if p.queue.Deduplicate {
			out = out.Header(p.session.dialect.duplicateID, m.ID)
		}
		for _, header := range m.Headers {
			out = out.Header(header.Name, header.Value)
		}
		if p.out = out.Body(m.Body); len(p.out) >= flushBytes {
			p.flush()
		}
	}
}

// flush has no deadline: a broker holds producers back by not reading. Heart-beats tell that from
// a dead one. When a write fails so does the reader, which may first get an ERROR that says why.
func (p *producer) flush() {
	if len(p.out) > 0 {
		_ = p.session.Write(p.out, 0)
	}
	p.out = p.out[:0]
}

// fail ends the producer. An ERROR frame proves nothing about what the broker stored before it.
func (p *producer) fail(err error) {
	p.session.Close()
	if p.receipts.stop(classify(err)) {
		p.sink.Settle(0, 0, p.receipts.failure())
	}
}

// Close takes its leave if that is quick. Artemis can stall its other clients for seconds when a
// receipt meets a closed socket.
func (p *producer) Close() error {
	defer time.AfterFunc(partingTimeout, p.session.Close).Stop()
	p.receipts.stop(context.Canceled)
	err := p.Dispatcher.Close()
	// The reader expects no such receipt, so it ends there and closes the session.
	_ = p.session.Write(wire.Buffer{}.Start("DISCONNECT").Header("receipt", "last").End(), 0)
	p.reader.Wait()
	return err
}
