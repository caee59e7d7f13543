package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"mqbench/backends"
)

// vacancyWait covers the last trial's consumers, of whose leaving a queue learns after they have left.
const vacancyWait = time.Second

func (b *broker) Adopt(ctx context.Context, q backends.Queue) (backends.Queue, error) {
	err := b.administer(ctx, q, func(s *session) error {
		for deadline := time.Now().Add(vacancyWait); ; time.Sleep(vacancyWait / 10) {
			found, err := s.look(q)
			if err != nil || found.Messages+found.Consumers == 0 {
				return err
			}
			if time.Now().After(deadline) {
				return fmt.Errorf("queue %q is in use (messages: %d, consumers: %d), and consuming from it would destroy messages",
					q.Existing, found.Messages, found.Consumers)
			}
		}
	})
	if err != nil {
		return q, err
	}
	if kind, err := b.existingType(ctx, q); err != nil || kind == quorum {
		return q, err
	}
	return q, b.checkLasting(ctx, q)
}

var fleeting = regexp.MustCompile(`inequivalent arg '(durable|auto_delete)'`)

// checkLasting declares a classic queue again, which changes nothing, and reads what differs from the
// refusal. An account that may not declare it learns nothing.
func (b *broker) checkLasting(ctx context.Context, q backends.Queue) error {
	err := b.administer(ctx, q, func(s *session) error {
		_, err := s.channel.QueueDeclare(q.Existing, true, false, false, false, amqp.Table{"x-queue-type": classic})
		return err
	})
	refusal, ok := errors.AsType[*amqp.Error](err)
	switch {
	case !ok || refusal.Code != amqp.PreconditionFailed && refusal.Code != amqp.AccessRefused:
		return err
	case fleeting.MatchString(refusal.Reason):
		return fmt.Errorf("queue %q is transient, or auto-delete and would go with mqbench's consumers", q.Existing)
	}
	return nil
}

// look reads a queue's counts, and neither makes nor changes it.
func (s *session) look(q backends.Queue) (amqp.Queue, error) {
	name := queueName(q, 0)
	found, err := s.channel.QueueDeclarePassive(name, true, false, false, false, nil)
	if refusal, ok := errors.AsType[*amqp.Error](err); ok && refusal.Code == amqp.NotFound {
		err = fmt.Errorf("there is no queue %q: %w", name, err)
	}
	return found, err
}

var namedType = regexp.MustCompile(`queue type rabbit_(classic|quorum)_queue$`)

// existingType asks to consume as from a stream. Any other queue refuses that, and the refusal is the
// only place where AMQP names a queue's type to an account that may not declare it.
func (b *broker) existingType(ctx context.Context, q backends.Queue) (string, error) {
	err := b.administer(ctx, q, func(s *session) error {
		if err := s.channel.Qos(1, 0, false); err != nil {
			return err
		}
		_, err := s.channel.Consume(q.Existing, "", false, false, false, false, amqp.Table{"x-stream-offset": "next"})
		return err
	})
	if err == nil {
		return "", fmt.Errorf("%q is a stream, and mqbench measures only classic and quorum queues", q.Existing)
	}
	if refusal, ok := errors.AsType[*amqp.Error](err); ok {
		if named := namedType.FindStringSubmatch(refusal.Reason); named != nil {
			return named[1], nil
		}
	}
	return "", err
}
