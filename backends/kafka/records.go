package kafka

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/bits"

	"github.com/segmentio/kafka-go/compress"
	"github.com/segmentio/kafka-go/protocol"

	"mqbench/backends"
)

// The layout of a record batch, format 2.
const (
	batchFormat      = 2
	batchLengthEnd   = 12
	batchCRCEnd      = 21
	batchHeaderBytes = 61
	// lengthBytes precede a batch in a request.
	lengthBytes = 4
	// recordOverhead is the most that a record adds to its key, body and headers.
	recordOverhead = 16
	headerOverhead = 8
	noEpoch        = -1
)

var (
	castagnoli  = crc32.MakeTable(crc32.Castagnoli)
	errChecksum = errors.New("a record batch fails its checksum")
)

// recordBytes is the most that a message takes in a batch.
func recordBytes(m *backends.Message) int {
	size := recordOverhead + len(m.Key) + len(m.Body)
	for _, h := range m.Headers {
		size += headerOverhead + len(h.Name) + len(h.Value)
	}
	return size
}

// appendRecord encodes the index'th record of a batch.
func appendRecord(out []byte, index int, m *backends.Message) []byte {
	size := 2 + varintBytes(index) + fieldBytes(len(m.Key)) + fieldBytes(len(m.Body)) + varintBytes(len(m.Headers))
	for _, h := range m.Headers {
		size += fieldBytes(len(h.Name)) + fieldBytes(len(h.Value))
	}
	out = binary.AppendVarint(out, int64(size))
	out = append(out, 0, 0) // no attributes, and the batch's timestamp
	out = binary.AppendVarint(out, int64(index))
	if m.Key == "" {
		out = binary.AppendVarint(out, -1)
	} else {
		out = appendField(out, m.Key)
	}
	out = appendField(out, m.Body)
	out = binary.AppendVarint(out, int64(len(m.Headers)))
	for _, h := range m.Headers {
		out = appendField(appendField(out, h.Name), h.Value)
	}
	return out
}

func appendField[Text string | []byte](out []byte, field Text) []byte {
	return append(binary.AppendVarint(out, int64(len(field))), field...)
}

func varintBytes(n int) int { return (bits.Len(uint(n)<<1|1) + 6) / 7 }
func fieldBytes(n int) int  { return varintBytes(n) + n }

// batchEncoder turns messages into record batches, back to back in a buffer that it reuses.
type batchEncoder struct {
	codec      compress.Compression
	out, plain []byte
}

func (e *batchEncoder) Write(compressed []byte) (int, error) {
	e.out = append(e.out, compressed...)
	return len(compressed), nil
}

// encode returns the chosen messages as one batch with its length before it, as a produce request
// holds it.
func (e *batchEncoder) encode(messages []backends.Message, chosen []int, unixMilli int64) ([]byte, error) {
	start := len(e.out)
	e.out = append(e.out, make([]byte, lengthBytes+batchHeaderBytes)...)
	if e.codec == compress.None {
		e.out = appendRecords(e.out, messages, chosen)
	} else {
		e.plain = appendRecords(e.plain[:0], messages, chosen)
		compressor := e.codec.Codec().NewWriter(e)
		_, err := compressor.Write(e.plain)
		if err = errors.Join(err, compressor.Close()); err != nil {
			return nil, err
		}
	}
	const none = 1<<64 - 1
	wire, batch := binary.BigEndian, e.out[start+lengthBytes:]
	wire.PutUint32(e.out[start:], uint32(len(batch)))
	header := wire.AppendUint64(batch[:0], 0) // base offset
	header = wire.AppendUint32(header, uint32(len(batch)-batchLengthEnd))
	header = wire.AppendUint32(header, none>>32) // leader epoch
	header = append(header, batchFormat, 0, 0, 0, 0)
	header = wire.AppendUint16(header, uint16(e.codec))
	header = wire.AppendUint32(header, uint32(len(chosen)-1))
	header = wire.AppendUint64(header, uint64(unixMilli))
	header = wire.AppendUint64(header, uint64(unixMilli))
	header = wire.AppendUint64(header, none)     // producer ID
	header = wire.AppendUint16(header, none>>48) // producer epoch
	header = wire.AppendUint32(header, none>>32) // base sequence
	header = wire.AppendUint32(header, uint32(len(chosen)))
	wire.PutUint32(header[batchCRCEnd-4:], crc32.Checksum(batch[batchCRCEnd:], castagnoli))
	return e.out[start:], nil
}

func appendRecords(out []byte, messages []backends.Message, chosen []int) []byte {
	for index, i := range chosen {
		out = appendRecord(out, index, &messages[i])
	}
	return out
}

// recordBatch is a fetched batch whose records are still encoded.
type recordBatch struct {
	base, end  int64
	epoch      int32
	attributes protocol.Attributes
	count      int
	records    []byte
}

// cutBatch takes the first batch off data. The broker ends its answer wherever the byte limit
// falls, so rest is nil when there is no whole batch.
func cutBatch(data []byte) (batch recordBatch, rest []byte, err error) {
	outer := cursor{rest: data}
	batch.base = outer.int64()
	c := cursor{rest: outer.take(int(outer.int32()))}
	if outer.short {
		return batch, nil, nil
	}
	batch.epoch = c.int32()
	format, checksum := c.fixed(1), uint32(c.int32())
	if format != batchFormat {
		return batch, nil, errMalformed
	}
	if crc32.Checksum(c.rest, castagnoli) != checksum {
		return batch, nil, errChecksum
	}
	batch.attributes = protocol.Attributes(c.int16())
	batch.end = batch.base + int64(c.int32()) + 1
	c.take(8 + 8 + 8 + 2 + 4) // timestamps and the producer's identity
	batch.count = int(c.int32())
	batch.records = c.rest
	return batch, outer.rest, c.err()
}

// inflate decompresses the records onto the end of buffer.
func (b *recordBatch) inflate(buffer *bytes.Buffer) error {
	compression := b.attributes.Compression()
	if compression == compress.None {
		return nil
	}
	if compression.Codec() == nil {
		return errMalformed
	}
	start, decompressor := buffer.Len(), compression.Codec().NewReader(bytes.NewReader(b.records))
	_, err := buffer.ReadFrom(decompressor)
	b.records = buffer.Bytes()[start:]
	return errors.Join(err, decompressor.Close())
}

// readRecord decodes one record. Its body stays where it is.
func readRecord(c *cursor) (offsetDelta int, body []byte, headers []backends.Header) {
	c.varint() // length
	c.take(1)  // attributes
	c.varint() // timestamp
	offsetDelta = c.varint()
	c.take(c.varint()) // key
	body = c.take(c.varint())
	for left := c.varint(); c.more(&left); {
		headers = append(headers, backends.Header{Name: string(c.take(c.varint())), Value: string(c.take(c.varint()))})
	}
	return offsetDelta, body, headers
}
