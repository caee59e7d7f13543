package kafka

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"mqbench/backends"
)

// With client=franz-go, that library sends and fetches every message. Administration, group
// membership and commits stay the same, so the two clients differ in the message path alone.

const (
	// franzInFlight is fixed by idempotence.
	franzInFlight = 5
	// franzRetries rides out a dropped connection, and leaves a dead broker to the engine.
	franzRetries = 3
	franzBackoff = 50 * time.Millisecond
)

var franzCodecs = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
	"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

func usesFranz(t backends.Target) bool { return t.Options[optionClient] == franzClient }

func idempotent(t backends.Target) bool { return usesFranz(t) && t.Durability != backends.None }

func (b *broker) addFranzSettings(settings map[string]string) {
	settings["library"] = "twmb/franz-go"
	settings["enable.idempotence"] = strconv.FormatBool(idempotent(b.target))
	settings["batch.size"] = b.target.Options[optionMaxBytes]
	delete(settings, "max.request.size")
	if idempotent(b.target) {
		settings["retries"] = strconv.Itoa(franzRetries)
	}
}

func (a access) newFranzClient(timeout time.Duration, options ...kgo.Opt) (*kgo.Client, error) {
	options = append(options,
		kgo.SeedBrokers(a.seeds...), kgo.ClientID(clientID), kgo.DisableClientMetrics(),
		kgo.DialTimeout(timeout), kgo.RequestTimeoutOverhead(timeout),
		kgo.MetadataMinAge(franzBackoff), kgo.MetadataMaxAge(max(timeout/2, time.Second)),
		kgo.RetryBackoffFn(func(int) time.Duration { return franzBackoff }),
	)
	if a.tls != nil {
		options = append(options, kgo.DialTLSConfig(a.tls))
	}
	if a.login != nil {
		options = append(options, kgo.SASL(a.login))
	}
	return kgo.NewClient(options...)
}

type franzProducer struct {
	client   *kgo.Client
	topic    string
	maxBytes int
	sink     backends.Sink
	records  sync.Pool

	mu     sync.Mutex
	closed bool
}

// franzRecord is its own Record.Context, which is how a promise finds the sequence number.
type franzRecord struct {
	context.Context
	record    kgo.Record
	seq       uint64
	oversized bool
}

func (b *broker) franzProducer(q backends.Queue, tuning backends.Tuning, sink backends.Sink) (backends.Producer, error) {
	p := &franzProducer{topic: q.Place(), sink: sink, maxBytes: b.target.Options.Int(optionMaxBytes)}
	p.records.New = func() any { return &franzRecord{Context: context.Background()} }
	options := []kgo.Opt{
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.MaxBufferedRecords(2 * tuning.Window),
		kgo.ProducerBatchCompression(franzCodecs[b.target.Options[optionCompression]]),
		kgo.ProducerBatchMaxBytes(int32(p.maxBytes + lengthBytes)),
		kgo.ProduceRequestTimeout(tuning.Timeout / 2), kgo.RecordDeliveryTimeout(max(tuning.Timeout, time.Second)),
	}
	if idempotent(b.target) {
		options = append(options, kgo.RecordRetries(franzRetries), kgo.AllowIdempotentProduceCancellation(),
			kgo.StopProducerOnDataLossDetected())
	} else {
		options = append(options, kgo.RecordRetries(0), kgo.DisableIdempotentWrite(), kgo.RequiredAcks(kgo.NoAck()),
			kgo.MaxProduceRequestsInflightPerBroker(b.target.Options.Int(optionInFlight)))
	}
	var err error
	// The library waits for an answer this long beyond the request's own timeout.
	if p.client, err = b.newFranzClient(tuning.Timeout/2, options...); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *franzProducer) Send(ctx context.Context, batch []backends.Message) error {
	now, settle := time.Now(), p.settle
	for i := range batch {
		m, r := &batch[i], p.records.Get().(*franzRecord)
		r.seq, r.oversized = m.Seq, batchHeaderBytes+recordBytes(m) > p.maxBytes
		r.record = kgo.Record{Topic: p.topic, Partition: int32(m.Partition), Value: m.Body, Timestamp: now, Context: r}
		if m.Key != "" {
			r.record.Key = []byte(m.Key)
		}
		for _, h := range m.Headers {
			r.record.Headers = append(r.record.Headers, kgo.RecordHeader{Key: h.Name, Value: []byte(h.Value)})
		}
		p.client.Produce(ctx, &r.record, settle)
	}
	return nil
}

// settle calls only an oversized record rejected. Any other error may follow an attempt that was
// appended, or belong to another record of the partition.
func (p *franzProducer) settle(record *kgo.Record, err error) {
	r := record.Context.(*franzRecord)
	if r.oversized && errors.Is(err, kerr.MessageTooLarge) {
		err = backends.Rejected(err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.sink.Settle(r.seq, 1, err)
	}
	if err == nil {
		p.records.Put(r)
	}
}

func (p *franzProducer) Close() error {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.client.Close()
	return nil
}

// franzSource fetches the partitions from their committed positions. On a log that was cut, the
// library goes on from the cut, or from the oldest record if it cannot find that.
func (a access) franzSource(topic string, committed map[int32]position, tuning backends.Tuning) source {
	return func(generation context.Context, out chan<- *fetch) error {
		oldest, starts := kgo.NewOffset().AtStart(), map[int32]kgo.Offset{}
		for partition, at := range committed {
			if starts[partition] = oldest; at.offset > 0 {
				starts[partition] = kgo.NewOffset().At(at.offset).WithEpoch(at.epoch)
			}
		}
		client, err := a.newFranzClient(tuning.Timeout,
			kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: starts}), kgo.ConsumeResetOffset(oldest),
			kgo.FetchMaxWait(fetchWait), kgo.FetchMaxBytes(fetchBytes(tuning)), kgo.FetchMaxPartitionBytes(fetchBytes(tuning)),
		)
		if err != nil {
			return err
		}
		defer client.Close()
		return relay(generation, out, func(into *fetch) error {
			return into.addPolled(client.PollFetches(generation), committed)
		})
	}
}

func (f *fetch) addPolled(polled kgo.Fetches, committed map[int32]position) (err error) {
	polled.EachPartition(func(p kgo.FetchTopicPartition) {
		if _, recovered := errors.AsType[*kgo.ErrDataLoss](p.Err); p.Err != nil && !recovered {
			err = p.Err
		}
		start := committed[p.Partition]
		for _, r := range p.Records {
			var headers []backends.Header
			for _, h := range r.Headers {
				headers = append(headers, backends.Header{Name: h.Key, Value: string(h.Value)})
			}
			f.add(r.Value, headers, mark{p.Partition, position{r.Offset + 1, r.LeaderEpoch}}, start)
		}
	})
	return err
}
