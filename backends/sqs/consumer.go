package sqs

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"mqbench/backends"
)

const (
	// pollWait is short so that Close can wait for polls to end. One that is abandoned may still be
	// given a message, which then stays invisible for a whole lease.
	pollWait     = time.Second
	closeTimeout = 2 * time.Second
)

// consumer keeps polls and deletes under way in the background. It starts with one poll, adds one
// for each that is full or soon answered, and drops one for each other, so a trickle costs little.
type consumer struct {
	client   client
	queueURL *string
	budget   *budget
	// entries is the most messages in a poll, and concurrency the most polls, and deletes, at a time.
	entries, concurrency int
	// confirmed means that Ack waits for its delete.
	confirmed bool

	// life ends with the first failure, which is its cause.
	life     context.Context
	end      context.CancelCauseFunc
	requests sync.WaitGroup
	arrived  chan struct{}

	mu sync.Mutex
	// room is the part of the prefetch that no message and no poll holds.
	room               int
	polls, wantedPolls int
	deletes            int
	closing            bool
	ready              []types.Message
	acknowledged       []*string

	// inHand has the receipt handles of the last Receive, or nil for those that were answered.
	inHand []*string
	bodies []byte
}

func (b *broker) Consumer(
	ctx context.Context, q backends.Queue, subscription int, tuning backends.Tuning,
) (backends.Consumer, error) {
	c := &consumer{
		client: b.access.open(2*b.concurrency+1, tuning.Timeout+pollWait), budget: b.budget,
		entries: min(tuning.Prefetch, maxEntries), concurrency: b.concurrency, confirmed: tuning.AckBatch == 1,
		arrived: make(chan struct{}, 1), room: tuning.Prefetch, wantedPolls: 1,
	}
	var err error
	if c.queueURL, err = b.locate(ctx, c.client, b.queueName(q, subscription)); err != nil {
		return nil, errors.Join(err, c.client.close())
	}
	c.life, c.end = context.WithCancelCause(context.WithoutCancel(ctx))
	c.update(func() {})
	return c, nil
}

// update changes the shared state, and starts whatever requests that makes possible.
func (c *consumer) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	if c.life.Err() != nil {
		return
	}
	for ; c.deletes < c.concurrency && len(c.acknowledged) > 0; c.deletes++ {
		n := min(len(c.acknowledged), maxEntries)
		receipts := c.acknowledged[:n]
		c.acknowledged = c.acknowledged[n:]
		c.inBackground(func() error {
			if err := c.delete(c.life, receipts); err != nil {
				return err
			}
			c.update(func() { c.deletes, c.room = c.deletes-1, c.room+n })
			return nil
		})
	}
	for ; c.polls < c.wantedPolls && c.room >= c.entries && !c.closing; c.polls++ {
		c.room -= c.entries
		c.inBackground(c.poll)
	}
}

func (c *consumer) inBackground(request func() error) {
	c.requests.Go(func() {
		if err := request(); err != nil {
			c.end(err)
		}
	})
}

func (c *consumer) poll() error {
	if err := c.budget.spend(0); err != nil {
		return err
	}
	began := time.Now()
	answer, err := c.client.ReceiveMessage(c.life, &sqs.ReceiveMessageInput{
		QueueUrl: c.queueURL, MaxNumberOfMessages: int32(c.entries), WaitTimeSeconds: int32(pollWait.Seconds()),
		MessageAttributeNames: []string{"All"},
	})
	if err != nil {
		return classify(err)
	}
	size := 0
	for _, m := range answer.Messages {
		size += len(aws.ToString(m.Body))
	}
	c.budget.received(size)
	c.update(func() {
		c.ready = append(c.ready, answer.Messages...)
		c.polls, c.room = c.polls-1, c.room+c.entries-len(answer.Messages)
		if n := len(answer.Messages); n == c.entries || n > 0 && time.Since(began) < pollWait/4 {
			c.wantedPolls = min(c.wantedPolls+1, c.concurrency)
		} else {
			c.wantedPolls = max(c.wantedPolls-1, 1)
		}
	})
	select {
	case c.arrived <- struct{}{}:
	default:
	}
	return nil
}

func (c *consumer) Receive(ctx context.Context, into []backends.Delivery) (int, error) {
	for {
		c.mu.Lock()
		taken := c.ready[:min(len(c.ready), len(into))]
		c.ready = c.ready[len(taken):]
		c.mu.Unlock()
		if len(taken) > 0 {
			c.inHand, c.bodies = c.inHand[:0], c.bodies[:0]
			for i := range taken {
				into[i], taken[i] = c.deliver(taken[i]), types.Message{}
			}
			return len(taken), nil
		}
		select {
		case <-c.arrived:
		case <-c.life.Done():
			return 0, context.Cause(c.life)
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

func (c *consumer) deliver(m types.Message) backends.Delivery {
	text := []byte(aws.ToString(m.Body))
	// What is not base64 is passed on as it came, for the engine to judge.
	d := backends.Delivery{Body: text, Handle: backends.Handle(len(c.inHand))}
	if bodies, err := base64.StdEncoding.AppendDecode(c.bodies, text); err == nil {
		d.Body, c.bodies = bodies[len(c.bodies):], bodies
	}
	for name, attribute := range m.MessageAttributes {
		d.Headers = append(d.Headers, backends.Header{Name: name, Value: aws.ToString(attribute.StringValue)})
	}
	c.inHand = append(c.inHand, m.ReceiptHandle)
	return d
}

// answer takes the receipt handles of deliveries out of hand.
func (c *consumer) answer(handles ...backends.Handle) []*string {
	receipts := make([]*string, len(handles))
	for i, handle := range handles {
		receipts[i], c.inHand[handle] = c.inHand[handle], nil
	}
	return receipts
}

func (c *consumer) Ack(ctx context.Context, done []backends.Handle) error {
	receipts := c.answer(done...)
	if c.confirmed {
		defer c.update(func() { c.room += len(receipts) })
		return c.delete(ctx, receipts)
	}
	c.update(func() { c.acknowledged = append(c.acknowledged, receipts...) })
	return context.Cause(c.life)
}

func (c *consumer) Nack(ctx context.Context, failed backends.Handle) error {
	defer c.update(func() { c.room++ })
	return c.release(ctx, c.answer(failed))
}

// Close gives back what it holds, so that the next consumer need not wait out the lease.
func (c *consumer) Close() error {
	defer c.Abort()
	defer time.AfterFunc(closeTimeout, func() { c.end(errors.New("SQS did not answer while closing")) }).Stop()
	c.update(func() { c.closing = true })
	c.requests.Wait()
	if c.deletes+len(c.acknowledged) > 0 {
		return context.Cause(c.life)
	}
	held := slices.DeleteFunc(c.inHand, func(receipt *string) bool { return receipt == nil })
	for _, m := range c.ready {
		held = append(held, m.ReceiptHandle)
	}
	slots := make(chan struct{}, c.concurrency)
	for receipts := range slices.Chunk(held, maxEntries) {
		if slots <- struct{}{}; c.life.Err() != nil {
			break
		}
		c.requests.Go(func() {
			// Should this fail, the lease gives them back.
			_ = c.release(c.life, receipts)
			<-slots
		})
	}
	c.requests.Wait()
	return nil
}

func (c *consumer) Abort() {
	c.end(context.Canceled)
	c.requests.Wait()
	_ = c.client.close()
}
