package rabbitmq

import (
	"cmp"
	"context"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"mqbench/backends"
)

type producer struct {
	*session
	sink backends.Sink
	// exchange is empty for a plain queue, and key is then the queue's name.
	exchange, key  string
	deliveryMode   uint8
	lowestPriority int
	// confirmer is nil when confirms are off.
	confirmer *confirmer
}

func (b *broker) confirms() bool { return b.target.Durability != backends.None }

func (b *broker) deliveryMode() uint8 {
	if b.confirms() {
		return amqp.Persistent
	}
	return amqp.Transient
}

func (b *broker) Producer(ctx context.Context, q backends.Queue, tuning backends.Tuning, sink backends.Sink) (backends.Producer, error) {
	s, err := b.open(ctx, q, tuning.Timeout, func(s *session) error {
		// Sends to a queue that has vanished would be returned or dropped for good, with no error.
		if _, err := s.look(q); err != nil || !b.confirms() {
			return err
		}
		return s.channel.Confirm(false)
	})
	if err != nil {
		return nil, err
	}
	p := &producer{session: s, sink: sink, key: q.Place(), deliveryMode: b.deliveryMode(), lowestPriority: b.lowestPriority(q)}
	if exchangeType(q) != "" {
		p.exchange, p.key = q.Name, ""
	}
	if b.confirms() {
		p.confirmer = startConfirmer(s, q, tuning, sink)
	}
	return p, nil
}

func (p *producer) Send(ctx context.Context, batch []backends.Message) error {
	defer context.AfterFunc(ctx, p.drop)()
	p.socket.cork()
	var err error
	for i := 0; i < len(batch) && err == nil; i++ {
		err = p.publish(&batch[i])
	}
	if err = cmp.Or(err, p.socket.uncork()); err != nil {
		return cmp.Or(ctx.Err(), p.broken(err))
	}
	if p.confirmer == nil {
		backends.SettleAll(p.sink, batch, nil)
	}
	return nil
}

func (p *producer) publish(m *backends.Message) error {
	publishing := amqp.Publishing{Body: m.Body, DeliveryMode: p.deliveryMode, Priority: uint8(p.lowestPriority + m.Priority)}
	if len(m.Headers) > 0 {
		publishing.Headers = make(amqp.Table, len(m.Headers))
		for _, header := range m.Headers {
			publishing.Headers[header.Name] = header.Value
		}
	}
	key, mandatory := cmp.Or(p.key, m.Route), p.confirmer != nil
	answer, err := p.channel.PublishWithDeferredConfirm(p.exchange, key, mandatory, false, publishing)
	if err != nil || p.confirmer == nil {
		return err
	}
	return p.confirmer.expect(sent{seq: m.Seq, key: key, body: m.Body, answer: answer})
}

func (p *producer) Close() error {
	if p.confirmer != nil {
		p.confirmer.stop()
	}
	// RabbitMQ discards what it has not yet read from a connection that just ends. Without confirms,
	// those messages already count as sent.
	_ = p.leave(time.Second)
	return nil
}
