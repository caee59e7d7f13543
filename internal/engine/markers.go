package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"mqbench/backends"
	"mqbench/internal/ledger"
	"mqbench/internal/pace"
)

// markerInterval is how long a marker has before another follows it, since markers can be lost too.
const markerInterval = time.Second

// markers shows that messages sent now pass through every queue and partition to every subscription.
type markers struct {
	t  *trial
	mu sync.Mutex
	// round tells fresh markers from earlier ones.
	round uint64
	// awaited holds each queue's paths that no marker of this round has come through.
	awaited    []map[path]bool
	left       int
	lastArrive time.Duration
	// out is how many more have been sent than have arrived, in all rounds.
	out int64
}

type path struct{ subscription, partition int }

// send starts a round, and sends markers until all have come through or stop is called.
func (m *markers) send() (stop func()) {
	t := m.t
	m.mu.Lock()
	defer m.mu.Unlock()
	m.round, m.awaited, m.left = m.round+1, make([]map[path]bool, len(t.queues)), 0
	for i, q := range t.queues {
		m.awaited[i] = map[path]bool{}
		for subscription := range q.Subscriptions {
			for partition := range q.Partitions {
				if _, reachable := t.routeTo(subscription); reachable {
					m.awaited[i][path{subscription, partition}] = true
					m.left++
				}
			}
		}
	}
	ctx, stop := context.WithCancel(t.ctx)
	t.clients.Go(func() {
		for ctx.Err() == nil && !m.passed() {
			_ = inParallel(ctx, t.queues, m.sendTo)
		}
	})
	return stop
}

// routeTo returns a route that reaches the subscription.
func (t *trial) routeTo(subscription int) (route string, reachable bool) {
	i := slices.IndexFunc(t.layout.Routes, func(wanted []bool) bool { return wanted[subscription] })
	if i < 0 {
		return "", len(t.layout.Routes) == 0
	}
	return t.Workload.Routes[i], true
}

// sendTo makes one try at a queue's awaited paths.
func (m *markers) sendTo(ctx context.Context, q *queue) error {
	t, messages := m.t, m.compose(q)
	if len(messages) == 0 {
		return nil
	}
	sending, cancel := context.WithTimeout(ctx, t.tuning.Timeout)
	defer cancel()
	courier, err := backends.OpenCourier(sending, t.Broker, q.Queue, t.tuning)
	if err == nil {
		// It stays open for the wait, because without confirms a close could drop the markers.
		defer func() { _ = courier.Close() }()
		m.count(len(messages))
		err = courier.Send(messages...)
	}
	if err != nil && ctx.Err() == nil {
		t.trouble(err)
		t.mend(ctx, q)
		return nil
	}
	deadline := t.now() + markerInterval
	return pace.Until(ctx, func() bool { return m.awaiting(q) == 0 || t.now() > deadline })
}

func (m *markers) compose(q *queue) []backends.Message {
	m.mu.Lock()
	defer m.mu.Unlock()
	type destination struct {
		route     string
		partition int
	}
	var messages []backends.Message
	covered := map[destination]bool{}
	for p := range m.awaited[q.index] {
		route, _ := m.t.routeTo(p.subscription)
		if to := (destination{route, p.partition}); !covered[to] {
			covered[to] = true
			body := make([]byte, ledger.IdentityBytes)
			m.t.id.Stamp(body, &ledger.Identity{Marker: true, Seq: m.round, Lane: uint32(p.partition)})
			messages = append(messages, backends.Message{Body: body, Route: route, Partition: p.partition})
		}
	}
	return messages
}

func (m *markers) count(sent int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.out += int64(sent)
}

// astray is how many markers a queue with one subscription may still hold.
func (m *markers) astray() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.out
}

func (m *markers) arrived(q *queue, subscription int, id ledger.Identity) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.out--
	if p := (path{subscription, int(id.Lane)}); id.Seq == m.round && m.awaited[q.index][p] {
		delete(m.awaited[q.index], p)
		m.left, m.lastArrive = m.left-1, m.t.now()
	}
}

func (m *markers) awaiting(q *queue) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.awaited[q.index])
}

func (m *markers) passed() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.left == 0
}

// lastProgress is when a marker or a message last arrived, or since if that is later.
func (m *markers) lastProgress(since time.Duration) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	return max(since, m.lastArrive, m.t.meter.lastDelivery.get())
}

// blocked names a consumer that no marker has reached.
func (m *markers) blocked() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, paths := range m.awaited {
		for p := range paths {
			return fmt.Sprintf("the consumer of %s (subscription %d, partition %d)", m.t.queues[i].Name, p.subscription, p.partition)
		}
	}
	return "a consumer"
}

// awaitConsumers returns once every consumer is connected and every path works. A shard cannot test
// the paths, as another may get its markers.
func (t *trial) awaitConsumers() error {
	if t.Shard == nil {
		defer t.markers.send()()
	}
	since, connected, ready := t.now(), int64(0), false
	err := pace.Until(t.ctx, func() bool {
		if now := t.consumers.crew.connected.Load(); now > connected {
			since, connected = t.now(), now
		}
		ready = t.markers.passed() && t.consumers.allConnected()
		return ready || t.now()-t.markers.lastProgress(since) > t.patience()
	})
	if err == nil && !ready {
		err = fmt.Errorf("%s got no test message within %s%s", t.markers.blocked(), t.patience(), t.because())
	}
	return err
}
