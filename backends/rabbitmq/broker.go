package rabbitmq

import (
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

type broker struct {
	target   backends.Target
	kind     string
	account  account
	nodes    link.Nodes
	endpoint backends.Endpoint
	// formed is set once all the nodes of a cluster have been seen in it.
	formed atomic.Bool
}

func connect(_ context.Context, t backends.Target, endpoint backends.Endpoint) (backends.Broker, error) {
	account, addresses, err := locate(t, endpoint)
	if err != nil {
		return nil, err
	}
	return &broker{
		target: t, kind: queueType(t), account: account, nodes: link.Nodes{Addresses: addresses}, endpoint: endpoint,
	}, nil
}

// administer does a job on a session of its own, so that no restart leaves a stale one behind.
func (b *broker) administer(ctx context.Context, q backends.Queue, job func(*session) error) error {
	s, err := b.open(ctx, q, link.Patience, job)
	if err == nil {
		_ = s.leave(time.Second) // The job is done either way.
	}
	return err
}

func (b *broker) Create(ctx context.Context, q backends.Queue) error {
	if err := b.checkFormed(ctx); err != nil {
		return err
	}
	return b.administer(ctx, q, func(s *session) error { return b.declare(s, q) })
}

func (b *broker) Remove(ctx context.Context, q backends.Queue) error {
	var err error
	if q.Existing == "" {
		err = b.administer(ctx, q, func(s *session) error { return undeclare(s, q) })
	}
	if err == nil {
		b.nodes.Forget(q.Name)
	}
	return err
}

// Inspect declares the queue again. AMQP cannot read a queue's type, on which its durability
// depends, but the broker refuses a declaration that differs from the queue.
func (b *broker) Inspect(ctx context.Context, q backends.Queue) (backends.Info, error) {
	info := backends.Info{Durability: backends.Written, Broker: map[string]string{}, Client: b.clientSettings()}
	kind, arguments := b.kind, b.arguments(q, 0)
	if q.Existing != "" {
		var err error
		if kind, err = b.existingType(ctx, q); err != nil {
			return info, err
		}
		arguments = amqp.Table{"x-queue-type": kind}
	}
	if !b.confirms() {
		info.Durability = backends.None
	} else if kind == quorum {
		info.Durability = backends.Synced
	}
	err := b.administer(ctx, q, func(s *session) error {
		info.Version = s.version()
		info.Broker["platform"] = fmt.Sprint(s.conn.Properties["platform"])
		info.Broker["frame_max"] = strconv.Itoa(s.conn.Config.FrameSize)
		return b.declare(s, q)
	})
	for name, value := range arguments {
		if name != "x-dead-letter-exchange" && name != "x-dead-letter-routing-key" {
			info.Broker[name] = fmt.Sprint(value)
		}
	}
	if exchange := exchangeType(q); exchange != "" {
		info.Broker["exchange_type"] = exchange
	}
	if b.target.URL == "" {
		info.Broker["max_message_size"] = strconv.Itoa(maxMessageBytes(b.target))
		info.Broker["erlang_schedulers"] = "+stbt u +sbwt none"
	}
	if err != nil || b.target.Nodes == 1 {
		return info, err
	}
	if b.target.URL != "" || q.Existing != "" {
		if kind != quorum {
			return info, fmt.Errorf("queue %q is a classic queue, which lives on one node", q.Existing)
		}
		info.Durability = "" // A smaller cluster gives fewer members without a word.
		return info, nil
	}
	return info, b.checkMembers(ctx, q)
}

func (b *broker) clientSettings() map[string]string {
	return map[string]string{
		"library":            "amqp091-go",
		"publisher_confirms": strconv.FormatBool(b.confirms()),
		"mandatory":          strconv.FormatBool(b.confirms()),
		"delivery_mode":      strconv.Itoa(int(b.deliveryMode())),
		"acknowledgement":    "manual, multiple, joined when busy",
		"socket_writes":      "one for each batch, up to 64 KiB",
		"recovery":           "off",
		"tls":                strconv.FormatBool(b.account.tls != nil),
	}
}

func (b *broker) Close() error { return nil }
