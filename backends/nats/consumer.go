package nats

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mqbench/backends"
)

// maxPullBytes keeps what a consumer asks for below the 64 MiB at which the server drops it as slow.
const maxPullBytes = 32 << 20

var nak = []byte("-NAK")

// consumer keeps pull requests open for up to its prefetch. The library's own iterator hands over one
// message at a time, and cannot say what else is at hand.
type consumer struct {
	*session
	tuning       backends.Tuning
	pullSubject  string
	subscription *nats.Subscription
	arrivals     chan *nats.Msg
	silence      *time.Timer
	prefetch     int
	// asked counts the messages that were pulled and have not yet left arrivals.
	asked int
	// held has the acknowledgement subject of each delivery of the last Receive, until it is answered.
	// A handle is an index into it.
	held    []string
	headers []backends.Header
}

func (b *broker) Consumer(ctx context.Context, q backends.Queue, subscription int, tuning backends.Tuning) (backends.Consumer, error) {
	s, err := b.open(ctx, q, tuning.Timeout, func(ctx context.Context, s *session) (*jetstream.ClusterInfo, error) {
		info, err := s.consumerInfo(ctx, q, subscription)
		if err != nil {
			return nil, err
		}
		return info.Cluster, nil
	})
	if err != nil {
		return nil, err
	}
	c := &consumer{
		session: s, tuning: tuning, silence: time.NewTimer(tuning.Timeout),
		pullSubject: jetstream.DefaultAPIPrefix + "CONSUMER.MSG.NEXT." + q.Place() + "." + consumerName(q, subscription),
		prefetch:    max(1, min(tuning.Prefetch, maxPullBytes/max(1, tuning.MessageBytes))),
	}
	// A pull that expires sends a notice in place of at least one message, so the prefetch covers those too.
	c.arrivals = make(chan *nats.Msg, c.prefetch+1)
	if c.subscription, err = s.conn.ChanSubscribe(nats.NewInbox(), c.arrivals); err != nil {
		s.close()
		return nil, err
	}
	return c, nil
}

func (c *consumer) Receive(ctx context.Context, into []backends.Delivery) (int, error) {
	c.held, c.headers = c.held[:0], c.headers[:0]
	for len(c.held) == 0 {
		if err := c.pull(); err != nil {
			return 0, c.broken(err)
		}
		m, err := c.await(ctx)
		if err == nil {
			err = c.take(m, into)
		}
		for err == nil && len(c.held) < len(into) && len(c.arrivals) > 0 {
			err = c.take(<-c.arrivals, into)
		}
		if err != nil {
			return 0, err
		}
	}
	return len(c.held), nil
}

// pull tops the open requests up once half are served. Each expires well within the timeout, so a
// healthy server is never silent for that long.
func (c *consumer) pull() error {
	if c.asked > c.prefetch/2 {
		return nil
	}
	request := fmt.Appendf(nil, `{"batch":%d,"expires":%d}`, c.prefetch-c.asked, int64(c.tuning.Timeout/2))
	c.asked = c.prefetch
	return c.conn.PublishRequest(c.pullSubject, c.subscription.Subject, request)
}

func (c *consumer) await(ctx context.Context) (*nats.Msg, error) {
	c.silence.Reset(c.tuning.Timeout)
	select {
	case m := <-c.arrivals:
		return m, nil
	case <-c.silence.C:
		return nil, c.broken(fmt.Errorf("no answer to a pull for %s", c.tuning.Timeout))
	case <-c.life.Done():
		return nil, c.broken(nats.ErrConnectionClosed)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// take adds a message to the deliveries, or acts on a notice from the server.
func (c *consumer) take(m *nats.Msg, into []backends.Delivery) error {
	if m.Reply == "" {
		if status := m.Header.Get(statusHeader); status != "408" {
			return c.broken(fmt.Errorf("the server ended a pull: %s %s", status, m.Header.Get("Description")))
		}
		unserved, _ := strconv.Atoi(m.Header.Get("Nats-Pending-Messages"))
		c.asked -= unserved
		return nil
	}
	first := len(c.headers)
	for name, values := range m.Header {
		for _, value := range values {
			c.headers = append(c.headers, backends.Header{Name: name, Value: value})
		}
	}
	into[len(c.held)] = backends.Delivery{Body: m.Data, Headers: c.headers[first:], Handle: backends.Handle(len(c.held))}
	c.held = append(c.held, m.Reply)
	c.asked--
	return nil
}

func (c *consumer) Ack(ctx context.Context, done []backends.Handle) error {
	for _, handle := range done {
		if err := c.answer(ctx, handle, nil); err != nil {
			return err
		}
	}
	return nil
}

func (c *consumer) Nack(ctx context.Context, failed backends.Handle) error {
	return c.answer(ctx, failed, nak)
}

// answer sends the verdict on a delivery. An empty one is an acknowledgement.
func (c *consumer) answer(ctx context.Context, handle backends.Handle, verdict []byte) error {
	subject := c.held[handle]
	c.held[handle] = ""
	if c.tuning.AckBatch == 1 {
		return c.within(ctx, c.tuning.Timeout, func(ctx context.Context) error {
			_, err := c.conn.RequestWithContext(ctx, subject, verdict)
			return err
		})
	}
	if err := c.conn.Publish(subject, verdict); err != nil {
		return c.broken(err)
	}
	return nil
}

// Close hands back what it has not answered. Left to wait out the lease, those messages would come
// after later ones.
func (c *consumer) Close() error {
	defer c.close()
	defer time.AfterFunc(2*time.Second, c.drop).Stop()
	if err := cmp.Or(c.subscription.Drain(), c.conn.Flush()); err != nil {
		return err
	}
	for len(c.arrivals) > 0 {
		c.held = append(c.held, (<-c.arrivals).Reply)
	}
	for _, subject := range c.held {
		if subject == "" {
			continue
		}
		if err := c.conn.Publish(subject, nak); err != nil {
			return err
		}
	}
	return c.conn.Flush()
}

func (c *consumer) Abort() { c.close() }
