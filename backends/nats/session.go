package nats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

// session is one connection. It never reconnects.
type session struct {
	node int
	// tcp lies under conn. Closing it ends every call of the client library.
	tcp  net.Conn
	conn *nats.Conn
	api  jetstream.JetStream
	// life ends, with the cause, when the connection fails or the server refuses something.
	life context.Context
	end  context.CancelCauseFunc
	// avoidNode sends the queue's next session to another node.
	avoidNode func()
}

// dial connects to a node that answers.
func (b *broker) dial(ctx context.Context, q backends.Queue, timeout time.Duration, login []nats.Option) (*session, error) {
	return link.Dial(ctx, &b.nodes, q.Name, func(ctx context.Context, node int) (*session, error) {
		return b.dialNode(ctx, q, node, timeout, login)
	})
}

func (b *broker) dialNode(ctx context.Context, q backends.Queue, node int, timeout time.Duration, login []nats.Option) (*session, error) {
	tcp, err := link.Socket(ctx, "tcp", b.nodes.Addresses[node])
	if err != nil {
		return nil, err
	}
	s := &session{node: node, tcp: tcp, avoidNode: func() { b.nodes.Avoid(q.Name, node) }}
	s.life, s.end = context.WithCancelCause(context.Background())
	stop := context.AfterFunc(ctx, s.drop)
	s.conn, err = nats.Connect(b.nodes.Addresses[node], slices.Concat(login, s.options(timeout))...)
	if err == nil {
		s.api, err = jetstream.New(s.conn)
	}
	if !stop() || err != nil {
		s.drop()
		return nil, denial(cmp.Or(err, ctx.Err()))
	}
	return s, nil
}

func (s *session) options(timeout time.Duration) []nats.Option {
	return []nats.Option{
		nats.Name("mqbench"), nats.SetCustomDialer(dialed{s.tcp}), nats.SkipHostLookup(), nats.IgnoreDiscoveredServers(),
		nats.NoReconnect(), nats.ReconnectBufSize(-1), nats.SkipSubjectValidation(),
		nats.Timeout(link.Patience), nats.FlusherTimeout(timeout), nats.PingInterval(timeout / 2), nats.MaxPingsOutstanding(2),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { s.end(denial(err)) }),
		nats.ClosedHandler(func(conn *nats.Conn) {
			s.end(fmt.Errorf("the connection ended: %w", cmp.Or(conn.LastError(), nats.ErrConnectionClosed)))
		}),
	}
}

// dialed hands the library a connection that was made under a context.
type dialed struct{ conn net.Conn }

func (d dialed) Dial(_, _ string) (net.Conn, error) { return d.conn, nil }

func denial(err error) error {
	for _, refusal := range []error{nats.ErrAuthorization, nats.ErrAuthExpired, nats.ErrAuthRevoked, nats.ErrPermissionViolation} {
		if errors.Is(err, refusal) {
			return backends.Denied(err)
		}
	}
	return err
}

// within runs requests that end with the session, since the server answers none that it forbids.
func (s *session) within(ctx context.Context, timeout time.Duration, requests func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	if err := requests(ctx); err != nil {
		return s.broken(err)
	}
	return nil
}

// broken turns what a client saw of a failure into its cause, and gives up on the node.
func (s *session) broken(err error) error {
	s.avoidNode()
	return cmp.Or(context.Cause(s.life), err)
}

func (s *session) drop() { _ = s.tcp.Close() }

func (s *session) close() {
	s.drop()
	s.conn.Close()
}

// lookUp repeats a question until one of its copies is answered. A cluster drops those asked during
// an election, and waiting out a timeout instead would add to the outage.
func lookUp[T any](ctx context.Context, question func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, link.Patience)
	defer cancel()
	type reply struct {
		answer T
		err    error
	}
	replies := make(chan reply, 1)
	for again := time.Tick(250 * time.Millisecond); ; {
		go func() {
			answer, err := question(ctx)
			select {
			case replies <- reply{answer, err}:
			default:
			}
		}()
		select {
		case r := <-replies:
			return r.answer, r.err
		case <-again:
		}
	}
}
