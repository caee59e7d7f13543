package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"sync"

	_ "modernc.org/sqlite" // The driver.
)

var errClosed = errors.New("the database is closed")

// writer owns the database's one connection. SQLite has one writer at a time and every step of a
// queue writes, so more connections would only sleep in the busy handler. Jobs that have queued up
// share a transaction, and so a sync.
type writer struct {
	db    *sql.DB
	conn  *sql.Conn
	level level
	// synchronous is the connection's present setting.
	synchronous int
	prepared    map[string]*sql.Stmt

	jobs    chan *job
	quit    func()
	quitted chan struct{}
	running sync.WaitGroup
}

// job is work in a transaction. It runs again if another job spoils that transaction.
type job struct {
	// durable work gets the level's sync. A claim or acknowledgement needs none: if a power cut
	// undoes it, the message is delivered again.
	durable bool
	work    func() error
	done    chan error
}

// maxJobs bounds how long the first job of a transaction waits for the last.
const maxJobs = 64

// uninterrupted spares the driver a goroutine for each statement. All of them are short.
var uninterrupted = context.Background()

func openWriter(ctx context.Context, file string, l level) (*writer, error) {
	pragmas := url.Values{"_pragma": {
		"busy_timeout(10000)", "journal_mode(" + l.journalMode + ")", "synchronous(" + strconv.Itoa(l.synchronous) + ")",
		"fullfsync(on)", "cache_size(-16384)", "temp_store(memory)", "secure_delete(off)",
	}}
	path := (&url.URL{Path: filepath.ToSlash(file)}).EscapedPath()
	db, err := sql.Open("sqlite", "file:"+path+"?"+pragmas.Encode())
	if err != nil {
		return nil, err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", file, err), db.Close())
	}
	w := &writer{
		db: db, conn: conn, level: l, synchronous: l.synchronous, prepared: map[string]*sql.Stmt{},
		jobs: make(chan *job), quitted: make(chan struct{}),
	}
	w.quit = sync.OnceFunc(func() { close(w.quitted) })
	w.running.Go(w.serve)
	return w, nil
}

// do returns once the work is committed. The context bounds the wait for its turn.
func (w *writer) do(ctx context.Context, durable bool, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	j := &job{durable: durable, work: work, done: make(chan error, 1)}
	select {
	case w.jobs <- j:
		return <-j.done
	case <-w.quitted:
		return errClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *writer) serve() {
	var group []*job
	for {
		select {
		case first := <-w.jobs:
			group = w.gather(append(group[:0], first))
			w.finish(group)
		case <-w.quitted:
			return
		}
	}
}

func (w *writer) gather(group []*job) []*job {
	for len(group) < maxJobs {
		select {
		case next := <-w.jobs:
			group = append(group, next)
		default:
			return group
		}
	}
	return group
}

// rolledBack marks a failure before the commit, so that none of the work took effect.
type rolledBack struct{ error }

func (r rolledBack) Unwrap() error { return r.error }

func (w *writer) finish(group []*job) {
	err := w.transact(group)
	_, undone := errors.AsType[rolledBack](err)
	for i, j := range group {
		if undone && len(group) > 1 {
			err = w.transact(group[i : i+1])
		}
		j.done <- err
	}
}

func (w *writer) transact(group []*job) error {
	err := w.begin(group)
	for i := 0; err == nil && i < len(group); i++ {
		err = group[i].work()
	}
	if err != nil {
		err = rolledBack{err}
	} else {
		_, err = w.exec("commit")
	}
	if err != nil {
		_, _ = w.exec("rollback") // Some errors have rolled back already.
	}
	return err
}

func (w *writer) begin(group []*job) error {
	synchronous := min(w.level.synchronous, synchronousNormal)
	for _, j := range group {
		if j.durable {
			synchronous = w.level.synchronous
		}
	}
	if synchronous != w.synchronous {
		// This pragma acts when it is prepared, so it cannot be kept.
		if err := w.script("pragma synchronous = " + strconv.Itoa(synchronous)); err != nil {
			return err
		}
		w.synchronous = synchronous
	}
	_, err := w.exec("begin immediate")
	return err
}

// The methods below are for jobs.

func (w *writer) script(statements string) error {
	_, err := w.conn.ExecContext(uninterrupted, statements)
	return err
}

func (w *writer) prepare(statement string) (prepared *sql.Stmt, err error) {
	if prepared = w.prepared[statement]; prepared == nil {
		if prepared, err = w.conn.PrepareContext(uninterrupted, statement); err == nil {
			w.prepared[statement] = prepared
		}
	}
	return prepared, err
}

// exec returns the number of rows changed.
func (w *writer) exec(statement string, args ...any) (int64, error) {
	prepared, err := w.prepare(statement)
	if err != nil {
		return 0, err
	}
	result, err := prepared.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (w *writer) close() error {
	w.quit()
	w.running.Wait()
	for _, prepared := range w.prepared {
		_ = prepared.Close()
	}
	_ = w.conn.Close() // Fails only when repeated.
	return w.db.Close()
}
