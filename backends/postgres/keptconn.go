package postgres

import (
	"context"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
)

// keptConn is a connection that callers take turns on, and that is dialled again once it breaks.
type keptConn struct {
	dial    func(context.Context) (*pgx.Conn, error)
	turn    chan struct{}
	conn    *pgx.Conn
	expired atomic.Bool
}

func newKeptConn(dial func(context.Context) (*pgx.Conn, error)) *keptConn {
	return &keptConn{dial: dial, turn: make(chan struct{}, 1)}
}

func (k *keptConn) use(ctx context.Context, work func(*pgx.Conn) error) error {
	return k.inTurn(ctx, func() (err error) {
		if k.expired.Swap(false) || k.conn == nil || k.conn.Ping(ctx) != nil {
			k.dropInTurn()
			if k.conn, err = k.dial(ctx); err != nil {
				return err
			}
		}
		return classify(work(k.conn))
	})
}

// expire makes the next use dial again.
func (k *keptConn) expire() { k.expired.Store(true) }

func (k *keptConn) drop(ctx context.Context) error {
	return k.inTurn(ctx, func() error {
		k.dropInTurn()
		return nil
	})
}

func (k *keptConn) dropInTurn() {
	if k.conn != nil {
		hangUp(k.conn)
		k.conn = nil
	}
}

func (k *keptConn) inTurn(ctx context.Context, work func() error) error {
	select {
	case k.turn <- struct{}{}:
		defer func() { <-k.turn }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}
