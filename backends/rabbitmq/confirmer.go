package rabbitmq

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

var (
	errNacked  = errors.New("the broker answered basic.nack")
	errStopped = errors.New("the producer is closed")
)

// sent is a message that awaits its confirm.
type sent struct {
	seq  uint64
	key  string
	body []byte
	// The library makes an answer for every message, used or not. Its other way to report confirms
	// lets a cumulative ack overwrite an earlier nack.
	answer *amqp.DeferredConfirmation
}

// confirmer settles a producer's messages in the order sent.
type confirmer struct {
	session  *session
	confirms link.Confirms
	timeout  time.Duration
	timer    *time.Timer
	// nack is the outcome of a basic.nack.
	nack error

	awaited chan sent
	returns chan amqp.Return
	// returned holds the returns whose messages are not yet settled, in the order sent.
	returned       []amqp.Return
	stopping, done chan struct{}
}

func startConfirmer(s *session, q backends.Queue, tuning backends.Tuning, sink backends.Sink) *confirmer {
	c := &confirmer{
		session: s, confirms: link.Confirms{Sink: sink}, timeout: tuning.Timeout, timer: time.NewTimer(tuning.Timeout),
		nack:    backends.Rejected(errNacked),
		awaited: make(chan sent, tuning.Window), returns: s.channel.NotifyReturn(make(chan amqp.Return, 16)),
		stopping: make(chan struct{}), done: make(chan struct{}),
	}
	if len(q.Subscriptions) > 1 {
		c.nack = errNacked // One queue refused the message, and the others may have it.
	}
	go func() {
		defer close(c.done)
		if err := c.run(); !errors.Is(err, errStopped) {
			c.confirms.Flush()
			sink.Settle(0, 0, s.broken(err))
			s.drop()
		}
	}()
	return c
}

func (c *confirmer) expect(m sent) error {
	select {
	case c.awaited <- m:
		return nil
	case <-c.done:
		return amqp.ErrClosed
	}
}

func (c *confirmer) stop() {
	close(c.stopping)
	<-c.done
}

func (c *confirmer) run() error {
	for {
		m, err := c.next()
		if err == nil {
			err = c.await(m.answer)
		}
		if err != nil {
			return err
		}
		switch {
		case m.answer.Acked() && c.wasReturned(m):
			c.confirms.Add(m.seq, backends.ErrUnroutable)
		case m.answer.Acked():
			c.confirms.Add(m.seq, nil)
		case c.session.channel.IsClosed():
			return amqp.ErrClosed // The library reports a closed channel as a nack of all that is open.
		default:
			c.confirms.Add(m.seq, c.nack)
		}
	}
}

func (c *confirmer) next() (sent, error) {
	if len(c.awaited) > 0 {
		return <-c.awaited, nil
	}
	c.confirms.Flush()
	for {
		select {
		case m := <-c.awaited:
			return m, nil
		case r, open := <-c.returns:
			if !open {
				return sent{}, amqp.ErrClosed
			}
			c.returned = append(c.returned, r)
		case <-c.stopping:
			return sent{}, errStopped
		}
	}
}

// await has a timeout of its own, as a node that has lost its majority still sends heart-beats.
func (c *confirmer) await(answer *amqp.DeferredConfirmation) error {
	if answer.Acked() {
		return nil
	}
	c.confirms.Flush()
	c.timer.Reset(c.timeout)
	for {
		select {
		case <-answer.Done():
			return nil
		case r, open := <-c.returns:
			if !open {
				return amqp.ErrClosed
			}
			c.returned = append(c.returned, r)
		case <-c.timer.C:
			return fmt.Errorf("no confirm for %s", c.timeout)
		case <-c.stopping:
			return errStopped
		}
	}
}

// wasReturned tells an unroutable message, which RabbitMQ returns and then confirms like any other.
// A return carries no sequence number, but it has the key and body and keeps the order.
func (c *confirmer) wasReturned(m sent) bool {
	for len(c.returns) > 0 {
		c.returned = append(c.returned, <-c.returns)
	}
	if len(c.returned) == 0 || c.returned[0].RoutingKey != m.key || !bytes.Equal(c.returned[0].Body, m.body) {
		return false
	}
	c.returned[0], c.returned = amqp.Return{}, c.returned[1:]
	return true
}
