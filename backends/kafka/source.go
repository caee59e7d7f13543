package kafka

import (
	"bytes"
	"context"
	"time"

	"mqbench/backends"
)

const (
	// fetchWait only bounds an empty answer: the broker answers as soon as it has one byte.
	fetchWait     = 500 * time.Millisecond
	maxFetchBytes = 8 << 20
)

// fetchBytes is Prefetch in bytes. The broker always sends one whole batch, however large.
func fetchBytes(tuning backends.Tuning) int32 {
	perMessage := int64(tuning.MessageBytes + recordOverhead + batchHeaderBytes)
	return int32(min(int64(tuning.Prefetch)*perMessage, maxFetchBytes))
}

// source fetches some partitions for a consumer until the generation ends or something breaks.
type source func(generation context.Context, out chan<- *fetch) error

// fetch is one decoded answer. Bodies point into its buffers.
type fetch struct {
	generation context.Context
	frame      []byte
	inflated   bytes.Buffer
	deliveries []backends.Delivery
	marks      []mark
}

// mark is the position that acknowledges a delivery.
type mark struct {
	partition int32
	position
}

// add appends a record. It is a replay if the group had already read past it, unless a later leader
// wrote it over what the log lost.
func (f *fetch) add(body []byte, headers []backends.Header, at mark, readTo position) {
	replayed := at.offset <= readTo.offset && (readTo.epoch == noEpoch || at.epoch <= readTo.epoch)
	f.deliveries = append(f.deliveries, backends.Delivery{Body: body, Headers: headers, Replayed: replayed})
	f.marks = append(f.marks, at)
}

// relay keeps one fetch ahead of the consumer. Two buffers are enough, because the consumer takes
// one only when it has finished with the other.
func relay(generation context.Context, out chan<- *fetch, fill func(*fetch) error) error {
	filling, lent := &fetch{generation: generation}, &fetch{generation: generation}
	for {
		filling.deliveries, filling.marks = filling.deliveries[:0], filling.marks[:0]
		filling.inflated.Reset()
		if err := fill(filling); err != nil {
			return err
		}
		if len(filling.deliveries) == 0 {
			continue
		}
		select {
		case out <- filling:
			filling, lent = lent, filling
		case <-generation.Done():
			return generation.Err()
		}
	}
}
