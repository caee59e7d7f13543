package sqs

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"hash/fnv"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"mqbench/backends"
)

const attributeType = "String"

type producer struct {
	client   client
	queueURL *string
	budget   *budget
	sink     backends.Sink
	fifo     bool
	// id sets this producer's deduplication ids apart from all others.
	id string
	// lanes is one dispatcher with many workers. For FIFO it is many with one each, and a key keeps
	// to its lane, since concurrent requests arrive in any order.
	lanes []*backends.Dispatcher
}

func (b *broker) Producer(
	ctx context.Context, q backends.Queue, tuning backends.Tuning, sink backends.Sink,
) (backends.Producer, error) {
	entries := min(tuning.Batch, maxEntries)
	lanes, workers := 1, min(tuning.Window, b.concurrency)
	c := b.access.open(workers, tuning.Timeout)
	queueURL, err := b.locate(ctx, c, b.queueName(q, 0))
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	p := &producer{client: c, queueURL: queueURL, budget: b.budget, sink: sink, fifo: b.fifo, id: rand.Text()}
	if b.fifo {
		lanes, workers = workers, 1
	}
	for range lanes {
		p.lanes = append(p.lanes, backends.NewDispatcher(backends.DispatcherConfig{
			Workers: workers, MaxMessages: entries, MaxBytes: maxBodyBytes, Request: p.request,
		}))
	}
	return p, nil
}

func (p *producer) Send(ctx context.Context, batch []backends.Message) error {
	if err := p.budget.exhausted(); err != nil {
		return err
	}
	for len(batch) > 0 {
		lane, n := p.lane(batch[0]), 1
		for n < len(batch) && p.lane(batch[n]) == lane {
			n++
		}
		if err := lane.Send(ctx, batch[:n]); err != nil {
			return err
		}
		batch = batch[n:]
	}
	return nil
}

func (p *producer) lane(m backends.Message) *backends.Dispatcher {
	return p.lanes[group(m)%uint64(len(p.lanes))]
}

// group is a hash, because a key may be empty or have characters that a MessageGroupId may not.
func group(m backends.Message) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(m.Key))
	return hash.Sum64()
}

// request sends the batch, in parts if padding and attributes take it past the limit.
func (p *producer) request(ctx context.Context, _ int, batch []backends.Message) {
	for len(batch) > 0 && ctx.Err() == nil {
		n, size := 1, payloadBytes(batch[0])
		for ; n < len(batch) && size+payloadBytes(batch[n]) <= maxRequestBytes; n++ {
			size += payloadBytes(batch[n])
		}
		p.sendBatch(ctx, batch[:n], size)
		batch = batch[n:]
	}
}

func payloadBytes(m backends.Message) int {
	size := base64.StdEncoding.EncodedLen(len(m.Body))
	for _, header := range m.Headers {
		size += len(header.Name) + len(attributeType) + len(header.Value)
	}
	return size
}

func (p *producer) sendBatch(ctx context.Context, batch []backends.Message, size int) {
	if err := p.budget.spend(size); err != nil {
		p.turnDown(batch, err, true)
		return
	}
	entries := make([]types.SendMessageBatchRequestEntry, len(batch))
	for i, m := range batch {
		entries[i] = p.entry(i, m)
	}
	answer, err := p.client.SendMessageBatch(ctx, &sqs.SendMessageBatchInput{QueueUrl: p.queueURL, Entries: entries})
	switch cause := classify(err); {
	case err == nil:
		p.settleEntries(batch, answer)
	case refused(err):
		p.turnDown(batch, cause, isMissing(err) || errors.Is(cause, backends.ErrDenied))
	case ctx.Err() == nil:
		backends.SettleAll(p.sink, batch, cause)
	}
}

// turnDown rejects the batch, and says if the producer is of no more use.
func (p *producer) turnDown(batch []backends.Message, cause error, broken bool) {
	backends.SettleAll(p.sink, batch, backends.Rejected(cause))
	if broken {
		p.sink.Settle(batch[0].Seq, 0, cause)
	}
}

func (p *producer) entry(place int, m backends.Message) types.SendMessageBatchRequestEntry {
	entry := types.SendMessageBatchRequestEntry{
		Id: &entryIDs[place], MessageBody: aws.String(base64.StdEncoding.EncodeToString(m.Body)),
	}
	if p.fifo {
		entry.MessageGroupId = aws.String(strconv.FormatUint(group(m), 16))
		if entry.MessageDeduplicationId = aws.String(m.ID); m.ID == "" {
			entry.MessageDeduplicationId = aws.String(p.id + strconv.FormatUint(m.Seq, 10))
		}
	}
	if len(m.Headers) > 0 {
		entry.MessageAttributes = make(map[string]types.MessageAttributeValue, len(m.Headers))
	}
	for _, header := range m.Headers {
		entry.MessageAttributes[header.Name] = types.MessageAttributeValue{
			DataType: aws.String(attributeType), StringValue: aws.String(header.Value),
		}
	}
	return entry
}

var errNoOutcome = errors.New("SQS answered a batch without the outcome of an entry")

// settleEntries confirms only what the answer lists as successful: entries can fail under HTTP 200.
func (p *producer) settleEntries(batch []backends.Message, answer *sqs.SendMessageBatchOutput) {
	from := 0
	for i, m := range batch {
		if slices.ContainsFunc(answer.Successful, func(e types.SendMessageBatchResultEntry) bool {
			return aws.ToString(e.Id) == entryIDs[i]
		}) {
			continue
		}
		outcome := errNoOutcome
		for _, failed := range answer.Failed {
			if aws.ToString(failed.Id) != entryIDs[i] {
				continue
			}
			// A fault on the server's side does not prove that nothing was stored.
			if outcome = entryError(failed); failed.SenderFault {
				outcome = backends.Rejected(outcome)
			}
		}
		backends.SettleAll(p.sink, batch[from:i], nil)
		p.sink.Settle(m.Seq, 1, outcome)
		from = i + 1
	}
	backends.SettleAll(p.sink, batch[from:], nil)
}

func (p *producer) Close() error {
	for _, lane := range p.lanes {
		_ = lane.Close() // It has nothing to release, so it cannot fail.
	}
	return p.client.close()
}
