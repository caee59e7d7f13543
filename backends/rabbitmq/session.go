package rabbitmq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

// session is a connection with one channel.
type session struct {
	// transport lies under the socket. Dropping it ends every call of the client library, which heeds
	// no context.
	transport net.Conn
	socket    *socket
	conn      *amqp.Connection
	channel   *amqp.Channel
	closed    chan *amqp.Error
	// blocked is the resource alarm for which the broker has stopped reading.
	blocked atomic.Pointer[amqp.Blocking]
	// avoidNode sends the queue's next session to another node.
	avoidNode func()
}

// open connects to a node that answers, and runs prepare on the new session.
func (b *broker) open(ctx context.Context, q backends.Queue, timeout time.Duration, prepare func(*session) error) (*session, error) {
	s, err := link.Dial(ctx, &b.nodes, q.Name, func(ctx context.Context, node int) (*session, error) {
		s := &session{avoidNode: func() { b.nodes.Avoid(q.Name, node) }}
		var err error
		if s.transport, err = link.Connect(ctx, b.nodes.Addresses[node], b.account.tls); err != nil {
			return nil, err
		}
		return s, s.step(ctx, func() error { return s.logIn(b.account, timeout) })
	})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, max(timeout, prepareTimeout))
	defer cancel()
	if err := s.step(ctx, func() error { return prepare(s) }); err != nil {
		s.avoidNode()
		return nil, err
	}
	return s, nil
}

const prepareTimeout = 30 * time.Second

// step runs calls of the client library under a context, and drops the session if they fail.
func (s *session) step(ctx context.Context, calls func() error) error {
	stop := context.AfterFunc(ctx, s.drop)
	err := calls()
	if !stop() {
		return fmt.Errorf("waiting for the broker: %w", ctx.Err())
	}
	if err != nil {
		s.drop()
		err = cmp.Or(link.Refusal(s.transport), err)
	}
	var refusal *amqp.Error
	if errors.As(err, &refusal) && !refusal.Server && (refusal == amqp.ErrCredentials || refusal == amqp.ErrVhost) {
		return errors.New("the broker closed the connection during the login")
	}
	if refusal == amqp.ErrSASL {
		return backends.Denied(errors.New("the broker does not offer this login: PLAIN for USER:PASSWORD@, EXTERNAL for a client certificate alone"))
	}
	if refusal != nil && (refusal.Code == amqp.AccessRefused || refusal.Code == amqp.NotAllowed) {
		return backends.Denied(err)
	}
	return err
}

func (s *session) logIn(a account, timeout time.Duration) (err error) {
	// Heart-beats count in seconds, and a quiet broker may leave a whole interval between two.
	heartbeat := max(timeout/2, time.Second).Truncate(time.Second)
	s.socket = newSocket(s.transport, max(timeout, 2*heartbeat))
	properties := amqp.NewConnectionProperties()
	properties.SetClientConnectionName("mqbench")
	s.conn, err = amqp.Open(s.socket, amqp.Config{
		SASL:  []amqp.Authentication{candidLogin{a.mechanism(), properties}},
		Vhost: a.vhost, Heartbeat: heartbeat, Locale: "en_US", Properties: properties,
	})
	if err != nil {
		return err
	}
	alarms := s.conn.NotifyBlocked(make(chan amqp.Blocking, 1))
	go func() {
		for alarm := range alarms {
			s.blocked.Store(&alarm)
		}
	}()
	if s.channel, err = s.conn.Channel(); err != nil {
		return err
	}
	s.closed = s.channel.NotifyClose(make(chan *amqp.Error, 1))
	return nil
}

// candidLogin asks the broker to say when it refuses a password. Otherwise it just hangs up, as one
// that is killed does too. The library overwrites the capabilities just before it calls Response.
type candidLogin struct {
	amqp.Authentication
	properties amqp.Table
}

func (l candidLogin) Response() string {
	if capabilities, ok := l.properties["capabilities"].(amqp.Table); ok {
		capabilities["authentication_failure_close"] = true
	}
	return l.Authentication.Response()
}

// broken turns what a client saw of a failure into its cause, and gives up on the node.
func (s *session) broken(err error) error {
	s.avoidNode()
	select {
	case cause := <-s.closed:
		if cause != nil {
			err = cause
		}
	default:
	}
	if alarm := s.blocked.Load(); alarm != nil && alarm.Active {
		return fmt.Errorf("the broker blocks publishers (%s): %w", alarm.Reason, err)
	}
	return err
}

func (s *session) drop() { link.Drop(s.transport) }

// leave says goodbye, so that the broker handles all that was sent and logs no warning.
func (s *session) leave(patience time.Duration) error {
	defer s.drop()
	defer time.AfterFunc(patience, s.drop).Stop()
	return s.conn.Close()
}

// since reports whether the broker is of this release or a later one.
func (s *session) since(major, minor int) bool {
	var gotMajor, gotMinor int
	_, _ = fmt.Sscanf(s.version(), "%d.%d", &gotMajor, &gotMinor)
	return gotMajor > major || gotMajor == major && gotMinor >= minor
}

func (s *session) version() string {
	version, _ := s.conn.Properties["version"].(string)
	return version
}
