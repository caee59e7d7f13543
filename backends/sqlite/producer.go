package sqlite

import (
	"context"
	"errors"
	"time"

	"mqbench/backends"
	"mqbench/backends/tablequeue"
)

type inserter struct {
	writer           *writer
	queue            backends.Queue
	sink             backends.Sink
	bells            []bell
	insert, remember string
	// unroutable holds the places in the batch of the messages that no binding matched.
	unroutable []int
}

func (b *broker) Producer(_ context.Context, q backends.Queue, tuning backends.Tuning, sink backends.Sink) (backends.Producer, error) {
	in := &inserter{
		writer: b.writer, queue: q, sink: sink, insert: statement("insert", q, 0), remember: statement("remember", q, 0),
	}
	for subscription := range q.Subscriptions {
		in.bells = append(in.bells, b.bell(q, subscription))
	}
	return backends.NewDispatcher(backends.DispatcherConfig{
		Workers: 1, MaxMessages: tuning.Batch, MaxBytes: tablequeue.MaxRequestBytes, Request: in.request,
	}), nil
}

func (in *inserter) request(ctx context.Context, _ int, batch []backends.Message) {
	if err := in.writer.do(ctx, true, func() error { return in.write(batch) }); err != nil {
		if _, undone := errors.AsType[rolledBack](err); undone {
			backends.SettleAll(in.sink, batch, backends.Rejected(err))
			in.sink.Settle(batch[0].Seq, 0, err)
		} else {
			backends.SettleAll(in.sink, batch, err)
		}
		return
	}
	for _, b := range in.bells {
		b.ring()
	}
	tablequeue.Confirm(in.sink, batch, in.unroutable)
}

func (in *inserter) write(batch []backends.Message) error {
	in.unroutable = in.unroutable[:0]
	now := time.Now().UnixNano()
	for place, m := range batch {
		if in.queue.Deduplicate {
			fresh, err := in.writer.exec(in.remember, m.ID)
			if err != nil {
				return err
			}
			if fresh == 0 {
				continue
			}
		}
		var headers any
		if len(m.Headers) > 0 {
			headers = string(tablequeue.EncodeHeaders(m.Headers))
		}
		rows, err := in.writer.exec(in.insert, m.Body, headers, int64(m.Priority), m.Route, now)
		if err != nil {
			return err
		}
		if rows == 0 {
			in.unroutable = append(in.unroutable, place)
		}
	}
	return nil
}
