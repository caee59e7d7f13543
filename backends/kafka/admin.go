package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/createtopics"
	"github.com/segmentio/kafka-go/protocol/deletegroups"
	"github.com/segmentio/kafka-go/protocol/deletetopics"
	"github.com/segmentio/kafka-go/protocol/describegroups"

	"mqbench/backends"
)

const adminTimeout = 15 * time.Second

// Create makes the topic. Groups need no making: one without offsets starts at the oldest message.
func (b *broker) Create(ctx context.Context, q backends.Queue) error {
	if q.Existing != "" {
		return b.startAtEnd(ctx, q)
	}
	view, err := b.survey(ctx, q.Name, adminTimeout)
	if err != nil {
		return err
	}
	if !isAny(view.topicErr, kafkago.UnknownTopicOrPartition) {
		return view.topicErr
	}
	// The controller would also place replicas on nodes that have registered but do not yet serve.
	if len(view.nodes) < b.target.Nodes {
		return fmt.Errorf("%d of %d Kafka nodes are up", len(view.nodes), b.target.Nodes)
	}
	answer, err := callOnce[*createtopics.Response](ctx, b.access, view.nodes[view.controller], &createtopics.Request{
		Topics: []createtopics.RequestTopic{b.topic(q)}, TimeoutMs: milliseconds(adminTimeout),
	})
	if err != nil {
		return err
	}
	for _, t := range answer.Topics {
		if err := codeError(t.ErrorCode); err != nil && !isAny(err, kafkago.TopicAlreadyExists) {
			return fmt.Errorf("create topic %s: %s: %w", q.Name, t.ErrorMessage, err)
		}
	}
	leaders, err := b.dialLeaders(ctx, q.Name, allPartitions(q), adminTimeout)
	if err == nil {
		closeLeaders(leaders)
	}
	return err
}

func (b *broker) topic(q backends.Queue) createtopics.RequestTopic {
	const brokerDefault, unlimited = -1, "-1"
	topic := createtopics.RequestTopic{Name: q.Name, NumPartitions: int32(q.Partitions), ReplicationFactor: brokerDefault}
	set := func(name, value string) {
		topic.Configs = append(topic.Configs, createtopics.RequestConfig{Name: name, Value: value})
	}
	set("cleanup.policy", "delete")
	set("max.message.bytes", b.target.Options[optionMaxBytes])
	// Retention would delete unread messages, which would then count as lost.
	set("retention.bytes", unlimited)
	if q.Expiry == 0 {
		set("retention.ms", unlimited)
	} else {
		expiry := strconv.FormatInt(max(q.Expiry.Milliseconds(), 1), 10)
		set("retention.ms", expiry)
		set("segment.ms", expiry)
	}
	if b.target.Durability == backends.Synced {
		set("flush.messages", "1")
	}
	if b.target.Nodes == clusterNodes {
		topic.ReplicationFactor = clusterNodes
		set("min.insync.replicas", "2")
	}
	return topic
}

// Remove deletes the topic even if a group cannot be, since the topic is what takes space.
func (b *broker) Remove(ctx context.Context, q backends.Queue) error {
	if q.Existing != "" {
		return b.leaveExisting(ctx, q)
	}
	return errors.Join(b.deleteTopic(ctx, q.Name), b.deleteGroups(ctx, q))
}

func (b *broker) deleteTopic(ctx context.Context, name string) error {
	view, err := b.survey(ctx, name, adminTimeout)
	if err != nil {
		return err
	}
	answer, err := callOnce[*deletetopics.Response](ctx, b.access, view.nodes[view.controller], &deletetopics.Request{
		TopicNames: []string{name}, TimeoutMs: milliseconds(adminTimeout),
	})
	if err != nil {
		return err
	}
	for _, t := range answer.Responses {
		if err := codeError(t.ErrorCode); err != nil && !isAny(err, kafkago.UnknownTopicOrPartition) {
			return fmt.Errorf("delete topic %s: %w", name, err)
		}
	}
	// Nodes hear of the deletion later, and until then Create would take the topic for present.
	return onceSettled(ctx, adminTimeout, func() error {
		if view, err = b.survey(ctx, name, adminTimeout); err == nil && view.topicErr == nil {
			return fmt.Errorf("topic %s is still listed: %w", name, errUnsettled)
		}
		return err
	})
}

// Rewind deletes the groups, and their offsets with them.
func (b *broker) Rewind(ctx context.Context, q backends.Queue) error {
	if q.Existing != "" {
		return backends.Unsupported("an existing topic's oldest messages are not mqbench's")
	}
	return b.deleteGroups(ctx, q)
}

func (b *broker) deleteGroups(ctx context.Context, q backends.Queue) error {
	for subscription := range q.Subscriptions {
		group := groupName(q, subscription)
		b.takeDeparted(group)
		if err := onceSettled(ctx, adminTimeout, func() error { return b.deleteGroup(ctx, q.Place(), group) }); err != nil {
			return fmt.Errorf("delete group %s: %w", group, err)
		}
	}
	return nil
}

func (b *broker) deleteGroup(ctx context.Context, topic, group string) error {
	c, err := b.dialCoordinator(ctx, topic, group, adminTimeout)
	if err != nil {
		return err
	}
	defer c.close()
	if err := c.dismissAll(ctx); err != nil {
		return err
	}
	answer, err := call[*deletegroups.Response](ctx, c.conn, &deletegroups.Request{GroupIDs: []string{group}})
	if err != nil {
		return err
	}
	for _, g := range answer.Responses {
		if err := codeError(g.ErrorCode); !isAny(err, kafkago.GroupIdNotFound) {
			return err
		}
	}
	return nil
}

// dismissAll removes members that crashed, which would keep the group until their sessions end.
func (c *coordinator) dismissAll(ctx context.Context) error {
	answer, err := call[*describegroups.Response](ctx, c.conn, &describegroups.Request{Groups: []string{c.group}})
	if err != nil {
		return err
	}
	for _, g := range answer.Groups {
		for _, member := range g.Members {
			if err := c.dismiss(ctx, member.MemberID); err != nil {
				return err
			}
		}
	}
	return nil
}

// callOnce makes one request on a connection of its own.
func callOnce[Answer protocol.Message](ctx context.Context, a access, address string, request protocol.Message) (answer Answer, err error) {
	if address == "" {
		return answer, kafkago.BrokerNotAvailable
	}
	c, err := a.dial(ctx, address, adminTimeout)
	if err != nil {
		return answer, err
	}
	defer c.close()
	return call[Answer](ctx, c, request)
}
