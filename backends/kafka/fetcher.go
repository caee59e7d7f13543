package kafka

import (
	"context"
	"fmt"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	fetchapi "github.com/segmentio/kafka-go/protocol/fetch"
)

// progress is how far a partition has been fetched.
type progress struct {
	position
	// unproven means that the record before the position must be fetched, to check its epoch.
	unproven bool
	// lost means that the log does not hold the position, so reading starts at the oldest record.
	lost bool
	// replayed is the position that was lost. Records before it were delivered once already.
	replayed position
}

// fetcher reads the partitions of one leader.
type fetcher struct {
	*leader
	access   access
	maxBytes int32
	progress map[int32]*progress
	wanted   []fetchapi.RequestPartition
	turn     int
}

func newFetcher(a access, l *leader, committed map[int32]position, maxBytes int32) *fetcher {
	f := &fetcher{leader: l, access: a, maxBytes: maxBytes, progress: map[int32]*progress{}}
	for _, partition := range l.partitions {
		at := committed[partition]
		f.progress[partition] = &progress{position: at, lost: at.offset <= 0, unproven: at.epoch != noEpoch}
	}
	return f
}

// run is a source.
func (f *fetcher) run(generation context.Context, out chan<- *fetch) error {
	defer f.close()
	defer context.AfterFunc(generation, f.close)()
	var idle time.Duration
	return relay(generation, out, func(into *fetch) error {
		if err := f.fetch(generation, into); err != nil || len(into.deliveries) > 0 {
			idle = 0
			return err
		}
		if idle += fetchWait; f.replicas == 1 || idle < f.timeout/2 {
			return nil
		}
		idle = 0
		return f.checkStillLeads(generation)
	})
}

// checkStillLeads catches a leader that was cut off and replaced, which gives empty answers for ever.
func (f *fetcher) checkStillLeads(ctx context.Context) error {
	view, err := f.access.survey(ctx, f.topic, f.timeout)
	if err != nil {
		return err
	}
	for _, partition := range f.partitions {
		if node, err := view.leaderOf(partition); err == nil && node != f.node {
			return fmt.Errorf("partition %d: %w", partition, kafkago.NotLeaderForPartition)
		}
	}
	return nil
}

func (f *fetcher) fetch(ctx context.Context, into *fetch) (err error) {
	if err := f.restartLost(ctx); err != nil {
		return err
	}
	// The broker fills its answer in the order asked, so each partition gets a turn at the front.
	f.wanted, f.turn = f.wanted[:0], f.turn+1
	for i := range f.partitions {
		partition := f.partitions[(f.turn+i)%len(f.partitions)]
		offset := f.progress[partition].offset
		if f.progress[partition].unproven {
			offset--
		}
		f.wanted = append(f.wanted, fetchapi.RequestPartition{
			Partition: partition, FetchOffset: offset, PartitionMaxBytes: f.maxBytes,
			CurrentLeaderEpoch: noEpoch, LogStartOffset: -1,
		})
	}
	err = f.write(&fetchapi.Request{
		ReplicaID: -1, SessionEpoch: -1, MinBytes: 1, MaxBytes: f.maxBytes, MaxWaitTime: milliseconds(fetchWait),
		Topics: []fetchapi.RequestTopic{{Topic: f.topic, Partitions: f.wanted}},
	})
	if err != nil {
		return err
	}
	if into.frame, err = f.readFrame(into.frame, fetchWait); err != nil {
		return err
	}
	return f.decode(into)
}

func (f *fetcher) restartLost(ctx context.Context) (err error) {
	var oldest map[int32]int64
	for partition, p := range f.progress {
		if !p.lost {
			continue
		}
		if oldest == nil {
			if oldest, err = f.offsets(ctx, kafkago.FirstOffset); err != nil {
				return err
			}
		}
		*p = progress{position: position{oldest[partition], noEpoch}, replayed: p.position}
	}
	return nil
}

// decode reads a Fetch answer of version 11 in place, where kafka-go would copy every record and
// allocate for it.
func (f *fetcher) decode(into *fetch) error {
	c := cursor{rest: into.frame[frameHeaderBytes:]}
	c.int32() // throttle time
	if err := codeError(c.int16()); err != nil {
		return err
	}
	c.int32() // session
	for topics := int(c.int32()); c.more(&topics); {
		c.take(int(c.int16())) // name
		for partitions := int(c.int32()); c.more(&partitions); {
			partition, err := c.int32(), codeError(c.int16())
			c.take(3 * 8)               // high watermark, last stable offset, log start
			c.take(16 * int(c.int32())) // aborted transactions
			c.int32()                   // preferred replica
			batches, p := c.take(int(c.int32())), f.progress[partition]
			switch {
			case p == nil:
				err = errMalformed
			case err == nil:
				err = into.addBatches(partition, p, batches)
			case isAny(err, kafkago.OffsetOutOfRange):
				p.lost, err = true, nil
			}
			if err != nil {
				return fmt.Errorf("fetch partition %d: %w", partition, err)
			}
		}
	}
	return c.err()
}

func (f *fetch) addBatches(partition int32, p *progress, data []byte) error {
	for len(data) > 0 {
		batch, rest, err := cutBatch(data)
		if rest == nil || err != nil {
			return err
		}
		if p.unproven && batch.epoch != p.epoch {
			p.lost = true
			return nil
		}
		if p.unproven = false; batch.end > p.offset {
			if err := f.addRecords(partition, p, batch); err != nil {
				return err
			}
			p.position = position{batch.end, batch.epoch}
		}
		data = rest
	}
	return nil
}

func (f *fetch) addRecords(partition int32, p *progress, batch recordBatch) error {
	if batch.attributes.Control() {
		return nil
	}
	if err := batch.inflate(&f.inflated); err != nil {
		return err
	}
	c := cursor{rest: batch.records}
	for c.more(&batch.count) {
		delta, body, headers := readRecord(&c)
		if offset := batch.base + int64(delta); offset >= p.offset {
			f.add(body, headers, mark{partition, position{offset + 1, batch.epoch}}, p.replayed)
		}
	}
	return c.err()
}
