package backends

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// Courier is a producer that waits for outcomes. It is for checks and experiments, not for load.
type Courier struct {
	producer Producer
	tuning   Tuning
	ctx      context.Context
	next     uint64

	mu      sync.Mutex
	settled uint64
	err     error
	changed chan struct{}
}

// OpenCourier opens a producer that works until the context ends.
func OpenCourier(ctx context.Context, broker Broker, q Queue, tuning Tuning) (*Courier, error) {
	c := &Courier{tuning: tuning, ctx: ctx, changed: make(chan struct{}, 1)}
	var err error
	c.producer, err = broker.Producer(ctx, q, tuning, c)
	return c, err
}

// Settle implements Sink.
func (c *Courier) Settle(_ uint64, n int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.settled += uint64(n); c.err == nil {
		c.err = err
	}
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// Send numbers the messages and returns once all are confirmed. After an error the courier can
// only be closed.
func (c *Courier) Send(messages ...Message) error {
	for batch := range slices.Chunk(slices.Clone(messages), c.tuning.Batch) {
		for i := range batch {
			batch[i].Seq = c.next
			c.next++
		}
		if err := c.producer.Send(c.ctx, batch); err != nil {
			return err
		}
		if err := c.await(); err != nil {
			return err
		}
	}
	return nil
}

func (c *Courier) await() error {
	for {
		c.mu.Lock()
		settled, err := c.settled, c.err
		c.mu.Unlock()
		if err != nil || settled >= c.next {
			return err
		}
		select {
		case <-c.changed:
		case <-c.ctx.Done():
			return c.ctx.Err()
		}
	}
}

// Close closes the producer.
func (c *Courier) Close() error { return c.producer.Close() }

// RoundTrip creates the queue and passes a message through it, which proves that a broker is ready.
func RoundTrip(ctx context.Context, broker Broker, q Queue, tuning Tuning) error {
	if err := broker.Create(ctx, q); err != nil {
		return err
	}
	courier, err := OpenCourier(ctx, broker, q, tuning)
	if err != nil {
		return err
	}
	defer func() { _ = courier.Close() }()
	if err := courier.Send(Message{Body: []byte("ready?")}); err != nil {
		return err
	}
	consumer, err := broker.Consumer(ctx, q, 0, tuning)
	if err != nil {
		return err
	}
	var got [1]Delivery
	if _, err = consumer.Receive(ctx, got[:]); err == nil {
		err = consumer.Ack(ctx, []Handle{got[0].Handle})
	}
	return errors.Join(err, consumer.Close())
}
