package nats

import (
	"context"
	"errors"
	"strconv"

	"github.com/nats-io/nats.go/jetstream"

	"mqbench/backends"
)

// maxWaiting leaves room for the open pulls of thousands of consumers. The default is 512.
const maxWaiting = 1 << 16

// subject takes a message's route or a subscription's binding, whose * means the same in NATS.
func subject(q backends.Queue, route string) string {
	if !q.Routed() {
		return q.Name
	}
	return q.Name + "." + route
}

func consumerName(q backends.Queue, subscription int) string {
	return q.Name + "_" + strconv.Itoa(subscription)
}

func (b *broker) streamConfig(q backends.Queue) jetstream.StreamConfig {
	config := jetstream.StreamConfig{
		Name: q.Name, Subjects: []string{subject(q, ">")}, Replicas: b.target.Nodes, MaxAge: q.Expiry,
		Storage: jetstream.FileStorage, Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew,
		AllowAtomicPublish: atomicBatches(b.target, q),
	}
	if b.target.Durability == backends.None {
		config.Storage = jetstream.MemoryStorage
	}
	if q.Retain || b.target.Options["retention"] == "limits" {
		config.Retention = jetstream.LimitsPolicy
	} else if q.Routed() || len(q.Subscriptions) > 1 {
		config.Retention = jetstream.InterestPolicy
	}
	return config
}

// consumerConfig acknowledges each message by itself. A cumulative acknowledgement would also cover
// what another consumer holds, or held when it crashed, and so lose it. Each client's pulls keep to
// its prefetch, so the server needs no limit that they would all share.
func consumerConfig(q backends.Queue, subscription int) jetstream.ConsumerConfig {
	config := jetstream.ConsumerConfig{
		Durable: consumerName(q, subscription), AckPolicy: jetstream.AckExplicitPolicy, AckWait: q.Lease,
		MaxAckPending: -1, MaxDeliver: -1, MaxWaiting: maxWaiting,
	}
	if q.Routed() {
		config.FilterSubject = subject(q, q.Subscriptions[subscription].Binding)
	}
	return config
}

// declare looks before it creates, as only creating needs the cluster's metadata leader.
func (b *broker) declare(ctx context.Context, s *session, q backends.Queue) error {
	if q.Existing != "" {
		return b.startAtEnd(ctx, s, q)
	}
	_, err := s.streamInfo(ctx, q)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		_, err = s.api.CreateStream(ctx, b.streamConfig(q))
	}
	for i := 0; i < len(q.Subscriptions) && err == nil; i++ {
		err = s.declareConsumer(ctx, q, i, consumerConfig(q, i))
	}
	return err
}

func (s *session) declareConsumer(ctx context.Context, q backends.Queue, subscription int, config jetstream.ConsumerConfig) error {
	_, err := s.consumerInfo(ctx, q, subscription)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		_, err = s.api.CreateConsumer(ctx, q.Place(), config)
	}
	return err
}

func (s *session) streamInfo(ctx context.Context, q backends.Queue) (*jetstream.StreamInfo, error) {
	stream, err := lookUp(ctx, func(ctx context.Context) (jetstream.Stream, error) { return s.api.Stream(ctx, q.Place()) })
	if err != nil {
		return nil, err
	}
	return stream.CachedInfo(), nil
}

func (s *session) consumerInfo(ctx context.Context, q backends.Queue, subscription int) (*jetstream.ConsumerInfo, error) {
	consumer, err := lookUp(ctx, func(ctx context.Context) (jetstream.Consumer, error) {
		return s.api.Consumer(ctx, q.Place(), consumerName(q, subscription))
	})
	if err != nil {
		return nil, err
	}
	return consumer.CachedInfo(), nil
}
