package kafka

import (
	"context"
	"encoding/binary"
	"errors"
	"sync"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/produce"

	"mqbench/backends"
)

// producer has a pipeline to each leader. When a leader changes, it reports itself broken.
type producer struct {
	sink      backends.Sink
	pipelines []*pipeline
	// byPartition indexes pipelines.
	byPartition []int
	// ctx ends when the producer breaks or closes.
	ctx     context.Context
	stop    context.CancelCauseFunc
	readers sync.WaitGroup
}

// pipeline writes produce requests to one leader while earlier ones await their answers.
type pipeline struct {
	*leader
	producer   *producer
	dispatcher *backends.Dispatcher
	acks       kafkago.RequiredAcks
	maxBytes   int
	// awaited carries each request's messages to the reader, and spare brings the slices back.
	// There are as many slices as requests may be in flight; the writer holds next.
	awaited, spare chan []backends.Message
	next           []backends.Message

	// routed is Send's scratch space, and the rest the writer's.
	routed  []backends.Message
	encoder batchEncoder
	// chosen lists, for each partition, where its messages are in the request.
	chosen [][]int
	// parts are the partitions of the request.
	parts []int
}

func (b *broker) acks() kafkago.RequiredAcks {
	if b.target.Durability == backends.None {
		return kafkago.RequireNone
	}
	return kafkago.RequireAll
}

// requestBytes bounds the records of a request. It leaves room under the topic's limit for a codec
// that makes random bytes longer.
func (b *broker) requestBytes() int {
	return min(b.target.Options.Int(optionMaxBytes), stockMaxBytes)/16*15 - batchHeaderBytes
}

func (b *broker) Producer(ctx context.Context, q backends.Queue, tuning backends.Tuning, sink backends.Sink) (backends.Producer, error) {
	var encoder batchEncoder
	if err := encoder.codec.UnmarshalText([]byte(b.target.Options[optionCompression])); err != nil {
		return nil, err
	}
	leaders, err := b.dialLeaders(ctx, q.Place(), allPartitions(q), tuning.Timeout)
	if err != nil {
		return nil, err
	}
	if usesFranz(b.target) {
		closeLeaders(leaders)
		return b.franzProducer(q, tuning, sink)
	}
	p := &producer{sink: sink, byPartition: make([]int, q.Partitions)}
	p.ctx, p.stop = context.WithCancelCause(context.Background())
	inFlight := b.target.Options.Int(optionInFlight)
	for i, l := range leaders {
		pipe := &pipeline{
			leader: l, producer: p, acks: b.acks(), maxBytes: b.requestBytes(), encoder: encoder,
			awaited: make(chan []backends.Message, inFlight), spare: make(chan []backends.Message, inFlight),
			chosen: make([][]int, q.Partitions),
		}
		for range inFlight - 1 {
			pipe.spare <- nil
		}
		for _, partition := range l.partitions {
			p.byPartition[partition] = i
		}
		pipe.dispatcher = backends.NewDispatcher(backends.DispatcherConfig{
			Workers: 1, MaxMessages: tuning.Batch, Request: pipe.send,
		})
		p.pipelines = append(p.pipelines, pipe)
		p.readers.Go(func() { p.fail(pipe.readAnswers()) })
	}
	return p, nil
}

func (p *producer) Send(ctx context.Context, batch []backends.Message) error {
	if p.ctx.Err() != nil {
		return context.Cause(p.ctx)
	}
	if len(p.pipelines) == 1 {
		return p.pipelines[0].dispatcher.Send(ctx, batch)
	}
	for i := range batch {
		pipe := p.pipelines[p.byPartition[batch[i].Partition]]
		pipe.routed = append(pipe.routed, batch[i])
	}
	var err error
	for _, pipe := range p.pipelines {
		if len(pipe.routed) > 0 {
			err = errors.Join(err, pipe.dispatcher.Send(ctx, pipe.routed))
			pipe.routed = pipe.routed[:0]
		}
	}
	return err
}

func (p *producer) fail(err error) {
	if p.ctx.Err() == nil {
		p.stop(err)
		p.sink.Settle(0, 0, err)
	}
}

func (p *producer) Close() error {
	p.stop(nil)
	var err error
	for _, pipe := range p.pipelines {
		pipe.close()
		err = errors.Join(err, pipe.dispatcher.Close())
	}
	p.readers.Wait()
	return err
}

