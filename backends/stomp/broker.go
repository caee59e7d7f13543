package stomp

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"mqbench/backends"
	"mqbench/backends/internal/link"
	"mqbench/backends/stomp/wire"
)

type broker struct {
	server   server
	level    backends.Durability
	external bool
	// grouped sends keys as message groups.
	grouped bool
	// created has the names of the queues that this broker made.
	created sync.Map
}

func connect(_ context.Context, t backends.Target, at backends.Endpoint) (backends.Broker, error) {
	b := &broker{level: t.Durability, external: t.URL != "", grouped: t.Options.Bool(optionGroups), server: server{
		nodes:  &link.Nodes{Addresses: at.Addresses},
		config: wire.Config{VirtualHost: rootHost, Login: backends.User, Passcode: at.Password},
	}}
	if b.external {
		var err error
		if b.server, err = parseURL(t.URL); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (b *broker) Inspect(ctx context.Context, q backends.Queue) (backends.Info, error) {
	s, err := b.server.dial(ctx, link.Patience)
	if err != nil {
		return backends.Info{}, err
	}
	d := s.dialect
	info := backends.Info{Version: s.version, Broker: map[string]string{}, Client: map[string]string{
		"protocol":   "STOMP 1.2",
		"dialect":    d.name,
		"persistent": strconv.FormatBool(b.level != backends.None),
		"receipt":    "one for each message, pipelined",
		"ack":        "client (cumulative), joined when busy, with a receipt only at an ack batch of 1",
		"body":       "bytes, with content-length",
		"tls":        strconv.FormatBool(b.server.config.TLS != nil),
	}}
	if d.transactions {
		info.Client["receipt"] = "one for each batch, which is a transaction"
	}
	info.Client["prefetch"] = "the server's default"
	if header, _ := d.prefetch(backends.Tuning{}); header != "" {
		info.Client["prefetch"] = header
	}
	for line := range strings.Lines(string(d.sendHeaders(nil, q, b.level))) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		info.Client[name] = value
	}
	if !b.external && d.configured != nil {
		info.Broker = d.configured(b.level)
	}
	info.Broker["server"] = s.Server
	return info, s.leave(ctx)
}

// Create tries again after an ERROR: RabbitMQ fails a subscription to a quorum queue that another
// client is still making.
func (b *broker) Create(ctx context.Context, q backends.Queue) error {
	const attempts, pause = 5, 100 * time.Millisecond
	for attempt := 1; ; attempt++ {
		err := b.create(ctx, q)
		if attempt == attempts || !errors.As(err, new(*wire.ServerError)) || errors.Is(err, backends.ErrDenied) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

// create subscribes and leaves, which is the only way that STOMP has to make a queue. On most
// servers that takes a message and puts it back, using up a delivery, so it is not done twice.
func (b *broker) create(ctx context.Context, q backends.Queue) error {
	s, err := b.server.dial(ctx, link.Patience)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.dialect.check(q); err != nil {
		return err
	}
	if _, done := b.created.Load(q.Name); !done || s.dialect.peeks {
		least := backends.Tuning{Prefetch: 1}
		if s.dialect.peeks {
			least.Prefetch = 0
		}
		for subscription := range q.Subscriptions {
			if err := s.request(ctx, b.subscribeFrame(s, q, subscription, least), nil); err != nil {
				return err
			}
		}
		b.created.Store(q.Name, true)
	}
	return s.leave(ctx)
}

// subscribeFrame starts a SUBSCRIBE.
func (b *broker) subscribeFrame(s *session, q backends.Queue, subscription int, tuning backends.Tuning) wire.Buffer {
	frame := wire.Buffer{}.Start("SUBSCRIBE").Header("id", strconv.Itoa(subscription)).Header("ack", "client")
	if header, value := s.dialect.prefetch(tuning); header != "" {
		frame = frame.Number(header, uint64(value))
	}
	return s.dialect.subscribe(frame, q, subscription, b.level)
}

func (b *broker) Remove(ctx context.Context, q backends.Queue) error {
	b.created.Delete(q.Name)
	for subscription := range q.Subscriptions {
		if err := b.remove(ctx, q, subscription); err != nil {
			return err
		}
	}
	return nil
}

// remove has a session of its own, which a message of the deleted queue may still break.
func (b *broker) remove(ctx context.Context, q backends.Queue, subscription int) error {
	ctx, cancel := context.WithTimeout(ctx, link.Patience)
	defer cancel()
	s, err := b.server.dial(ctx, link.Patience)
	if err != nil {
		return err
	}
	defer func() { _ = s.leave(ctx) }()
	if s.dialect.remove == nil {
		return backends.Unsupported("STOMP cannot delete a queue on this server: those named %s* stay", q.Name)
	}
	if err = s.dialect.remove(ctx, s, q, subscription, b.level); errors.Is(err, backends.ErrDenied) {
		return backends.Unsupported("the account may not delete queues: those named %s* stay", q.Name)
	}
	return err
}

func (b *broker) Close() error { return nil }
