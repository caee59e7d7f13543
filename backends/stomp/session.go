package stomp

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"mqbench/backends"
	"mqbench/backends/internal/link"
	"mqbench/backends/stomp/wire"
)

// session is a connection and the dialect of the server that answered it.
type session struct {
	*wire.Conn
	dialect *dialect
	version string
	timeout time.Duration
	// receipts numbers the requests that were waited for.
	receipts uint64
}

// dial connects to the first address that answers.
func (s server) dial(ctx context.Context, timeout time.Duration) (*session, error) {
	config := s.config
	config.Timeout = timeout
	// Hosts need not share their queues, so all queues keep to the same one.
	return link.Dial(ctx, s.nodes, "", func(ctx context.Context, node int) (*session, error) {
		conn, err := logIn(ctx, s.nodes.Addresses[node], config)
		if err != nil {
			return nil, err
		}
		d, version := recognise(conn.Server)
		return &session{Conn: conn, dialect: d, version: version, timeout: timeout}, nil
	})
}

// logIn first tries with backslashes escaped. The specification has no escapes in CONNECT, but
// ActiveMQ Classic and RabbitMQ undo them there, and a server does not say who it is until after.
func logIn(ctx context.Context, address string, config wire.Config) (*wire.Conn, error) {
	escaped := config
	for _, field := range []*string{&escaped.Login, &escaped.Passcode, &escaped.VirtualHost} {
		*field = strings.ReplaceAll(*field, `\`, `\\`)
	}
	conn, err := wire.Dial(ctx, address, escaped)
	if err = classify(err); escaped != config && errors.Is(err, backends.ErrDenied) {
		if conn, literalErr := wire.Dial(ctx, address, config); literalErr == nil {
			return conn, nil
		}
	}
	return conn, err
}

// request ends the last of the frames with a receipt header, sends them and waits for the receipt.
// Messages that come first go to onMessage, if that is set.
func (s *session) request(ctx context.Context, frames wire.Buffer, onMessage func(*wire.Frame)) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	s.receipts++
	if err := s.Write(frames.Number("receipt", s.receipts).End(), s.timeout); err != nil {
		return err
	}
	for {
		frame, err := s.Next(ctx)
		if err != nil {
			return classify(err)
		}
		if id, _ := wire.Number(frame.Get("receipt-id")); frame.Is("RECEIPT") && id == s.receipts {
			return nil
		}
		if frame.Is("MESSAGE") && onMessage != nil {
			onMessage(frame)
		}
	}
}

// leave closes the session once the server has dealt with all that was sent.
func (s *session) leave(ctx context.Context) error {
	defer s.Close()
	defer context.AfterFunc(ctx, s.Close)()
	return s.request(ctx, wire.Buffer{}.Start("DISCONNECT"), nil)
}

// STOMP has no error codes, so a refusal shows only in the wording.
var refusal = regexp.MustCompile(
	`(?i)password|authenticat|authoriz|security|access[ _](refused|denied)|not have permission`)

func classify(err error) error {
	if said, ok := errors.AsType[*wire.ServerError](err); ok && refusal.MatchString(said.Text) {
		return backends.Denied(err)
	}
	return err
}
