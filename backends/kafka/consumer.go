package kafka

import (
	"context"
	"sync"
	"time"

	"mqbench/backends"
)

const (
	// joinWait is how long opening waits for partitions. A join takes longer only while a crashed
	// member's session runs out, and then goes on in the background.
	joinWait  = 2 * time.Second
	closeWait = 1500 * time.Millisecond
)

// consumer is a member of a group. A goroutine keeps it in the group and commits, and another for
// each leader fetches.
type consumer struct {
	broker *broker
	tuning backends.Tuning
	member *member
	// running ends when the consumer breaks or starts to close, and connected when it hangs up.
	running, connected context.Context
	stop               context.CancelCauseFunc
	hangUp             context.CancelFunc
	background         sync.WaitGroup
	// joining is the background goroutine's until that ends.
	joining bool
	// talking is held for each heartbeat and commit.
	talking    sync.Mutex
	fetched    chan *fetch
	ackArrived chan struct{}

	// current is the fetch that Receive is handing out, from index next on.
	current *fetch
	next    int

	mu sync.Mutex
	// held has the deliveries that await an acknowledgement. The first has the handle firstHeld.
	held      []mark
	firstHeld backends.Handle
	// uncommitted is what has been acknowledged since the last commit.
	uncommitted map[int32]position
}

func (b *broker) Consumer(ctx context.Context, q backends.Queue, subscription int, tuning backends.Tuning) (backends.Consumer, error) {
	coordinator, err := b.findGroup(ctx, q.Place(), groupName(q, subscription), tuning.Timeout)
	if err != nil {
		return nil, err
	}
	session := b.sessionTimeout(tuning)
	c := &consumer{
		broker: b, tuning: tuning,
		member: &member{
			coordinator: coordinator, partitions: allPartitions(q),
			session: session, rebalanceTimeout: max(q.Lease, session),
		},
		fetched: make(chan *fetch), ackArrived: make(chan struct{}, 1), uncommitted: map[int32]position{},
	}
	c.connected, c.hangUp = context.WithCancel(context.Background())
	c.running, c.stop = context.WithCancelCause(c.connected)
	joined := make(chan struct{})
	c.background.Go(func() { c.stayInGroup(sync.OnceFunc(func() { close(joined) })) })
	select {
	case <-joined:
		return c, nil
	case <-time.After(joinWait):
		return c, nil
	case <-c.running.Done():
		err = context.Cause(c.running)
	case <-ctx.Done():
		err = ctx.Err()
	}
	_ = c.Close()
	return nil, err
}

func (c *consumer) Receive(ctx context.Context, into []backends.Delivery) (int, error) {
	for {
		if n := c.handOut(into); n > 0 {
			return n, nil
		}
		select {
		case c.current = <-c.fetched:
			c.next = 0
		case <-c.running.Done():
			return 0, context.Cause(c.running)
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

// handOut gives nothing from partitions that the group is taking back.
func (c *consumer) handOut(into []backends.Delivery) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil || c.current.generation.Err() != nil {
		return 0
	}
	n := copy(into, c.current.deliveries[c.next:])
	for i := range into[:n] {
		into[i].Handle = c.firstHeld + backends.Handle(len(c.held)+i)
	}
	c.held = append(c.held, c.current.marks[c.next:c.next+n]...)
	c.next += n
	return n
}

func (c *consumer) holdsDeliveries() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.held) > 0
}

func (c *consumer) Ack(ctx context.Context, done []backends.Handle) (err error) {
	if len(done) == 0 {
		return nil
	}
	if c.tuning.AckBatch == 1 {
		defer context.AfterFunc(ctx, c.hangUp)()
		err = c.talk(func(ctx context.Context) error {
			c.release(done[len(done)-1])
			return c.commit(ctx)
		})
	} else {
		c.release(done[len(done)-1])
	}
	select {
	case c.ackArrived <- struct{}{}:
	default:
	}
	return err
}

// release acknowledges every delivery up to last.
func (c *consumer) release(last backends.Handle) {
	c.mu.Lock()
	defer c.mu.Unlock()
	released := c.held[:last-c.firstHeld+1]
	for i, m := range released {
		if i+1 == len(released) || released[i+1].partition != m.partition {
			c.uncommitted[m.partition] = m.position
		}
	}
	if c.firstHeld = last + 1; len(released) == len(c.held) {
		c.held = c.held[:0]
	} else {
		c.held = c.held[len(released):]
	}
}

func (c *consumer) commit(ctx context.Context) error {
	c.mu.Lock()
	positions := c.uncommitted
	if len(positions) == 0 {
		c.mu.Unlock()
		return nil
	}
	c.uncommitted = map[int32]position{}
	c.mu.Unlock()
	return c.member.commit(ctx, positions)
}

func (c *consumer) Close() error {
	defer c.Abort()
	defer time.AfterFunc(closeWait, c.hangUp).Stop()
	c.stop(nil)
	c.background.Wait()
	return c.leave()
}

func (c *consumer) Abort() {
	c.hangUp()
	c.background.Wait()
	c.member.close()
}
