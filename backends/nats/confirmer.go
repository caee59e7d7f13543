package nats

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

const (
	seqBase = 36
	// statusHeader is where the library puts the code of a message that the server made itself.
	statusHeader = "Status"

	accountResourcesExceeded jetstream.ErrorCode = 10002
	serverResourcesExceeded  jetstream.ErrorCode = 10023
)

var errNoStream = backends.Rejected(errors.New("no server listens for the stream, which is gone or has no leader"))

// confirmer settles a producer's messages from the replies in its inbox.
type confirmer struct {
	inbox          string
	replies        chan *nats.Msg
	open           unsettled
	confirms       link.Confirms
	stopping, done chan struct{}
}

func startConfirmer(s *session, tuning backends.Tuning, sink backends.Sink) (*confirmer, error) {
	c := &confirmer{
		inbox: nats.NewInbox() + ".", replies: make(chan *nats.Msg, tuning.Window), confirms: link.Confirms{Sink: sink},
		stopping: make(chan struct{}), done: make(chan struct{}),
	}
	if _, err := s.conn.ChanSubscribe(c.inbox+"*", c.replies); err != nil {
		return nil, err
	}
	go func() {
		defer close(c.done)
		if err := c.run(s.life, tuning.Timeout); err != nil {
			sink.Settle(0, 0, s.broken(err))
			s.drop()
		}
	}()
	return c, nil
}

func (c *confirmer) stop() {
	close(c.stopping)
	<-c.done
}

// run also watches the oldest message: a leader that steps down never answers what it was sent.
func (c *confirmer) run(life context.Context, timeout time.Duration) error {
	var oldest uint64
	since := time.Now()
	for check := time.Tick(timeout / 10); ; {
		select {
		case reply := <-c.replies:
			c.settle(reply)
			c.settleArrived()
		case now := <-check:
			if seq, waiting := c.open.oldest(); !waiting || seq != oldest {
				oldest, since = seq, now
			} else if now.Sub(since) >= timeout {
				return fmt.Errorf("no acknowledgement from the stream for %s", timeout)
			}
		case <-life.Done():
			c.settleArrived()
			return context.Cause(life)
		case <-c.stopping:
			return nil
		}
	}
}

func (c *confirmer) settleArrived() {
	for range len(c.replies) {
		c.settle(<-c.replies)
	}
	c.confirms.Flush()
}

func (c *confirmer) settle(reply *nats.Msg) {
	seq, err := strconv.ParseUint(reply.Subject[len(c.inbox):], seqBase, 64)
	if err == nil && c.open.remove(seq) {
		c.confirms.Add(seq, outcome(reply))
	}
}

// reject settles a message that never left the client.
func (c *confirmer) reject(seq uint64, cause error) {
	c.open.remove(seq)
	c.confirms.Sink.Settle(seq, 1, backends.Rejected(cause))
}

func outcome(reply *nats.Msg) error {
	if bytes.HasPrefix(reply.Data, []byte(`{"stream":`)) && !bytes.Contains(reply.Data, []byte(`"error"`)) {
		return nil
	}
	if reply.Header.Get(statusHeader) == "503" {
		return errNoStream
	}
	var answer struct{ Error *jetstream.APIError }
	if json.Unmarshal(reply.Data, &answer) != nil || answer.Error == nil {
		return errors.New("something other than a stream answered the message")
	}
	// These come before the write. After a failed write, the message may be in the file.
	switch e := answer.Error; {
	case e.Code == http.StatusBadRequest, e.Code == http.StatusTooManyRequests,
		e.ErrorCode == accountResourcesExceeded, e.ErrorCode == serverResourcesExceeded:
		return backends.Rejected(e)
	}
	return answer.Error
}
