package stomp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"mqbench/backends"
	"mqbench/backends/internal/link"
	"mqbench/backends/stomp/wire"
)

const closeTimeout = 2 * time.Second

// consumer reads on the caller's goroutine, and hands out bodies where they lie in the read buffer.
type consumer struct {
	session *session
	// confirmed means that each answer waits for its receipt. Otherwise none is asked for, since
	// ActiveMQ Classic would sync once for every message that a cumulative ACK covers.
	confirmed bool
	// early holds copies of the messages that came while a receipt was awaited.
	early []message
	// ackIDs is indexed by the handles of the last Receive.
	ackIDs  [][]byte
	headers []backends.Header
	acks    *link.Acks
	// ack is the frame that acks sends next.
	ack wire.Buffer
}

type message struct {
	body, ackID []byte
	headers     []backends.Header
}

func (b *broker) Consumer(
	ctx context.Context, q backends.Queue, subscription int, tuning backends.Tuning,
) (backends.Consumer, error) {
	s, err := b.server.dial(ctx, tuning.Timeout)
	if err != nil {
		return nil, err
	}
	c := &consumer{session: s, confirmed: tuning.AckBatch == 1}
	c.acks = link.NewAcks(tuning, func(int) error { return s.Write(c.ack, s.timeout) })
	if err := s.request(ctx, b.subscribeFrame(s, q, subscription, tuning), c.keep); err != nil {
		s.Close()
		return nil, err
	}
	if s.dialect.requeues {
		return nacker{c}, nil
	}
	return c, nil
}

func (c *consumer) Receive(ctx context.Context, into []backends.Delivery) (int, error) {
	c.ackIDs, c.headers = c.ackIDs[:0], c.headers[:0]
	for len(c.ackIDs) < len(into) {
		m, err := c.next(ctx, len(c.ackIDs) == 0)
		if err != nil {
			return 0, classify(err)
		}
		if m.ackID == nil {
			break
		}
		handle := len(c.ackIDs)
		into[handle] = backends.Delivery{Body: m.body, Headers: m.headers, Handle: backends.Handle(handle)}
		c.ackIDs = append(c.ackIDs, m.ackID)
	}
	return len(c.ackIDs), nil
}

// next returns the next message, or the zero message if it may not wait for one.
func (c *consumer) next(ctx context.Context, wait bool) (message, error) {
	if len(c.early) > 0 {
		m := c.early[0]
		c.early[0], c.early = message{}, c.early[1:]
		return m, nil
	}
	frame, err := c.session.Buffered()
	if frame == nil && err == nil && wait {
		frame, err = c.session.Next(ctx)
	}
	if frame == nil {
		return message{}, err
	}
	ackID := frame.Get("ack")
	if !frame.Is("MESSAGE") || ackID == nil {
		return message{}, errors.New("the STOMP server sent something other than a MESSAGE with an ack header")
	}
	if c.confirmed {
		// Waiting for the receipt will reuse the read buffer.
		return copyMessage(frame), nil
	}
	from := len(c.headers)
	c.headers = appendHeaders(c.headers, frame)
	return message{frame.Body, ackID, c.headers[from:]}, nil
}

func (c *consumer) keep(frame *wire.Frame) { c.early = append(c.early, copyMessage(frame)) }

func copyMessage(frame *wire.Frame) message {
	return message{bytes.Clone(frame.Body), append([]byte{}, frame.Get("ack")...), appendHeaders(nil, frame)}
}

func (c *consumer) Ack(ctx context.Context, done []backends.Handle) error {
	if len(done) == 0 {
		return nil
	}
	// An ACK or a NACK covers all that is unanswered up to its message.
	frame := func() wire.Buffer { return c.ack[:0].Start("ACK").Bytes("id", c.ackIDs[done[len(done)-1]]) }
	if c.confirmed {
		return c.session.request(ctx, frame(), c.keep)
	}
	return c.acks.Add(len(done), func() { c.ack = frame().End() })
}

func (c *consumer) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return cmp.Or(c.acks.Flush(), c.session.leave(ctx))
}

func (c *consumer) Abort() {
	_ = c.acks.Flush() // A crash repeats only what was in hand.
	c.session.Close()
}

// nacker is a consumer on a broker that delivers a refused message again.
type nacker struct{ *consumer }

func (n nacker) Nack(ctx context.Context, failed backends.Handle) error {
	frame := wire.Buffer{}.Start("NACK").Header("requeue", "true").Bytes("id", n.ackIDs[failed])
	if n.confirmed {
		return n.session.request(ctx, frame, n.keep)
	}
	return cmp.Or(n.acks.Flush(), n.session.Write(frame.End(), n.session.timeout))
}
