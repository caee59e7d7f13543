package kafka

import (
	"context"
	"slices"
	"strings"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	groupdata "github.com/segmentio/kafka-go/protocol/consumer"
	"github.com/segmentio/kafka-go/protocol/findcoordinator"
	"github.com/segmentio/kafka-go/protocol/heartbeat"
	"github.com/segmentio/kafka-go/protocol/joingroup"
	"github.com/segmentio/kafka-go/protocol/leavegroup"
	"github.com/segmentio/kafka-go/protocol/offsetcommit"
	"github.com/segmentio/kafka-go/protocol/offsetfetch"
	"github.com/segmentio/kafka-go/protocol/syncgroup"
)

const assignor = "roundrobin"

// coordinator is a connection to the node that runs a consumer group.
type coordinator struct {
	*conn
	address, topic, group string
}

// position is where a group goes on reading a partition. The epoch is that of the leader that wrote
// the record before it, which tells whether the log has since been cut and written again.
type position struct {
	offset int64
	epoch  int32
}

// dialCoordinator fails until the coordinator has loaded the group.
func (a access) dialCoordinator(ctx context.Context, topic, group string, timeout time.Duration) (*coordinator, error) {
	view, err := a.survey(ctx, topic, timeout)
	if err != nil {
		return nil, err
	}
	found, err := callOnce[*findcoordinator.Response](ctx, a, view.source, &findcoordinator.Request{Key: group})
	if err != nil {
		return nil, err
	}
	if err := codeError(found.ErrorCode); err != nil {
		return nil, err
	}
	c := &coordinator{address: hostPort(found.Host, found.Port), topic: topic, group: group}
	if c.conn, err = a.dial(ctx, c.address, timeout); err != nil {
		return nil, err
	}
	if _, err := c.committed(ctx, []int32{0}); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// committed gives a negative offset for a partition that the group has not read.
func (c *coordinator) committed(ctx context.Context, partitions []int32) (map[int32]position, error) {
	answer, err := call[*offsetfetch.Response](ctx, c.conn, &offsetfetch.Request{
		GroupID: c.group, Topics: []offsetfetch.RequestTopic{{Name: c.topic, PartitionIndexes: partitions}},
	})
	if err != nil {
		return nil, err
	}
	positions := map[int32]position{}
	for _, t := range answer.Topics {
		for _, p := range t.Partitions {
			if err := codeError(p.ErrorCode); err != nil && !isAny(err, kafkago.UnknownTopicOrPartition) {
				return nil, err
			}
			positions[p.PartitionIndex] = position{p.CommittedOffset, p.ComittedLeaderEpoch}
		}
	}
	return positions, codeError(answer.ErrorCode)
}

// dismiss takes a member out of the group, if it is in it.
func (c *coordinator) dismiss(ctx context.Context, member string) error {
	answer, err := call[*leavegroup.Response](ctx, c.conn, &leavegroup.Request{GroupID: c.group, MemberID: member})
	if err != nil {
		return err
	}
	if err := codeError(answer.ErrorCode); !isAny(err, kafkago.UnknownMemberId, kafkago.GroupIdNotFound) {
		return err
	}
	return nil
}

// member is one consumer's place in a group, under the classic protocol.
type member struct {
	*coordinator
	partitions                []int32
	session, rebalanceTimeout time.Duration
	id                        string
	generation                int32
}

// join takes part in a rebalance, and returns the partitions that fall to this member.
func (m *member) join(ctx context.Context) ([]int32, error) {
	for {
		assigned, err := m.joinOnce(ctx)
		if !isAny(err, kafkago.MemberIDRequired, kafkago.RebalanceInProgress) {
			return assigned, err
		}
	}
}

func (m *member) joinOnce(ctx context.Context) ([]int32, error) {
	subscription, err := protocol.Marshal(0, groupdata.Subscription{Topics: []string{m.topic}})
	if err != nil {
		return nil, err
	}
	joined, err := callWaiting[*joingroup.Response](ctx, m.conn, &joingroup.Request{
		GroupID: m.group, MemberID: m.id, ProtocolType: "consumer",
		SessionTimeoutMS: milliseconds(m.session), RebalanceTimeoutMS: milliseconds(m.rebalanceTimeout),
		Protocols: []joingroup.RequestProtocol{{Name: assignor, Metadata: subscription}},
	}, m.rebalanceTimeout)
	if err != nil {
		return nil, err
	}
	if joined.MemberID != "" {
		m.id, m.generation = joined.MemberID, joined.GenerationID
	}
	if err := codeError(joined.ErrorCode); err != nil {
		return nil, err
	}
	request := &syncgroup.Request{GroupID: m.group, MemberID: m.id, GenerationID: m.generation}
	if request.Assignments, err = m.assign(joined.Members); err != nil {
		return nil, err
	}
	synced, err := callWaiting[*syncgroup.Response](ctx, m.conn, request, m.rebalanceTimeout)
	if err != nil {
		return nil, err
	}
	if err := codeError(synced.ErrorCode); err != nil {
		return nil, err
	}
	var assignment groupdata.Assignment
	if err := protocol.Unmarshal(synced.Assignments, 0, &assignment); err != nil || len(assignment.AssignedPartitions) == 0 {
		return nil, err
	}
	return assignment.AssignedPartitions[0].Partitions, nil
}

// assign deals the partitions out. Only the group's leader is told of any members.
func (m *member) assign(members []joingroup.ResponseMember) ([]syncgroup.RequestAssignment, error) {
	slices.SortFunc(members, func(a, b joingroup.ResponseMember) int { return strings.Compare(a.MemberID, b.MemberID) })
	assignments := make([]syncgroup.RequestAssignment, len(members))
	for i, peer := range members {
		share := groupdata.TopicPartition{Topic: m.topic}
		for p := i; p < len(m.partitions); p += len(members) {
			share.Partitions = append(share.Partitions, m.partitions[p])
		}
		encoded, err := protocol.Marshal(0, groupdata.Assignment{AssignedPartitions: []groupdata.TopicPartition{share}})
		if err != nil {
			return nil, err
		}
		assignments[i] = syncgroup.RequestAssignment{MemberID: peer.MemberID, Assignment: encoded}
	}
	return assignments, nil
}

func (m *member) heartbeat(ctx context.Context) error {
	answer, err := call[*heartbeat.Response](ctx, m.conn, &heartbeat.Request{GroupID: m.group, MemberID: m.id, GenerationID: m.generation})
	if err != nil {
		return err
	}
	return codeError(answer.ErrorCode)
}

func (m *member) commit(ctx context.Context, positions map[int32]position) error {
	topic := offsetcommit.RequestTopic{Name: m.topic}
	for partition, p := range positions {
		topic.Partitions = append(topic.Partitions, offsetcommit.RequestPartition{
			PartitionIndex: partition, CommittedOffset: p.offset, CommittedLeaderEpoch: p.epoch,
		})
	}
	answer, err := call[*offsetcommit.Response](ctx, m.conn, &offsetcommit.Request{
		GroupID: m.group, MemberID: m.id, GenerationID: m.generation, Topics: []offsetcommit.RequestTopic{topic},
	})
	if err != nil {
		return err
	}
	for _, t := range answer.Topics {
		for _, p := range t.Partitions {
			if err := codeError(p.ErrorCode); err != nil {
				return err
			}
		}
	}
	return nil
}
