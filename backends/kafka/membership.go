package kafka

import (
	"context"
	"errors"
	"sync"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

const (
	// commitGap is the least time between asynchronous commits. Each is a write to a log, so
	// without it the broker would do as much for a trickle's commits as for its messages.
	commitGap = link.AckPeriod
	// firstHeartbeat doubles up to the steady interval. Only a heartbeat tells a member of a
	// rebalance, and those come in bursts as consumers start.
	firstHeartbeat = 20 * time.Millisecond
	// stockMinSession is Kafka's default group.min.session.timeout.ms.
	stockMinSession = 6 * time.Second
)

func (b *broker) sessionTimeout(tuning backends.Tuning) time.Duration {
	if b.target.URL != "" {
		return max(tuning.Timeout, stockMinSession)
	}
	return tuning.Timeout
}

func heartbeatInterval(session time.Duration) time.Duration { return min(session/10, time.Second) }

// depart notes a member that has closed. If the broker was down, or forgets in a power cut, the
// member would hold up the group for a whole session. An application that reconnects would not
// wait for that, so the next consumer takes the member out.
func (b *broker) depart(group, member string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.departed[group] = append(b.departed[group], member)
}

func (b *broker) takeDeparted(group string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	members := b.departed[group]
	delete(b.departed, group)
	return members
}

// findGroup connects to the group's coordinator and clears out the members that have departed.
func (b *broker) findGroup(ctx context.Context, topic, group string, timeout time.Duration) (c *coordinator, err error) {
	err = onceSettled(ctx, timeout, func() error {
		if c, err = b.dialCoordinator(ctx, topic, group, timeout); err != nil {
			return err
		}
		for _, member := range b.takeDeparted(group) {
			if err == nil {
				err = c.dismiss(ctx, member)
			}
			if err != nil {
				b.depart(group, member)
				c.close()
			}
		}
		return err
	})
	return c, err
}

// stayInGroup follows the group from one generation to the next until the consumer stops.
func (c *consumer) stayInGroup(joined func()) {
	for c.running.Err() == nil {
		if err := c.serveGeneration(joined); err != nil {
			c.stop(err)
		}
	}
}

func (c *consumer) serveGeneration(joined func()) error {
	c.joining = true
	partitions, err := c.member.join(c.running)
	if err != nil {
		return err
	}
	sources, err := c.openSources(partitions)
	if err != nil {
		return err
	}
	c.joining = false
	joined()

	var fetching sync.WaitGroup
	defer fetching.Wait()
	generation, revoke := context.WithCancel(c.running)
	defer revoke()
	for _, run := range sources {
		fetching.Go(func() {
			if err := run(generation, c.fetched); generation.Err() == nil {
				c.stop(err)
			}
		})
	}
	return c.keepSession(revoke)
}

func (c *consumer) openSources(partitions []int32) ([]source, error) {
	if len(partitions) == 0 {
		return nil, nil
	}
	positions, err := c.member.committed(c.running, partitions)
	if err != nil {
		return nil, err
	}
	leaders, err := c.broker.dialLeaders(c.running, c.member.topic, partitions, c.tuning.Timeout)
	if err != nil {
		return nil, err
	}
	if usesFranz(c.broker.target) {
		closeLeaders(leaders)
		return []source{c.broker.franzSource(c.member.topic, positions, c.tuning)}, nil
	}
	sources := make([]source, len(leaders))
	for i, l := range leaders {
		sources[i] = newFetcher(c.broker.access, l, positions, fetchBytes(c.tuning)).run
	}
	return sources, nil
}

// keepSession sends heartbeats and commits. When the group rebalances, it stops the deliveries and
// returns once those in hand are acknowledged and committed, so that none is delivered twice.
func (c *consumer) keepSession(revoke func()) error {
	interval, rebalancing := firstHeartbeat, false
	beat, gap := time.NewTimer(interval), time.NewTimer(0)
	defer beat.Stop()
	defer gap.Stop()
	var acked chan struct{}
	for !rebalancing || c.holdsDeliveries() {
		var err error
		select {
		case <-c.running.Done():
			return nil
		case <-gap.C:
			acked = c.ackArrived
		case <-acked:
			err = c.talk(c.commit)
			acked = nil
			gap.Reset(commitGap)
		case <-beat.C:
			if err = c.talk(c.member.heartbeat); errors.Is(err, kafkago.RebalanceInProgress) {
				revoke()
				rebalancing, err = true, nil
			}
			interval = min(2*interval, heartbeatInterval(c.member.session))
			beat.Reset(interval)
		}
		if err != nil {
			return err
		}
	}
	return c.talk(c.commit)
}

// talk makes a request of the coordinator. Close lets it finish: a commit that was cut off could
// still land after the last one, and undo it.
func (c *consumer) talk(request func(context.Context) error) error {
	c.talking.Lock()
	defer c.talking.Unlock()
	return request(c.connected)
}

// leave commits what is acknowledged and tells the group, which then need not wait for the session.
func (c *consumer) leave() error {
	m := c.member
	if m.id == "" {
		return nil
	}
	c.broker.depart(m.group, m.id)
	if c.joining {
		// The broker answers nothing else on a connection that waits to join.
		m.close()
		fresh, err := c.broker.dial(c.connected, m.address, c.tuning.Timeout)
		if err != nil {
			return err
		}
		m.conn = fresh
	}
	return errors.Join(c.commit(c.connected), m.dismiss(c.connected, m.id))
}
