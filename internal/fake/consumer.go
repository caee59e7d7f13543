package fake

import (
	"context"
	"sync"
	"time"

	"mqbench/backends"
	"mqbench/internal/pace"
)

// shelf holds bodies back to back, so that a steady flow allocates nothing.
type shelf struct {
	bytes []byte
	ends  []int
}

func (s *shelf) add(body []byte) {
	s.bytes = append(s.bytes, body...)
	s.ends = append(s.ends, len(s.bytes))
}

func (s *shelf) body(i int) []byte {
	if i == 0 {
		return s.bytes[:s.ends[0]]
	}
	return s.bytes[s.ends[i-1]:s.ends[i]]
}

// mailbox is one subscription's waiting messages. A consumer takes them all at once.
type mailbox struct {
	mu               sync.Mutex
	waiting          shelf
	refusals         map[string]int
	arrived, emptied chan struct{}
}

func newMailbox() *mailbox {
	return &mailbox{arrived: make(chan struct{}, 1), emptied: make(chan struct{}, 1), refusals: map[string]int{}}
}

func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (m *mailbox) awaitRoom(ctx context.Context, depth int) error {
	for {
		m.mu.Lock()
		full := len(m.waiting.bytes) >= depth
		m.mu.Unlock()
		if !full {
			return nil
		}
		select {
		case <-m.emptied:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (m *mailbox) put(fill func(*shelf)) {
	m.mu.Lock()
	fill(&m.waiting)
	m.mu.Unlock()
	signal(m.arrived)
}

// Consumer implements backends.Broker.
func (b *Broker) Consumer(_ context.Context, q backends.Queue, subscription int, _ backends.Tuning) (backends.Consumer, error) {
	boxes, err := b.mailboxes(q)
	if err != nil {
		return nil, err
	}
	c := &consumer{broker: b, queue: q, box: boxes[len(boxes)-1], dead: boxes[len(boxes)-1]}
	if subscription != backends.DeadLetters {
		c.box = boxes[subscription]
	}
	return c, nil
}

type consumer struct {
	broker    *Broker
	queue     backends.Queue
	box, dead *mailbox
	held      shelf
	// answered and given count into held.
	answered, given int
}

func (c *consumer) Receive(ctx context.Context, into []backends.Delivery) (int, error) {
	for c.broker.Mute != nil && c.broker.Mute() {
		if err := pace.Sleep(ctx, 10*time.Millisecond); err != nil {
			return 0, err
		}
	}
	for c.given == len(c.held.ends) {
		c.box.mu.Lock()
		c.held, c.box.waiting = c.box.waiting, shelf{c.held.bytes[:0], c.held.ends[:0]}
		c.box.mu.Unlock()
		signal(c.box.emptied)
		if c.answered, c.given = 0, 0; len(c.held.ends) > 0 {
			break
		}
		select {
		case <-c.box.arrived:
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	if c.broker.Mute != nil && c.broker.Mute() {
		return c.Receive(ctx, into)
	}
	n := min(len(into), len(c.held.ends)-c.given)
	for i := range n {
		into[i] = backends.Delivery{Body: c.held.body(c.given), Handle: backends.Handle(c.given)}
		c.given++
	}
	return n, nil
}

func (c *consumer) Ack(_ context.Context, done []backends.Handle) error {
	c.answered += len(done)
	return nil
}

func (c *consumer) Nack(_ context.Context, failed backends.Handle) error {
	c.answered++
	body, dies := c.held.body(int(failed)), false
	c.box.put(func(s *shelf) {
		c.box.refusals[string(body)]++
		if dies = c.box.refusals[string(body)] == c.queue.MaxDeliveries; !dies {
			s.add(body)
		}
	})
	if dies {
		c.dead.put(func(s *shelf) { s.add(body) })
	}
	return nil
}

func (c *consumer) Close() error {
	c.Abort()
	return nil
}

func (c *consumer) Abort() {
	c.box.put(func(s *shelf) {
		for i := c.answered; i < len(c.held.ends); i++ {
			s.add(c.held.body(i))
		}
	})
}
