package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	kafkago "github.com/segmentio/kafka-go"

	"mqbench/backends"
)

// Adopt takes a topic with messages and readers too, as reading takes nothing from either.
func (b *broker) Adopt(ctx context.Context, q backends.Queue) (backends.Queue, error) {
	view, err := b.survey(ctx, q.Existing, adminTimeout)
	switch {
	case err != nil:
		return q, err
	case isAny(view.topicErr, kafkago.UnknownTopicOrPartition, kafkago.InvalidTopic):
		return q, fmt.Errorf("there is no topic %q", q.Existing)
	case view.topicErr != nil:
		return q, fmt.Errorf("topic %q: %w", q.Existing, view.topicErr)
	case len(view.partitions[0].ReplicaNodes) < b.target.Nodes:
		return q, fmt.Errorf("topic %q has fewer than %d replicas", q.Existing, b.target.Nodes)
	}
	q.Partitions = len(view.partitions)
	info, err := b.Inspect(ctx, q)
	switch limit := info.Broker["retention.bytes"]; {
	case err != nil:
		return q, err
	case strings.Contains(info.Broker["cleanup.policy"], "compact"):
		return q, fmt.Errorf("topic %q is compacted, so mqbench's messages could replace others", q.Existing)
	case limit != "" && !strings.HasPrefix(limit, "-"):
		return q, fmt.Errorf("topic %q has retention.bytes=%s, so mqbench's messages could push others out", q.Existing, limit)
	}
	return q, nil
}

// startAtEnd gives the group a position at the end of each partition in which it has none.
func (b *broker) startAtEnd(ctx context.Context, q backends.Queue) error {
	if view, err := b.survey(ctx, q.Existing, adminTimeout); err != nil {
		return err
	} else if view.topicErr != nil {
		return view.topicErr
	}
	group := groupName(q, 0)
	c, err := b.findGroup(ctx, q.Existing, group, adminTimeout)
	if err != nil {
		return fmt.Errorf("group %s: %w", group, err)
	}
	defer c.close()
	starts, err := c.committed(ctx, allPartitions(q))
	if maps.DeleteFunc(starts, func(_ int32, at position) bool { return at.offset >= 0 }); err != nil || len(starts) == 0 {
		return err
	}
	leaders, err := b.dialLeaders(ctx, q.Existing, allPartitions(q), adminTimeout)
	if err != nil {
		return err
	}
	defer closeLeaders(leaders)
	for _, l := range leaders {
		ends, err := l.offsets(ctx, kafkago.LastOffset)
		if err != nil {
			return err
		}
		for partition, end := range ends {
			if _, wanted := starts[partition]; wanted {
				starts[partition] = position{end, noEpoch}
			}
		}
	}
	outsider := member{coordinator: c, generation: -1}
	return outsider.commit(ctx, starts)
}

func (b *broker) leaveExisting(ctx context.Context, q backends.Queue) error {
	err := b.deleteGroups(ctx, q)
	if errors.Is(err, backends.ErrDenied) {
		return backends.Unsupported("the account may not delete groups: %s stays until its offsets expire", groupName(q, 0))
	}
	return err
}
