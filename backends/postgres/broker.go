package postgres

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"mqbench/backends"
	"mqbench/backends/tablequeue"
)

type broker struct {
	design   design
	endpoint backends.Endpoint
	// server changes when a standby is promoted.
	server atomic.Pointer[server]
	admin  *keptConn

	// longTransaction, if asked for, is open while any of the queues in created exists.
	longTransaction *keptConn
	created         sync.Map
}

func connect(_ context.Context, t backends.Target, endpoint backends.Endpoint) (backends.Broker, error) {
	b := &broker{design: designOf(t), endpoint: endpoint}
	if err := b.aim(cmp.Or(t.URL, ownURL(endpoint.Password, endpoint.Addresses...))); err != nil {
		return nil, err
	}
	b.admin = newKeptConn(func(ctx context.Context) (*pgx.Conn, error) { return b.dial(ctx, b.design.producerSettings()) })
	if t.Options.Bool("long-transaction") {
		b.longTransaction = newKeptConn(b.beginLongTransaction)
	}
	if len(endpoint.Addresses) > 1 {
		return &cluster{broker: b}, nil
	}
	return b, nil
}

func (b *broker) aim(url string) error {
	parsed, err := parseURL(url)
	if err == nil {
		b.server.Store(parsed)
	}
	return err
}

func (b *broker) dial(ctx context.Context, settings map[string]string) (*pgx.Conn, error) {
	return b.server.Load().dial(ctx, settings)
}

func (b *broker) beginLongTransaction(ctx context.Context) (*pgx.Conn, error) {
	conn, err := b.dial(ctx, nil)
	if err != nil {
		return nil, err
	}
	// The first query takes the snapshot.
	if _, err := conn.Exec(ctx, "begin isolation level repeatable read; select 1"); err != nil {
		hangUp(conn)
		return nil, err
	}
	return conn, nil
}

func (b *broker) Create(ctx context.Context, q backends.Queue) error {
	_, err := b.create(ctx, q)
	return err
}

// create reports whether the queue is new.
func (b *broker) create(ctx context.Context, q backends.Queue) (made bool, err error) {
	err = b.admin.use(ctx, func(conn *pgx.Conn) error {
		return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, "select pg_advisory_xact_lock(hashtextextended($1, 0))", q.Name); err != nil {
				return err
			}
			// A query, as the cache behind to_regclass may not know yet what the lock's last holder made.
			const missing = "select not exists (select from pg_class where relname = $1 and pg_table_is_visible(oid))"
			if err := tx.QueryRow(ctx, missing, q.Name).Scan(&made); err != nil || !made {
				return err
			}
			_, err := tx.Exec(ctx, b.design.sql("create", q, 0))
			return err
		})
	})
	if err == nil && b.longTransaction != nil {
		b.created.Store(q.Name, true)
		err = b.longTransaction.use(ctx, func(*pgx.Conn) error { return nil })
	}
	return made, err
}

func (b *broker) Remove(ctx context.Context, q backends.Queue) error {
	layout := tablequeue.Layout{Queue: q}
	drop := "drop table if exists " + layout.Table()
	if q.Retain {
		drop += ", " + layout.Table("_kept")
	}
	if q.Deduplicate {
		drop += ", " + layout.Table("_seen")
	}
	err := b.exec(ctx, drop)
	b.created.Delete(q.Name)
	for range b.created.Range {
		return err // Another queue still needs the long transaction.
	}
	return errors.Join(err, b.endLongTransaction(ctx))
}

func (b *broker) endLongTransaction(ctx context.Context) error {
	if b.longTransaction == nil {
		return nil
	}
	return b.longTransaction.drop(ctx)
}

func (b *broker) Rewind(ctx context.Context, q backends.Queue) error {
	if !q.Retain {
		return backends.Unsupported("the queue deletes what is acknowledged")
	}
	return b.exec(ctx, b.design.sql("rewind", q, 0))
}

func (b *broker) exec(ctx context.Context, sql string) error {
	return b.admin.use(ctx, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sql)
		return err
	})
}

func (b *broker) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	return errors.Join(b.admin.drop(ctx), b.endLongTransaction(ctx))
}
