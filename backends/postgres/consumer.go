package postgres

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"mqbench/backends"
	"mqbench/backends/tablequeue"
)

const (
	// sweepInterval is how often a consumer looks for rows whose lease has run out, and cleans up.
	sweepInterval = time.Second
	readBuffer    = 32 << 10
)

// consumer claims, acknowledges and listens on one connection.
type consumer struct {
	session *session
	design  design
	maxRows int
	// awaitAcks makes Ack and Nack wait for their commit.
	awaitAcks bool
	// keepsFloor is false for dead letters, which arrive under their old ids.
	keepsFloor bool
	byPriority bool
	cleansUp   bool

	// floor is the lowest id that a claim looks at. A row below it is gone or leased.
	floor     uint64
	nextSweep time.Time
	// drained means that the last claim took all there was.
	drained bool

	claimed []row
	bodies  []byte
	ids     array
}

type row struct {
	backends.Delivery
	priority uint32
	// The body is consumer.bodies[start:end]. That slice moves as it grows.
	start, end int
}

func (b *broker) Consumer(ctx context.Context, q backends.Queue, subscription int, tuning backends.Tuning) (backends.Consumer, error) {
	prepared := func(name string, types ...uint32) statement {
		return statement{name, b.design.sql(name, q, subscription), types}
	}
	sweep := prepared("sweep")
	c := &consumer{
		design: b.design, maxRows: tablequeue.ClaimRows(tuning), awaitAcks: tuning.AckBatch == 1,
		keepsFloor: b.design.tuned && subscription != backends.DeadLetters,
		byPriority: q.Priorities > 0, cleansUp: sweep.sql != "",
	}
	statements := []statement{
		prepared("claim", pgtype.Int8OID, pgtype.Int8OID), prepared("ack", pgtype.Int8ArrayOID),
		prepared("nack", pgtype.Int8OID), sweep,
	}
	conn, err := b.dial(ctx, b.design.consumerSettings())
	if err != nil {
		return nil, err
	}
	if b.design.tuned {
		statements = append(statements, prepared("horizon"))
		if _, err := conn.Exec(ctx, b.design.sql("listen", q, subscription)); err != nil {
			hangUp(conn)
			return nil, err
		}
	}
	if c.session, err = openSession(ctx, conn, tuning, readBuffer, statements); err != nil {
		return nil, err
	}
	return c, nil
}

// Receive misses no wake-up: the session listens before its first claim, and a notification that is
// read once a claim has been sent causes another claim.
func (c *consumer) Receive(ctx context.Context, into []backends.Delivery) (int, error) {
	s := c.session
	for {
		if c.drained && !s.notified {
			if err := s.idle(ctx, c.design.poll); err != nil {
				return 0, err
			}
		}
		s.notified = false
		if err := s.within(ctx, s.timeout, func() error { return c.claim(min(len(into), c.maxRows)) }); err != nil {
			return 0, err
		}
		for i, r := range c.claimed {
			into[i] = r.Delivery
			into[i].Body = c.bodies[r.start:r.end:r.end]
		}
		if len(c.claimed) > 0 {
			return len(c.claimed), nil
		}
	}
}

func (c *consumer) claim(limit int) error {
	s, sweeping := c.session, time.Now().After(c.nextSweep)
	if err := c.sendClaim(limit, sweeping); err != nil {
		return err
	}
	if err := s.await(1, nil); err != nil {
		return err
	}
	var horizon uint64
	c.claimed, c.bodies = c.claimed[:0], c.bodies[:0]
	err := s.await(0, func(columns [][]byte) error {
		if len(columns) == 1 {
			horizon = binary.BigEndian.Uint64(columns[0])
			return nil
		}
		return c.keep(columns)
	})
	if err != nil {
		return err
	}
	// RETURNING has no order.
	slices.SortFunc(c.claimed, func(a, b row) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.Handle, b.Handle))
	})
	c.drained = len(c.claimed) < limit
	switch {
	case c.drained:
		c.floor = horizon
	case !c.byPriority:
		c.floor = min(horizon, uint64(c.claimed[limit-1].Handle))
	}
	if sweeping {
		c.nextSweep = time.Now().Add(sweepInterval)
	}
	return nil
}

// sendClaim reads the horizon first, so that the claim's snapshot has every row below it.
func (c *consumer) sendClaim(limit int, sweeping bool) (err error) {
	s := c.session
	if sweeping {
		c.floor = 0
		if c.cleansUp {
			err = s.commit("sweep")
		}
	}
	if c.keepsFloor {
		err = cmp.Or(err, s.run("horizon"))
	}
	if err = cmp.Or(err, s.commit("claim", bigint(uint64(limit)), bigint(c.floor))); err != nil {
		return err
	}
	return s.flush()
}

func (c *consumer) keep(columns [][]byte) (err error) {
	r := row{start: len(c.bodies), end: len(c.bodies) + len(columns[1])}
	r.Handle = backends.Handle(binary.BigEndian.Uint64(columns[0]))
	r.Headers, err = tablequeue.DecodeHeaders(columns[2])
	if c.byPriority {
		r.priority = binary.BigEndian.Uint32(columns[3])
	}
	c.claimed, c.bodies = append(c.claimed, r), append(c.bodies, columns[1]...)
	return err
}

func (c *consumer) Ack(ctx context.Context, done []backends.Handle) error {
	c.ids.begin(pgtype.Int8OID, len(done))
	for _, handle := range done {
		c.ids.addInt64(uint64(handle))
	}
	return c.answer(ctx, "ack", c.ids)
}

// Nack leaves it to this consumer's next claim to deliver the row again.
func (c *consumer) Nack(ctx context.Context, failed backends.Handle) error {
	c.floor, c.drained = min(c.floor, uint64(failed)), false
	return c.answer(ctx, "nack", bigint(uint64(failed)))
}

func (c *consumer) answer(ctx context.Context, name string, parameter []byte) error {
	s := c.session
	return s.within(ctx, s.timeout, func() error {
		if err := s.commit(name, parameter); err != nil {
			return err
		}
		if err := s.flush(); err != nil || !c.awaitAcks {
			return err
		}
		return s.await(0, nil)
	})
}

func (c *consumer) Close() error {
	s := c.session
	defer s.close()
	return s.within(context.Background(), 1800*time.Millisecond, func() error { return s.await(0, nil) })
}

func (c *consumer) Abort() { c.session.abort() }
