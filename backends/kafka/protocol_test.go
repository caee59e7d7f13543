package kafka

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/compress"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/produce"

	"mqbench/backends"
)

func TestParseURL(t *testing.T) {
	a, err := parseURL("kafka+ssl://a%40b:p%2F%3F+@:x@one,two:1,[::1]:2/")
	must(t, err)
	_, login, err := a.login.Authenticate(t.Context(), "")
	must(t, err)
	if a.tls == nil || !slices.Equal(a.seeds, []string{"one:9092", "two:1", "[::1]:2"}) || string(login) != "\x00a@b\x00p/?+@:x" {
		t.Errorf("got %v, %v and %q", a.tls, a.seeds, login)
	}
	for _, bad := range []string{
		"kafka://", "amqp://host", "kafka://host:s3cret", "kafka://host:70000", "kafka://a,,b", "kafka://host/topic",
		"kafka://u:s3cret%@host", "kafka://u:s3cret@host?sasl=gssapi", "kafka://host?sasl=plain", "kafka://s3cret@host",
	} {
		if _, err := parseURL(bad); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: want an error without the password, got %v", bad, err)
		}
	}
}

var samples = []backends.Message{
	{Body: []byte("plain")},
	{Body: bytes.Repeat([]byte("long"), 5000), Key: "key", Headers: []backends.Header{{Name: "a", Value: "€"}, {Name: "b"}}},
}

func encodeSamples(t testing.TB, codec compress.Compression) []byte {
	encoder := batchEncoder{codec: codec}
	batch, err := encoder.encode(samples, []int{0, 1}, 1)
	must(t, err)
	return batch
}

func TestBatchesAgreeWithTheLibrary(t *testing.T) {
	for codec := compress.None; codec <= compress.Zstd; codec++ {
		encoded := encodeSamples(t, codec)
		var theirs protocol.RecordSet
		_, err := theirs.ReadFrom(bytes.NewBuffer(encoded))
		must(t, err)
		var ours fetch
		must(t, ours.addBatches(0, &progress{}, encoded[4:]))
		for i, want := range samples {
			record, err := theirs.Records.ReadRecord()
			must(t, err)
			key, _ := protocol.ReadAll(record.Key)
			body, _ := protocol.ReadAll(record.Value)
			if string(key) != want.Key || !bytes.Equal(body, want.Body) || len(record.Headers) != len(want.Headers) {
				t.Errorf("%s: kafka-go reads record %d differently", codec, i)
			}
			if !reflect.DeepEqual(ours.deliveries[i], backends.Delivery{Body: want.Body, Headers: want.Headers}) {
				t.Errorf("%s: record %d changed", codec, i)
			}
		}
	}
}

func TestDamagedBatches(t *testing.T) {
	batch := encodeSamples(t, compress.None)[4:]
	for _, cut := range []int{1, 11, 12, 60, len(batch) - 1} {
		var got fetch
		if err := got.addBatches(0, &progress{}, slices.Concat(batch, batch[:cut])); err != nil || len(got.deliveries) != len(samples) {
			t.Errorf("a batch cut at %d must be left for the next fetch, got %d records and %v", cut, len(got.deliveries), err)
		}
	}
	batch[len(batch)/2]++
	if err := new(fetch).addBatches(0, &progress{}, batch); !errors.Is(err, errChecksum) {
		t.Errorf("want a checksum error, got %v", err)
	}
}

type outcomes map[uint64]error

func (o outcomes) Settle(first uint64, n int, err error) {
	for i := range uint64(n) {
		o[first+i] = err
	}
}

func TestOutcomesOfOnePartition(t *testing.T) {
	for code, want := range map[kafkago.Error]struct{ rejected, broken bool }{
		kafkago.MessageSizeTooLarge:          {rejected: true},
		kafkago.NotEnoughReplicas:            {rejected: true, broken: true},
		kafkago.NotEnoughReplicasAfterAppend: {broken: true},
		kafkago.NotLeaderForPartition:        {broken: true},
		kafkago.RequestTimedOut:              {broken: true},
		kafkago.KafkaStorageError:            {broken: true},
	} {
		got := outcomes{}
		err := settle(got, []backends.Message{{Seq: 1}, {Seq: 2, Partition: 1}}, &produce.Response{
			Topics: []produce.ResponseTopic{{Partitions: []produce.ResponsePartition{{}, {Partition: 1, ErrorCode: int16(code)}}}},
		})
		if outcome, settled := got[1]; !settled || outcome != nil {
			t.Errorf("%s: the other partition's message must be confirmed", code.Title())
		}
		outcome, settled := got[2]
		if settled != want.rejected || backends.IsRejected(outcome) != want.rejected || (err != nil) != want.broken || backends.IsRejected(err) {
			t.Errorf("%s: want %+v, got the outcome %v and the error %v", code.Title(), want, outcome, err)
		}
	}
}
