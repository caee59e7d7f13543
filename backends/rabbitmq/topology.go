package rabbitmq

import (
	"math"
	"slices"
	"strconv"

	amqp "github.com/rabbitmq/amqp091-go"

	"mqbench/backends"
)

// exchangeType is empty for a plain queue, which the default exchange serves.
func exchangeType(q backends.Queue) string {
	switch {
	case slices.Contains(q.Needs(), backends.PatternRouting):
		return amqp.ExchangeTopic
	case q.Routed():
		return amqp.ExchangeDirect
	case len(q.Subscriptions) > 1:
		return amqp.ExchangeFanout
	}
	return ""
}

// queueName has a dot where it differs from q.Name, so it is never another queue's name.
func queueName(q backends.Queue, subscription int) string {
	switch {
	case subscription == backends.DeadLetters:
		return q.Name + ".dead"
	case len(q.Subscriptions) == 1:
		return q.Place()
	}
	return q.Name + "." + strconv.Itoa(subscription)
}

// subscriptions lists the index of every AMQP queue. Dead letters come first, as others refer to them.
func subscriptions(q backends.Queue) []int {
	var all []int
	if q.MaxDeliveries > 0 {
		all = append(all, backends.DeadLetters)
	}
	for i := range q.Subscriptions {
		all = append(all, i)
	}
	return all
}

func (b *broker) declare(s *session, q backends.Queue) error {
	if q.Existing != "" {
		_, err := s.look(q)
		return err
	}
	if err := b.checkPriorities(s, q); err != nil {
		return err
	}
	exchange := exchangeType(q)
	if exchange != "" {
		if err := s.channel.ExchangeDeclare(q.Name, exchange, true, false, false, false, nil); err != nil {
			return err
		}
	}
	for _, i := range subscriptions(q) {
		if _, err := s.channel.QueueDeclare(queueName(q, i), true, false, false, false, b.arguments(q, i)); err != nil {
			return err
		}
		if exchange != "" && i != backends.DeadLetters {
			if err := s.channel.QueueBind(queueName(q, i), q.Subscriptions[i].Binding, q.Name, false, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func undeclare(s *session, q backends.Queue) error {
	for _, i := range slices.Backward(subscriptions(q)) {
		if _, err := s.channel.QueueDelete(queueName(q, i), false, false, false); err != nil {
			return err
		}
	}
	if exchangeType(q) == "" {
		return nil
	}
	return s.channel.ExchangeDelete(q.Name, false, false)
}

func (b *broker) arguments(q backends.Queue, subscription int) amqp.Table {
	arguments := amqp.Table{"x-queue-type": b.kind}
	if b.kind == quorum {
		arguments["x-quorum-initial-group-size"] = b.target.Nodes
		// The default drops a message after 20 deliveries, which would pass for loss. With no limit
		// at all, what a consumer hands back goes to the end of the queue.
		arguments["x-delivery-limit"] = math.MaxInt32
	}
	if subscription == backends.DeadLetters {
		return arguments
	}
	if q.Expiry > 0 {
		arguments["x-message-ttl"] = max(q.Expiry.Milliseconds(), 1)
	}
	if q.Priorities > 1 && b.kind == classic {
		arguments["x-max-priority"] = q.Priorities - 1
	}
	if q.MaxDeliveries > 0 {
		arguments["x-delivery-limit"] = q.MaxDeliveries - 1 // It counts redeliveries.
		arguments["x-dead-letter-exchange"] = ""
		arguments["x-dead-letter-routing-key"] = queueName(q, backends.DeadLetters)
		arguments["x-dead-letter-strategy"] = "at-least-once"
		arguments["x-overflow"] = "reject-publish" // Without it the strategy is ignored.
	}
	return arguments
}

func (b *broker) checkPriorities(s *session, q backends.Queue) error {
	levels := 1
	switch {
	case b.kind == classic:
		levels = 256
	case s.since(4, 3):
		levels = 32
	case s.since(4, 0):
		levels = 2
	}
	if q.Priorities > levels {
		return backends.Unsupported("needs %d priorities: a %s queue of RabbitMQ %s has %d", q.Priorities, b.kind, s.version(), levels)
	}
	return nil
}

// lowestPriority is the AMQP priority of level 0. A quorum queue with two levels divides them
// between 4 and 5.
func (b *broker) lowestPriority(q backends.Queue) int {
	if b.kind == quorum && q.Priorities == 2 {
		return 4
	}
	return 0
}
