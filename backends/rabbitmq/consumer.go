package rabbitmq

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

const ackTransit = 100 * time.Millisecond

type consumer struct {
	*session
	deliveries <-chan amqp.Delivery
	headers    []backends.Header
	acks       *link.Acks
	// handled is the last delivery tag given to acks.
	handled uint64
	lastAck time.Time
}

func (b *broker) Consumer(ctx context.Context, q backends.Queue, subscription int, tuning backends.Tuning) (backends.Consumer, error) {
	c := &consumer{}
	c.acks = link.NewAcks(tuning, func(n int) error { return c.channel.Ack(c.handled, n > 1) })
	var err error
	c.session, err = b.open(ctx, q, tuning.Timeout, func(s *session) (err error) {
		if err := s.channel.Qos(min(tuning.Prefetch, math.MaxUint16), 0, false); err != nil {
			return err
		}
		c.deliveries, err = s.channel.Consume(queueName(q, subscription), "", false, false, false, false, nil)
		return err
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (c *consumer) Receive(ctx context.Context, into []backends.Delivery) (int, error) {
	c.headers = c.headers[:0]
	select {
	case d, open := <-c.deliveries:
		if !open {
			return 0, c.broken(errors.New("the broker cancelled the consumer"))
		}
		into[0] = c.translate(&d)
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	for n := 1; n < len(into); n++ {
		select {
		case d, open := <-c.deliveries:
			if !open {
				return n, nil
			}
			into[n] = c.translate(&d)
		default:
			return n, nil
		}
	}
	return len(into), nil
}

func (c *consumer) translate(d *amqp.Delivery) backends.Delivery {
	first := len(c.headers)
	for name, value := range d.Headers {
		if text, ok := value.(string); ok {
			c.headers = append(c.headers, backends.Header{Name: name, Value: text})
		}
	}
	return backends.Delivery{Body: d.Body, Headers: c.headers[first:], Handle: backends.Handle(d.DeliveryTag)}
}

// Ack never waits, as AMQP has no answer to an acknowledgement.
func (c *consumer) Ack(_ context.Context, done []backends.Handle) error {
	if len(done) == 0 {
		return nil
	}
	c.lastAck = time.Now()
	if err := c.acks.Add(len(done), func() { c.handled = uint64(done[len(done)-1]) }); err != nil {
		return c.broken(err)
	}
	return nil
}

// Nack uses basic.reject, because from RabbitMQ 4.3 basic.nack does not count as a failed delivery.
func (c *consumer) Nack(_ context.Context, failed backends.Handle) error {
	if err := cmp.Or(c.acks.Flush(), c.channel.Reject(uint64(failed), true)); err != nil {
		return c.broken(err)
	}
	return nil
}

// Close lets recent acknowledgements reach the queue: a channel holds them back while the queue is
// busy, and drops them as it closes. Cancelling the consumer would flush them too, but it returns the
// deliveries under way ahead of older ones.
func (c *consumer) Close() error {
	err := c.acks.Flush()
	time.Sleep(ackTransit - time.Since(c.lastAck))
	return cmp.Or(c.leave(2*time.Second-ackTransit), err)
}

func (c *consumer) Abort() {
	_ = c.acks.Flush() // A crash repeats only what was in hand.
	c.drop()
}
