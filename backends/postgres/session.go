package postgres

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"mqbench/backends"
)

// session is a connection that pgx has opened and prepared, driven through its protocol layer. That
// allows several transactions in one write, a reused buffer, and answers that are read later.
type session struct {
	conn    net.Conn
	in      *pgproto3.Frontend
	out     []byte
	timeout time.Duration
	// unsent counts the transactions in out, and unanswered those sent whose end has not been read.
	unsent, unanswered int
	// notified is set by every notification that is read.
	notified bool
}

// statement is prepared under its name when a session opens.
type statement struct {
	name, sql string
	types     []uint32
}

var binaryFormat = []int16{pgproto3.BinaryFormat}

func openSession(ctx context.Context, conn *pgx.Conn, tuning backends.Tuning, readBuffer int, statements []statement) (*session, error) {
	taken, err := prepareAndHijack(ctx, conn.PgConn(), statements)
	if err != nil {
		hangUp(conn)
		return nil, classify(err)
	}
	in := pgproto3.NewFrontend(bufio.NewReaderSize(taken.Conn, readBuffer), nil)
	return &session{conn: taken.Conn, in: in, timeout: tuning.Timeout}, nil
}

func prepareAndHijack(ctx context.Context, conn *pgconn.PgConn, statements []statement) (*pgconn.HijackedConn, error) {
	for _, s := range statements {
		if _, err := conn.Prepare(ctx, s.name, s.sql, s.types); err != nil {
			return nil, fmt.Errorf("preparing the %s: %w", s.name, err)
		}
	}
	if err := conn.SyncConn(ctx); err != nil {
		return nil, err
	}
	return conn.Hijack()
}

// run adds a prepared statement to the next write.
func (s *session) run(name string, parameters ...[]byte) error {
	out, err := (&pgproto3.Bind{
		PreparedStatement: name, Parameters: parameters,
		ParameterFormatCodes: binaryFormat, ResultFormatCodes: binaryFormat,
	}).Encode(s.out)
	if err != nil {
		return err
	}
	s.out, err = (&pgproto3.Execute{}).Encode(out)
	return err
}

// commit is run for the last statement of a transaction.
func (s *session) commit(name string, parameters ...[]byte) (err error) {
	if err = s.run(name, parameters...); err == nil {
		s.out, err = (&pgproto3.Sync{}).Encode(s.out)
		s.unsent++
	}
	return err
}

// within does I/O until the time is up or the context ends.
func (s *session) within(ctx context.Context, limit time.Duration, io func() error) error {
	if err := errors.Join(ctx.Err(), s.conn.SetDeadline(time.Now().Add(limit))); err != nil {
		return err
	}
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = s.conn.SetDeadline(time.Unix(1, 0))
		close(interrupted)
	})
	err := io()
	if !stop() {
		<-interrupted
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (s *session) flush() error {
	_, err := s.conn.Write(s.out)
	if err == nil {
		s.unanswered += s.unsent
	}
	s.out, s.unsent = s.out[:0], 0
	return err
}

// await reads until at most that many transactions are unanswered. Rows go to row, if it is set,
// and are valid during that call.
func (s *session) await(unanswered int, row func(columns [][]byte) error) error {
	for s.unanswered > unanswered {
		if err := s.read(row); err != nil {
			return err
		}
	}
	return nil
}

// idle waits for a notification, for at most the given time.
func (s *session) idle(ctx context.Context, limit time.Duration) error {
	return s.within(ctx, limit, func() (err error) {
		for err == nil && !s.notified {
			err = s.read(nil)
		}
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return nil
		}
		return err
	})
}

func (s *session) read(row func(columns [][]byte) error) error {
	message, err := s.in.Receive()
	switch message := message.(type) {
	case *pgproto3.DataRow:
		if row != nil {
			return row(message.Values)
		}
	case *pgproto3.ReadyForQuery:
		s.unanswered--
	case *pgproto3.NotificationResponse:
		s.notified = true
	case *pgproto3.ErrorResponse:
		return classify(pgconn.ErrorResponseToPgError(message))
	}
	return err
}

// close says goodbye if the server takes it at once, which keeps the server's log quiet.
func (s *session) close() {
	s.out, _ = (&pgproto3.Terminate{}).Encode(s.out[:0])
	_ = s.within(context.Background(), 100*time.Millisecond, s.flush)
	s.abort()
}

// abort closes the socket itself: closing TLS writes, and may wait.
func (s *session) abort() {
	conn := s.conn
	if secured, ok := conn.(interface{ NetConn() net.Conn }); ok {
		conn = secured.NetConn()
	}
	_ = conn.Close()
}
