package sqlite

import (
	"context"
	_ "embed"
	"errors"
	"path/filepath"
	"strconv"
	"sync"

	"mqbench/backends"
	"mqbench/backends/tablequeue"
)

//go:embed queue.sql
var templates string

type broker struct {
	writer *writer
	// bells maps a bellKey to its bell.
	bells sync.Map
}

type bellKey struct {
	queue        string
	subscription int
}

// bell wakes one waiting consumer of a subscription, or the next one to wait.
type bell chan struct{}

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

func connect(ctx context.Context, t backends.Target, endpoint backends.Endpoint) (backends.Broker, error) {
	if endpoint.Dir == "" {
		return nil, errors.New("SQLite needs a data folder")
	}
	w, err := openWriter(ctx, filepath.Join(endpoint.Dir, "queues.db"), levels[t.Durability])
	if err != nil {
		return nil, err
	}
	return &broker{writer: w}, nil
}

func statement(name string, q backends.Queue, subscription int) string {
	return tablequeue.Statement(templates, name, tablequeue.Layout{Queue: q, Subscription: subscription})
}

func (b *broker) bell(q backends.Queue, subscription int) bell {
	found, _ := b.bells.LoadOrStore(bellKey{q.Name, subscription}, make(bell, 1))
	return found.(bell)
}

func (b *broker) Create(ctx context.Context, q backends.Queue) error {
	return b.script(ctx, "create", q)
}

func (b *broker) Remove(ctx context.Context, q backends.Queue) error {
	return b.script(ctx, "remove", q)
}

func (b *broker) Rewind(ctx context.Context, q backends.Queue) error {
	if !q.Retain {
		return backends.Unsupported("the queue deletes what is acknowledged")
	}
	return b.script(ctx, "rewind", q)
}

func (b *broker) script(ctx context.Context, name string, q backends.Queue) error {
	script := statement(name, q, 0)
	return b.writer.do(ctx, true, func() error { return b.writer.script(script) })
}

var pragmas = []string{"cache_size", "fullfsync", "journal_mode", "page_size", "synchronous", "wal_autocheckpoint"}

// Inspect reads the settings of a transaction that inserts.
func (b *broker) Inspect(ctx context.Context, _ backends.Queue) (backends.Info, error) {
	info := backends.Info{Broker: map[string]string{}, Client: map[string]string{
		"library": "modernc.org/sqlite", "connections": "1", "wake_up": "in process",
		"poll_interval":        pollInterval.String(),
		"consumer.synchronous": strconv.Itoa(min(b.writer.level.synchronous, synchronousNormal)),
	}}
	err := b.writer.do(ctx, true, func() error {
		for _, name := range pragmas {
			var value string
			if err := b.writer.conn.QueryRowContext(uninterrupted, "pragma "+name).Scan(&value); err != nil {
				return err
			}
			info.Broker[name] = value
		}
		return b.writer.conn.QueryRowContext(uninterrupted, "select sqlite_version()").Scan(&info.Version)
	})
	for durability, l := range levels {
		if info.Broker["journal_mode"] == l.journalMode && info.Broker["synchronous"] == strconv.Itoa(l.synchronous) {
			info.Durability = durability
		}
	}
	return info, err
}

func (b *broker) Close() error { return b.writer.close() }