// send writes the messages in as few requests as their size allows.
func (p *pipeline) send(_ context.Context, _ int, messages []backends.Message) {
	for len(messages) > 0 && p.producer.ctx.Err() == nil {
		n := 1
		for size := recordBytes(&messages[0]); n < len(messages); n++ {
			if size += recordBytes(&messages[n]); size > p.maxBytes {
				break
			}
		}
		if err := p.request(messages[:n]); err != nil {
			p.producer.fail(err)
		}
		messages = messages[n:]
	}
}

func (p *pipeline) request(messages []backends.Message) error {
	err := p.encode(messages)
	if err == nil {
		err = p.writeFrame(p.encoder.out)
	}
	if err != nil {
		return err
	}
	if p.acks == kafkago.RequireNone {
		backends.SettleAll(p.producer.sink, messages, nil)
		return nil
	}
	p.awaited <- append(p.next[:0], messages...)
	// Waiting here, not before the next write, lets that request take all that queues meanwhile.
	select {
	case p.next = <-p.spare:
	case <-p.producer.ctx.Done():
	}
	return nil
}

// encode puts a whole Produce request of version 7 in the encoder's buffer, where kafka-go would copy
// it and write it 64 KiB at a time.
func (p *pipeline) encode(messages []backends.Message) error {
	p.parts = p.parts[:0]
	for i := range messages {
		partition := messages[i].Partition
		if len(p.chosen[partition]) == 0 {
			p.parts = append(p.parts, partition)
		}
		p.chosen[partition] = append(p.chosen[partition], i)
	}
	const noTransaction, topics = 1<<16 - 1, 1
	wire, now := binary.BigEndian, time.Now().UnixMilli()
	out := wire.AppendUint16(startFrame(p.encoder.out[:0], protocol.Produce), noTransaction)
	out = wire.AppendUint32(wire.AppendUint16(out, uint16(p.acks)), uint32(milliseconds(p.timeout)))
	p.encoder.out = wire.AppendUint32(appendString(wire.AppendUint32(out, topics), p.topic), uint32(len(p.parts)))
	for _, partition := range p.parts {
		p.encoder.out = wire.AppendUint32(p.encoder.out, uint32(partition))
		if _, err := p.encoder.encode(messages, p.chosen[partition], now); err != nil {
			return err
		}
		p.chosen[partition] = p.chosen[partition][:0]
	}
	return nil
}

// readAnswers settles requests until the producer breaks, and returns why it did.
func (p *pipeline) readAnswers() error {
	if p.acks == kafkago.RequireNone {
		// With no answers to give, the broker reports any error by hanging up.
		err := p.socket.SetReadDeadline(time.Time{})
		if err == nil {
			_, err = p.in.Peek(1)
		}
		return errors.Join(errors.New("the broker ended the connection"), err)
	}
	for {
		select {
		case <-p.producer.ctx.Done():
			return p.producer.ctx.Err()
		case messages := <-p.awaited:
			answer, err := readAnswer[*produce.Response](p.conn, 0)
			if err == nil {
				err = settle(p.producer.sink, messages, answer)
			}
			if err != nil {
				return err
			}
			p.spare <- messages
		}
	}
}

// settle reports a request's outcomes, and returns an error if the producer should start afresh.
func settle(sink backends.Sink, messages []backends.Message, answer *produce.Response) error {
	if len(answer.Topics) != 1 || len(answer.Topics[0].Partitions) == 0 {
		return errMalformed
	}
	var outcomes map[int]error
	var broken error
	for _, part := range answer.Topics[0].Partitions {
		if part.ErrorCode == 0 {
			continue
		}
		if outcomes == nil {
			outcomes = map[int]error{}
		}
		outcome := sendOutcome(part.ErrorCode)
		outcomes[int(part.Partition)] = outcome
		// A leader without followers may be one that has been replaced and does not know.
		if !backends.IsRejected(outcome) || isAny(outcome, kafkago.NotEnoughReplicas) {
			broken = codeError(part.ErrorCode)
		}
	}
	if outcomes == nil {
		backends.SettleAll(sink, messages, nil)
		return nil
	}
	// The rest stay unsettled, and count as unknown when the producer is closed.
	for _, m := range messages {
		if outcome := outcomes[m.Partition]; outcome == nil || backends.IsRejected(outcome) {
			sink.Settle(m.Seq, 1, outcome)
		}
	}
	return broken
}
