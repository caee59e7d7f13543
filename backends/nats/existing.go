package nats

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"mqbench/backends"
)

// Adopt takes a stream with messages and consumers too, as long as reading takes nothing from either.
func (b *broker) Adopt(ctx context.Context, q backends.Queue) (backends.Queue, error) {
	return q, b.administer(ctx, q, b.login, func(ctx context.Context, s *session) error {
		_, err := b.existingSubject(ctx, s, q)
		return err
	})
}

func (b *broker) existingSubject(ctx context.Context, s *session, q backends.Queue) (string, error) {
	info, err := s.streamInfo(ctx, q)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return "", fmt.Errorf("there is no stream %q", q.Existing)
	}
	if err != nil {
		return "", err
	}
	return b.subjectIn(info.Config, q)
}

// unfit says why a stream would be harmed, or cannot be measured.
func (b *broker) unfit(c jetstream.StreamConfig) string {
	switch {
	case c.Retention != jetstream.LimitsPolicy:
		return "deletes what is acknowledged; only one with limits retention is safe to read"
	case c.Discard == jetstream.DiscardOld && (c.MaxMsgs > 0 || c.MaxBytes > 0), c.MaxMsgsPerSubject > 0 && !c.DiscardNewPerSubject:
		return "drops old messages when it is full, so mqbench's messages could push others out"
	case len(c.Subjects) == 0 || c.Sealed || c.NoAck || c.SubjectTransform != nil:
		return "takes no plain, confirmed publishes: it is sealed, has no subject, transforms subjects or has no_ack"
	case c.Replicas < b.target.Nodes:
		return fmt.Sprintf("has fewer than %d replicas", b.target.Nodes)
	}
	return ""
}

// subjectIn picks the subject that mqbench uses in an existing stream. Under a wildcard, it is one
// that nobody else publishes to.
func (b *broker) subjectIn(c jetstream.StreamConfig, q backends.Queue) (string, error) {
	if reason := b.unfit(c); reason != "" {
		return "", fmt.Errorf("stream %q %s", q.Existing, reason)
	}
	for _, pattern := range c.Subjects {
		words := strings.Split(pattern, ".")
		for i, word := range words {
			if word == "*" || word == ">" {
				words[i] = q.Name
			}
		}
		if own := strings.Join(words, "."); own != pattern {
			return own, nil
		}
	}
	return c.Subjects[0], nil
}

// startAtEnd makes a consumer of mqbench's own, which gets only what is published from now on.
func (b *broker) startAtEnd(ctx context.Context, s *session, q backends.Queue) error {
	subject, err := b.existingSubject(ctx, s, q)
	if err != nil {
		return err
	}
	config := consumerConfig(q, 0)
	config.DeliverPolicy, config.FilterSubject = jetstream.DeliverNewPolicy, subject
	return s.declareConsumer(ctx, q, 0, config)
}
