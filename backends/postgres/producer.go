package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"mqbench/backends"
	"mqbench/backends/tablequeue"
)

// maxInsertRows is what the place in a row's id can count.
const maxInsertRows = 1 << 16

// inserter writes each batch in one statement, and one batch at a time, which keeps the order.
type inserter struct {
	session *session
	queue   backends.Queue
	sink    backends.Sink
	notify  bool
	broken  bool

	bodies, headers, priorities, routes, ids array
}

func (b *broker) Producer(ctx context.Context, q backends.Queue, tuning backends.Tuning, sink backends.Sink) (backends.Producer, error) {
	statements := []statement{{"insert", b.design.sql("insert", q, 0), []uint32{
		pgtype.ByteaArrayOID, pgtype.JSONArrayOID, pgtype.Int4ArrayOID, pgtype.TextArrayOID, pgtype.TextArrayOID,
	}}}
	if b.design.tuned {
		statements = append(statements, statement{name: "notify", sql: b.design.sql("notify", q, 0)})
	}
	conn, err := b.dial(ctx, b.design.producerSettings())
	if err != nil {
		return nil, err
	}
	session, err := openSession(ctx, conn, tuning, 0, statements)
	if err != nil {
		return nil, err
	}
	in := &inserter{session: session, queue: q, sink: sink, notify: b.design.tuned}
	return backends.NewDispatcher(backends.DispatcherConfig{
		Workers: 1, MaxMessages: min(tuning.Batch, maxInsertRows), MaxBytes: tablequeue.MaxRequestBytes,
		Request: in.request,
		Release: func() error {
			session.close()
			return nil
		},
	}), nil
}

func (in *inserter) request(ctx context.Context, _ int, batch []backends.Message) {
	if in.broken {
		return
	}
	if err := in.session.within(ctx, in.session.timeout, func() error { return in.insert(batch) }); err != nil {
		in.broken = true
		in.sink.Settle(batch[0].Seq, 0, err)
	}
}

// insert leaves the batch unsettled if its outcome is unknown.
//
// A transaction that notifies holds a server-wide lock until its commit is on disk, which would end
// group commit. So the notification is a transaction of its own, which has nothing to sync. It goes
// in the same write, and follows the commit with no round trip between.
func (in *inserter) insert(batch []backends.Message) error {
	s := in.session
	in.encode(batch)
	err := s.commit("insert", in.bodies, in.headers, in.priorities, in.routes, in.ids)
	if err == nil && in.notify {
		err = s.commit("notify")
	}
	if err != nil {
		return err
	}
	if err := s.flush(); err != nil {
		return err
	}
	var unroutable []int
	err = s.await(s.unanswered-1, func(columns [][]byte) error {
		unroutable = append(unroutable, int(binary.BigEndian.Uint32(columns[0])))
		return nil
	})
	if rolledBack(err) {
		backends.SettleAll(in.sink, batch, backends.Rejected(err))
	}
	if err != nil {
		return err
	}
	tablequeue.Confirm(in.sink, batch, unroutable)
	return s.await(0, nil)
}

// rolledBack is false for FATAL and PANIC, which can come after the commit record is written.
func rolledBack(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.SeverityUnlocalized == "ERROR"
}

// encode fills an array for each column in use. The others stay nil, which is NULL.
func (in *inserter) encode(batch []backends.Message) {
	column := func(a *array, elementType uint32, used bool, add func(*backends.Message)) {
		if !used {
			*a = nil
			return
		}
		a.begin(elementType, len(batch))
		for i := range batch {
			add(&batch[i])
		}
	}
	column(&in.bodies, pgtype.ByteaOID, true, func(m *backends.Message) { in.bodies.addBytes(m.Body) })
	column(&in.priorities, pgtype.Int4OID, in.queue.Priorities > 0, func(m *backends.Message) { in.priorities.addInt32(m.Priority) })
	column(&in.routes, pgtype.TextOID, in.queue.Routed(), func(m *backends.Message) { in.routes.addText(m.Route) })
	column(&in.ids, pgtype.TextOID, in.queue.Deduplicate, func(m *backends.Message) { in.ids.addText(m.ID) })
	withHeaders := slices.ContainsFunc(batch, func(m backends.Message) bool { return len(m.Headers) > 0 })
	column(&in.headers, pgtype.JSONOID, withHeaders, func(m *backends.Message) {
		if len(m.Headers) == 0 {
			in.headers.addNull()
		} else {
			in.headers.addBytes(tablequeue.EncodeHeaders(m.Headers))
		}
	})
}
