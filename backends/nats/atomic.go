package nats

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"mqbench/backends"
)

const (
	// maxAtomicMessages is the server's default limit on a batch.
	maxAtomicMessages = 1000
	// atomicHeaderBytes bounds the headers that put a message in a batch. They count as payload.
	atomicHeaderBytes = 128
)

// atomicBatches reports whether the queue's producers use atomic batches. Replicas sync in groups
// without them, and an external server may be too old to have them.
func atomicBatches(t backends.Target, q backends.Queue) bool {
	if t.Options["publish"] != "auto" {
		return t.Options["publish"] == "atomic"
	}
	return t.Durability == backends.Synced && t.Nodes == 1 && t.URL == "" && !q.Deduplicate
}

// atomicSender publishes whatever has queued up as one atomic batch. A single server syncs once for
// a batch, where it otherwise syncs once for each message.
type atomicSender struct {
	*session
	queue   backends.Queue
	timeout time.Duration
	sink    backends.Sink
}

func newAtomicProducer(s *session, q backends.Queue, tuning backends.Tuning, sink backends.Sink) backends.Producer {
	a := atomicSender{session: s, queue: q, timeout: tuning.Timeout, sink: sink}
	return backends.NewDispatcher(backends.DispatcherConfig{
		Workers: 1, MaxMessages: min(tuning.Batch, maxAtomicMessages), Request: a.request,
		// A message with no room for the headers then goes alone, and needs none.
		MaxBytes: int(s.conn.MaxPayload()) - atomicHeaderBytes,
		Release: func() error {
			s.close()
			return nil
		},
	})
}

func (a atomicSender) request(ctx context.Context, _ int, batch []backends.Message) {
	defer context.AfterFunc(ctx, a.drop)()
	var reply *nats.Msg
	err := a.within(ctx, a.timeout, func(ctx context.Context) (err error) {
		reply, err = a.commit(ctx, batch)
		return err
	})
	switch {
	case err == nil:
		err = outcome(reply)
	case errors.Is(err, nats.ErrNoResponders):
		err = errNoStream
	case errors.Is(err, nats.ErrMaxPayload):
		err = backends.Rejected(err) // The server discards a batch that is never committed.
	}
	backends.SettleAll(a.sink, batch, err)
}

// commit sends the batch, and returns the reply to its last message.
func (a atomicSender) commit(ctx context.Context, batch []backends.Message) (*nats.Msg, error) {
	if len(batch) == 1 {
		return a.conn.RequestMsgWithContext(ctx, translate(a.queue, &batch[0]))
	}
	id := []string{nats.NewInbox()[len(nats.InboxPrefix):]}
	for i := 0; ; i++ {
		m := translate(a.queue, &batch[i])
		m.Header["Nats-Batch-Id"], m.Header["Nats-Batch-Sequence"] = id, []string{strconv.Itoa(i + 1)}
		if i == len(batch)-1 {
			m.Header.Set("Nats-Batch-Commit", "1")
			return a.conn.RequestMsgWithContext(ctx, m)
		}
		if err := a.conn.PublishMsg(m); err != nil {
			return nil, err
		}
	}
}
