package kafka

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/describeconfigs"

	"mqbench/backends"
)

var (
	topicSettings = []string{
		"flush.messages", "flush.ms", "min.insync.replicas", "unclean.leader.election.enable", "compression.type",
		"max.message.bytes", "cleanup.policy", "retention.bytes", "retention.ms", "segment.bytes", "segment.ms",
	}
	nodeSettings = []string{
		"log.flush.interval.messages", "log.retention.check.interval.ms", "log.cleaner.dedupe.buffer.size",
		"num.io.threads", "num.network.threads", "num.replica.fetchers", "replica.lag.time.max.ms",
		"socket.send.buffer.bytes", "socket.receive.buffer.bytes", "replica.socket.receive.buffer.bytes",
		"broker.session.timeout.ms", "broker.heartbeat.interval.ms", "controller.quorum.fetch.timeout.ms",
		"group.initial.rebalance.delay.ms", "group.min.session.timeout.ms", "group.coordinator.append.linger.ms",
		"offsets.topic.num.partitions", "offsets.topic.replication.factor",
	}
)

func (b *broker) Inspect(ctx context.Context, q backends.Queue) (backends.Info, error) {
	info := backends.Info{Broker: map[string]string{}, Client: b.clientSettings()}
	leaders, err := b.dialLeaders(ctx, q.Place(), []int32{0}, adminTimeout)
	if err != nil {
		return info, err
	}
	node := leaders[0]
	defer node.close()
	info.Broker["replication.factor"] = strconv.Itoa(node.replicas)
	const topicResource, nodeResource = 2, 4
	answer, err := call[*describeconfigs.Response](ctx, node.conn, &describeconfigs.Request{
		Resources: []describeconfigs.RequestResource{
			{ResourceType: topicResource, ResourceName: q.Place(), ConfigNames: topicSettings},
			{ResourceType: nodeResource, ResourceName: strconv.Itoa(int(node.node)), ConfigNames: nodeSettings},
		},
	})
	if err != nil {
		return info, err
	}
	// A resource that the account may not read has no entries, and its settings stay unverified.
	for _, resource := range answer.Resources {
		for _, entry := range resource.ConfigEntries {
			if entry.ConfigValue != "" {
				info.Broker[entry.ConfigName] = entry.ConfigValue
			}
		}
	}
	switch flushEvery := info.Broker["flush.messages"]; {
	case b.target.Durability == backends.None:
		info.Durability = backends.None
	case flushEvery == "1":
		info.Durability = backends.Synced
	case flushEvery != "":
		info.Durability = backends.Written
	}
	info.Version, err = node.version(ctx)
	return info, err
}

// clientSettings uses the Java client's names, which are the ones that Kafka's users know.
func (b *broker) clientSettings() map[string]string {
	settings := map[string]string{
		"library":                               "segmentio/kafka-go (protocol package)",
		"acks":                                  b.acks().String(),
		"compression.type":                      b.target.Options[optionCompression],
		"max.in.flight.requests.per.connection": b.target.Options[optionInFlight],
		"max.request.size":                      strconv.Itoa(b.requestBytes()),
		"tls":                                   strconv.FormatBool(b.tls != nil),
		"linger.ms":                             "0",
		"retries":                               "0",
		"enable.idempotence":                    "false",
		"fetch.min.bytes":                       "1",
		"fetch.max.wait.ms":                     strconv.Itoa(int(milliseconds(fetchWait))),
		"fetch.max.bytes":                       fmt.Sprintf("prefetch x message size, at most %d; one fetch ahead", maxFetchBytes),
		"check.crcs":                            "true",
		"auto.offset.reset":                     "earliest",
		"group.protocol":                        "classic",
		"session.timeout.ms":                    fmt.Sprintf("the client timeout; at least %s on an external broker", stockMinSession),
		"heartbeat.interval.ms":                 "a tenth of the session, at most 1000; shorter just after a rebalance",
		"partition.assignment.strategy":         assignor,
		"commits":                               fmt.Sprintf("after processing, at least %s apart; each awaited at an ack batch of 1", commitGap),
	}
	if usesFranz(b.target) {
		b.addFranzSettings(settings)
	}
	return settings
}

// version names the release whose features the cluster runs with. The protocol has no field for the
// software's own version, and kafka-go lacks the ApiVersions request that lists features.
func (c *conn) version(ctx context.Context) (string, error) {
	defer context.AfterFunc(ctx, c.close)()
	const apiVersion = 3
	c.written++
	wire := binary.BigEndian
	request := wire.AppendUint16(make([]byte, 4), uint16(protocol.ApiVersions))
	request = wire.AppendUint32(wire.AppendUint16(request, apiVersion), uint32(c.written))
	request = append(request, "\xff\xff\x00\x08mqbench\x021\x00"...) // no client ID or tags; the software's name and version
	wire.PutUint32(request, uint32(len(request)-4))
	err := c.socket.SetWriteDeadline(time.Now().Add(c.timeout))
	if err == nil {
		_, err = c.socket.Write(request)
	}
	if err == nil {
		c.frame, err = c.readFrame(c.frame, 0)
	}
	if err != nil {
		return "", errors.Join(errors.New("read Kafka's version"), err)
	}
	return releaseName(metadataLevel(&cursor{rest: c.frame[frameHeaderBytes:]})), nil
}

// metadataLevel finds the feature metadata.version in an ApiVersions answer, or returns 0.
func metadataLevel(c *cursor) int {
	const apiBytes, finalizedFeatures = 7, 2
	if c.int16() != 0 {
		return 0
	}
	c.take((c.uvarint() - 1) * apiBytes)
	c.int32() // throttle time
	for tags := c.uvarint(); c.more(&tags); {
		tag, field := c.uvarint(), cursor{rest: c.take(c.uvarint())}
		for features := field.uvarint() - 1; tag == finalizedFeatures && field.more(&features); {
			name, level := string(field.take(field.uvarint()-1)), field.int16()
			if name == "metadata.version" {
				return int(level)
			}
			field.take(3) // lowest level, tags
		}
	}
	return 0
}

func releaseName(level int) string {
	releases := []struct {
		lastLevel int
		name      string
	}{{21, "3.x"}, {25, "4.0"}, {27, "4.1"}, {29, "4.2"}, {30, "4.3"}}
	if level == 0 {
		return "not reported"
	}
	for _, release := range releases {
		if level <= release.lastLevel {
			return fmt.Sprintf("%s (metadata.version %d)", release.name, level)
		}
	}
	return fmt.Sprintf("after 4.3 (metadata.version %d)", level)
}
