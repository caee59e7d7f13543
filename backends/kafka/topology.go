package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"syscall"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
	"github.com/segmentio/kafka-go/protocol/metadata"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

// stragglerWait is how long the other seeds get once one has answered.
const stragglerWait = 100 * time.Millisecond

// topology is one node's view of the cluster and a topic.
type topology struct {
	// source is the seed that gave it.
	source     string
	nodes      map[int32]string
	controller int32
	partitions map[int32]metadata.ResponsePartition
	// topicErr says why there are no partitions.
	topicErr error
	// recency grows with every change of leader.
	recency int
}

// survey asks every seed and takes the newest view: a node that is cut off from its peers still
// answers, and still names itself the leader.
func (a access) survey(ctx context.Context, topic string, timeout time.Duration) (*topology, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type reply struct {
		view *topology
		err  error
	}
	replies := make(chan reply, len(a.seeds))
	for _, seed := range a.seeds {
		go func() {
			view, err := a.askSeed(ctx, seed, topic, timeout)
			replies <- reply{view, err}
		}()
	}
	var newest *topology
	var failure error
	for range a.seeds {
		switch r := <-replies; {
		case r.err != nil:
			if !errors.Is(failure, backends.ErrDenied) {
				failure = link.ExplainTLS(r.err)
			}
		case newest == nil:
			newest = r.view
			time.AfterFunc(stragglerWait, cancel)
		case r.view.recency > newest.recency:
			newest = r.view
		}
	}
	if newest != nil {
		return newest, nil
	}
	if errors.Is(failure, io.EOF) || errors.Is(failure, syscall.ECONNRESET) || errors.Is(failure, syscall.EPIPE) {
		failure = fmt.Errorf("%w (Kafka hangs up on a client that lacks the TLS, the client certificate or the login that it requires)", failure)
	}
	return nil, failure
}

func (a access) askSeed(ctx context.Context, seed, topic string, timeout time.Duration) (*topology, error) {
	c, err := a.dial(ctx, seed, timeout)
	if err != nil {
		return nil, err
	}
	defer c.close()
	answer, err := call[*metadata.Response](ctx, c, &metadata.Request{TopicNames: []string{topic}})
	if err != nil {
		return nil, err
	}
	view := &topology{
		source: seed, controller: answer.ControllerID,
		nodes: map[int32]string{}, partitions: map[int32]metadata.ResponsePartition{},
	}
	for _, node := range answer.Brokers {
		view.nodes[node.NodeID] = hostPort(node.Host, node.Port)
	}
	for _, t := range answer.Topics {
		view.topicErr = codeError(t.ErrorCode)
		for _, p := range t.Partitions {
			view.partitions[p.PartitionIndex] = p
			view.recency += 1 + int(p.LeaderEpoch)
		}
	}
	return view, nil
}

func hostPort(host string, port int32) string { return net.JoinHostPort(host, strconv.Itoa(int(port))) }

func (t *topology) leaderOf(partition int32) (int32, error) {
	if t.topicErr != nil {
		return 0, t.topicErr
	}
	p, found := t.partitions[partition]
	if !found || t.nodes[p.LeaderID] == "" {
		return 0, fmt.Errorf("partition %d: %w", partition, kafkago.LeaderNotAvailable)
	}
	return p.LeaderID, nil
}

// leader is a connection to the node that leads some of a topic's partitions.
type leader struct {
	*conn
	node       int32
	topic      string
	partitions []int32
	replicas   int
}

// dialLeaders returns once every leader serves its partitions, which is later than metadata says.
func (a access) dialLeaders(ctx context.Context, topic string, partitions []int32, timeout time.Duration) (leaders []*leader, err error) {
	err = onceSettled(ctx, timeout, func() error {
		view, err := a.survey(ctx, topic, timeout)
		if err != nil {
			return err
		}
		if leaders, err = view.leaders(topic, partitions); err != nil {
			return err
		}
		for i, l := range leaders {
			if l.conn, err = a.dial(ctx, view.nodes[l.node], timeout); err != nil {
				closeLeaders(leaders[:i])
				return err
			}
			if _, err = l.offsets(ctx, kafkago.FirstOffset); err != nil {
				closeLeaders(leaders[:i+1])
				return err
			}
		}
		return nil
	})
	return leaders, err
}

func (t *topology) leaders(topic string, partitions []int32) ([]*leader, error) {
	var leaders []*leader
	byNode := map[int32]*leader{}
	for _, partition := range partitions {
		node, err := t.leaderOf(partition)
		if err != nil {
			return nil, err
		}
		if byNode[node] == nil {
			byNode[node] = &leader{node: node, topic: topic, replicas: len(t.partitions[partition].ReplicaNodes)}
			leaders = append(leaders, byNode[node])
		}
		byNode[node].partitions = append(byNode[node].partitions, partition)
	}
	return leaders, nil
}

func closeLeaders(leaders []*leader) {
	for _, l := range leaders {
		l.close()
	}
}

// offsets gives one end of each partition: kafkago.FirstOffset or kafkago.LastOffset.
func (l *leader) offsets(ctx context.Context, end int64) (map[int32]int64, error) {
	topic := listoffsets.RequestTopic{Topic: l.topic}
	for _, partition := range l.partitions {
		topic.Partitions = append(topic.Partitions, listoffsets.RequestPartition{
			Partition: partition, CurrentLeaderEpoch: noEpoch, Timestamp: end,
		})
	}
	answer, err := call[*listoffsets.Response](ctx, l.conn, &listoffsets.Request{ReplicaID: -1, Topics: []listoffsets.RequestTopic{topic}})
	if err != nil {
		return nil, err
	}
	offsets := map[int32]int64{}
	for _, t := range answer.Topics {
		for _, p := range t.Partitions {
			if err := codeError(p.ErrorCode); err != nil {
				return nil, err
			}
			offsets[p.Partition] = p.Offset
		}
	}
	return offsets, nil
}

func allPartitions(q backends.Queue) []int32 {
	partitions := make([]int32, q.Partitions)
	for i := range partitions {
		partitions[i] = int32(i)
	}
	return partitions
}

// Leader relies on the recipe, in which a node's ID is its index.
func (b *broker) Leader(ctx context.Context, q backends.Queue) (int, error) {
	view, err := b.survey(ctx, q.Place(), adminTimeout)
	if err != nil {
		return 0, err
	}
	node, err := view.leaderOf(0)
	return int(node), err
}
