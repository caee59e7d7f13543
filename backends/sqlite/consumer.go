package sqlite

import (
	"context"
	"database/sql"
	"strconv"
	"time"

	"mqbench/backends"
	"mqbench/backends/tablequeue"
)

// pollInterval is how soon an idle consumer finds a row whose lease has run out.
const pollInterval = time.Second

type consumer struct {
	writer *writer
	layout tablequeue.Layout
	// deadBell belongs to the queue's dead letters.
	bell, deadBell bell
	poll           *time.Timer
	maxRows        int

	next, lease, keep, ack, nack, sweep string

	// drained means that the last claim took all there was.
	drained   bool
	nextSweep time.Time
	handles   []backends.Handle
}

func (b *broker) Consumer(_ context.Context, q backends.Queue, subscription int, tuning backends.Tuning) (backends.Consumer, error) {
	sql := func(name string) string { return statement(name, q, subscription) }
	return &consumer{
		writer: b.writer, layout: tablequeue.Layout{Queue: q, Subscription: subscription},
		bell: b.bell(q, subscription), deadBell: b.bell(q, backends.DeadLetters),
		poll: time.NewTimer(pollInterval), maxRows: tablequeue.ClaimRows(tuning),
		next: sql("next"), lease: sql("lease"), keep: sql("keep"), ack: sql("ack"), nack: sql("nack"), sweep: sql("sweep"),
	}, nil
}

func (c *consumer) Receive(ctx context.Context, into []backends.Delivery) (int, error) {
	into = into[:min(len(into), c.maxRows)]
	for {
		if c.drained {
			c.poll.Reset(pollInterval)
			select {
			case <-c.bell:
			case <-c.poll.C:
			case <-ctx.Done():
				return 0, ctx.Err()
			}
		}
		err := c.writer.do(ctx, false, func() error { return c.claim(into) })
		if c.drained = err == nil && len(c.handles) < len(into); !c.drained {
			c.bell.ring() // What is left is for another consumer.
		}
		if err != nil {
			return 0, err
		}
		if len(c.handles) > 0 {
			return len(c.handles), nil
		}
	}
}

func (c *consumer) claim(into []backends.Delivery) error {
	now := time.Now()
	if c.layout.Expires() && now.After(c.nextSweep) {
		c.nextSweep = now.Add(pollInterval)
		if _, err := c.writer.exec(c.sweep, now.UnixNano()); err != nil {
			return err
		}
	}
	if err := c.read(into, now); err != nil || len(c.handles) == 0 {
		return err
	}
	_, err := c.writer.exec(c.lease, jsonArray(c.handles), now.UnixNano())
	return err
}

func (c *consumer) read(into []backends.Delivery, now time.Time) error {
	next, err := c.writer.prepare(c.next)
	if err != nil {
		return err
	}
	rows, err := next.Query(len(into), now.UnixNano())
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	var (
		id      int64
		body    ownedBytes
		headers sql.RawBytes
	)
	for c.handles = c.handles[:0]; rows.Next(); {
		if err := rows.Scan(&id, &body, &headers); err != nil {
			return err
		}
		d := backends.Delivery{Handle: backends.Handle(id), Body: body}
		if d.Headers, err = tablequeue.DecodeHeaders(headers); err != nil {
			return err
		}
		into[len(c.handles)], c.handles = d, append(c.handles, d.Handle)
	}
	return rows.Err()
}

// ownedBytes scans a blob without a second copy: this driver allocates each one anew.
type ownedBytes []byte

func (o *ownedBytes) Scan(value any) error {
	*o, _ = value.([]byte)
	return nil
}

func jsonArray(handles []backends.Handle) string {
	list := append(make([]byte, 0, 10*len(handles)), '[')
	for i, handle := range handles {
		if i > 0 {
			list = append(list, ',')
		}
		list = strconv.AppendUint(list, uint64(handle), 10)
	}
	return string(append(list, ']'))
}

func (c *consumer) Ack(ctx context.Context, done []backends.Handle) error {
	ids := jsonArray(done)
	return c.writer.do(ctx, false, func() error {
		if c.layout.Retain {
			if _, err := c.writer.exec(c.keep, ids); err != nil {
				return err
			}
		}
		_, err := c.writer.exec(c.ack, ids)
		return err
	})
}

func (c *consumer) Nack(ctx context.Context, failed backends.Handle) error {
	defer c.bell.ring()
	defer c.deadBell.ring()
	return c.writer.do(ctx, false, func() error {
		_, err := c.writer.exec(c.nack, int64(failed))
		return err
	})
}

// Close has nothing to complete, as every call has waited for its commit.
func (c *consumer) Close() error { return nil }

func (c *consumer) Abort() {}
