package nats

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mqbench/backends"
)

func (b *broker) Inspect(ctx context.Context, q backends.Queue) (backends.Info, error) {
	info := backends.Info{Client: map[string]string{
		"library":         "nats.go " + nats.Version,
		"publish":         "async",
		"consume":         "pull, renewed at half the prefetch",
		"max_pull_bytes":  strconv.Itoa(maxPullBytes),
		"allow_reconnect": "false",
	}}
	if atomicBatches(b.target, q) {
		info.Client["publish"] = "atomic"
	}
	err := b.administer(ctx, q, b.login, func(ctx context.Context, s *session) error { return readQueue(ctx, s, q, &info) })
	if err != nil || info.Durability == backends.None || b.target.URL != "" {
		return info, err
	}
	// Only the system account may ask whether the server syncs, and it cannot use JetStream itself.
	system := []nats.Option{nats.UserInfo(systemUser, b.password)}
	err = b.administer(ctx, q, system, func(ctx context.Context, s *session) error { return readSyncing(ctx, s, &info) })
	return info, err
}

func readQueue(ctx context.Context, s *session, q backends.Queue, info *backends.Info) error {
	stream, err := s.streamInfo(ctx, q)
	if err != nil {
		return err
	}
	consumer, err := s.consumerInfo(ctx, q, 0)
	if err != nil {
		return err
	}
	_, tlsErr := s.conn.TLSConnectionState()
	info.Version, info.Client["tls"] = s.conn.ConnectedServerVersion(), strconv.FormatBool(tlsErr == nil)
	info.Broker = map[string]string{
		"max_payload":      strconv.FormatInt(s.conn.MaxPayload(), 10),
		"storage":          strings.ToLower(stream.Config.Storage.String()),
		"retention":        strings.ToLower(stream.Config.Retention.String()),
		"compression":      strings.ToLower(stream.Config.Compression.String()),
		"num_replicas":     strconv.Itoa(stream.Config.Replicas),
		"max_age":          stream.Config.MaxAge.String(),
		"duplicate_window": stream.Config.Duplicates.String(),
		"ack_policy":       consumer.Config.AckPolicy.String(),
		"ack_wait":         consumer.Config.AckWait.String(),
		"max_ack_pending":  strconv.Itoa(consumer.Config.MaxAckPending),
	}
	if stream.Config.Storage == jetstream.MemoryStorage {
		info.Durability = backends.None
	}
	return nil
}

func readSyncing(ctx context.Context, s *session, info *backends.Info) error {
	reply, err := s.conn.RequestWithContext(ctx, "$SYS.REQ.SERVER."+s.conn.ConnectedServerId()+".JSZ", nil)
	if err != nil {
		return err
	}
	var answer struct {
		Data struct{ Config *server.JetStreamConfig }
	}
	if err := json.Unmarshal(reply.Data, &answer); err != nil {
		return err
	}
	switch config := answer.Data.Config; {
	case config == nil:
		return errors.New("the server did not give its JetStream settings")
	case config.SyncAlways:
		info.Durability, info.Broker["sync_interval"] = backends.Synced, "always"
	default:
		info.Durability, info.Broker["sync_interval"] = backends.Written, config.SyncInterval.String()
	}
	return nil
}
