package nats

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

const jobTimeout = 30 * time.Second

type broker struct {
	target   backends.Target
	login    []nats.Option
	password string
	nodes    link.Nodes
}

func connect(_ context.Context, t backends.Target, endpoint backends.Endpoint) (backends.Broker, error) {
	login, addresses, err := locate(t, endpoint)
	if err != nil {
		return nil, err
	}
	return &broker{target: t, login: login, password: endpoint.Password, nodes: link.Nodes{Addresses: addresses}}, nil
}

// administer does a job on a session of its own, so that no restart leaves a stale one behind.
func (b *broker) administer(ctx context.Context, q backends.Queue, login []nats.Option, job func(context.Context, *session) error) error {
	s, err := b.dial(ctx, q, link.Patience, login)
	if err != nil {
		return err
	}
	defer s.close()
	err = s.within(ctx, jobTimeout, func(ctx context.Context) error { return job(ctx, s) })
	if errors.Is(err, nats.ErrNoResponders) {
		return fmt.Errorf("JetStream is off, not ready, or too old for this request: %w", err)
	}
	return err
}

func (b *broker) Create(ctx context.Context, q backends.Queue) error {
	return b.administer(ctx, q, b.login, func(ctx context.Context, s *session) error { return b.declare(ctx, s, q) })
}

func (b *broker) Remove(ctx context.Context, q backends.Queue) error {
	err := b.administer(ctx, q, b.login, func(ctx context.Context, s *session) error {
		if q.Existing != "" {
			return s.api.DeleteConsumer(ctx, q.Existing, consumerName(q, 0))
		}
		return s.api.DeleteStream(ctx, q.Name)
	})
	if err != nil && !errors.Is(err, jetstream.ErrStreamNotFound) && !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return err
	}
	b.nodes.Forget(q.Name)
	return nil
}

// Rewind resets the consumers in place. Deleting one would drop the messages that only it awaits.
func (b *broker) Rewind(ctx context.Context, q backends.Queue) error {
	return b.administer(ctx, q, b.login, func(ctx context.Context, s *session) error {
		stream, err := s.api.Stream(ctx, q.Name)
		for i := 0; i < len(q.Subscriptions) && err == nil; i++ {
			_, err = stream.ResetConsumerToSequence(ctx, consumerName(q, i), 1)
		}
		return err
	})
}

func (b *broker) Leader(ctx context.Context, q backends.Queue) (leader int, err error) {
	if b.target.URL != "" {
		return 0, backends.Unsupported("the nodes of an external cluster are not known by their addresses")
	}
	err = b.administer(ctx, q, b.login, func(ctx context.Context, s *session) error {
		info, err := s.streamInfo(ctx, q)
		if err == nil {
			leader, err = b.leaderOf(info.Cluster)
		}
		return err
	})
	return leader, err
}

func (b *broker) leaderOf(group *jetstream.ClusterInfo) (node int, err error) {
	if b.target.Nodes == 1 {
		return 0, nil
	}
	if group == nil || group.Leader == "" {
		return 0, errors.New("no leader is elected")
	}
	_, err = fmt.Sscanf(group.Leader, nodeNameFormat, &node)
	return node, err
}

// open connects a client, and fails unless find shows its stream or consumer. In a cluster that
// mqbench started it goes to the leader, as the clients of other brokers do: that saves a hop, and a
// lost leader then breaks the connection at once.
func (b *broker) open(ctx context.Context, q backends.Queue, timeout time.Duration,
	find func(context.Context, *session) (*jetstream.ClusterInfo, error),
) (*session, error) {
	s, err := b.dial(ctx, q, timeout, b.login)
	if err != nil {
		return nil, err
	}
	leader := s.node
	err = s.within(ctx, jobTimeout, func(ctx context.Context) error {
		group, err := find(ctx, s)
		if err == nil && b.target.URL == "" {
			leader, err = b.leaderOf(group)
		}
		return err
	})
	if err == nil && leader == s.node {
		return s, nil
	}
	s.close()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, link.Patience)
	defer cancel()
	return b.dialNode(ctx, q, leader, timeout, b.login)
}

func (b *broker) Close() error { return nil }
