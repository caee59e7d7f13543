package nats

import (
	"cmp"
	"context"
	"errors"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mqbench/backends"
)

// producer publishes with a reply subject that ends in the message's sequence number. The library's
// own asynchronous publish would spend a future, a map entry and a JSON decoding on each.
type producer struct {
	*session
	queue     backends.Queue
	confirmer *confirmer
	// reply starts with the confirmer's inbox.
	reply []byte
}

func (b *broker) Producer(ctx context.Context, q backends.Queue, tuning backends.Tuning, sink backends.Sink) (backends.Producer, error) {
	// A message's subject is its queue's name, unless the stream is an existing one.
	sent := q
	s, err := b.open(ctx, q, tuning.Timeout, func(ctx context.Context, s *session) (*jetstream.ClusterInfo, error) {
		info, err := s.streamInfo(ctx, q)
		if err != nil {
			return nil, err
		}
		if q.Existing != "" {
			if sent.Name, err = b.subjectIn(info.Config, q); err != nil {
				return nil, err
			}
		}
		// An older server ignores the setting, and would store a batch's messages without confirming them.
		if atomicBatches(b.target, q) && !info.Config.AllowAtomicPublish {
			return nil, backends.Unsupported("publish=atomic needs NATS 2.12 or later, and a stream with allow_atomic")
		}
		return info.Cluster, nil
	})
	if err != nil {
		return nil, err
	}
	if atomicBatches(b.target, q) {
		return newAtomicProducer(s, sent, tuning, sink), nil
	}
	confirmer, err := startConfirmer(s, tuning, sink)
	if err != nil {
		s.close()
		return nil, err
	}
	return &producer{session: s, queue: sent, confirmer: confirmer, reply: []byte(confirmer.inbox)}, nil
}

func (p *producer) Send(ctx context.Context, batch []backends.Message) error {
	if len(batch) == 0 {
		return nil
	}
	defer context.AfterFunc(ctx, p.drop)()
	p.confirmer.open.add(batch[0].Seq, len(batch))
	for i := range batch {
		err := p.publish(&batch[i])
		if errors.Is(err, nats.ErrMaxPayload) {
			p.confirmer.reject(batch[i].Seq, err)
		} else if err != nil {
			return cmp.Or(ctx.Err(), p.broken(err))
		}
	}
	return nil
}

func (p *producer) publish(m *backends.Message) error {
	p.reply = strconv.AppendUint(p.reply[:len(p.confirmer.inbox)], m.Seq, seqBase)
	if m.ID == "" && len(m.Headers) == 0 {
		return p.conn.PublishRequest(subject(p.queue, m.Route), string(p.reply), m.Body)
	}
	translated := translate(p.queue, m)
	translated.Reply = string(p.reply)
	return p.conn.PublishMsg(translated)
}

func translate(q backends.Queue, m *backends.Message) *nats.Msg {
	header := nats.Header{}
	if m.ID != "" {
		header.Set(jetstream.MsgIDHeader, m.ID)
	}
	for _, h := range m.Headers {
		header.Add(h.Name, h.Value)
	}
	return &nats.Msg{Subject: subject(q, m.Route), Header: header, Data: m.Body}
}

func (p *producer) Close() error {
	p.confirmer.stop()
	p.close()
	return nil
}
