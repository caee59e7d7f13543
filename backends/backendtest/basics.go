package backendtest

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"mqbench/backends"
)

var basics = []check{
	{name: "capabilities are complete", run: capabilitiesAreComplete},
	{name: "inspect", run: inspect},
	{name: "messages arrive once and in the promised order", run: arriveOnce},
	{name: "bodies are unchanged", run: bodiesAreUnchanged},
	{name: "a waiting consumer wakes", run: waitingConsumerWakes},
	{name: "competing consumers share", run: competingConsumers},
	{name: "only unacknowledged messages return", run: unacknowledgedReturn},
	{name: "create is idempotent", run: createIsIdempotent},
	{name: "remove is exact", run: removeIsExact},
	{name: "an existing queue is unharmed", run: existingQueue},
}

func capabilitiesAreComplete(t *testing.T, s Subject) {
	c := s.Capabilities
	if c.Product == "" || c.Confirm == "" || c.Order == "" {
		t.Errorf("product, confirm or order is missing: %+v", c)
	}
	for _, feature := range backends.AllFeatures {
		if c.Features[feature].Detail == "" {
			t.Errorf("%s has neither a setting nor a reason", feature)
		}
	}
}

func inspect(t *testing.T, s Subject) {
	info, err := s.Broker.Inspect(deadline(t), s.Create(t, NewQueue()))
	must(t, err)
	if info.Version == "" || len(info.Client) == 0 {
		t.Errorf("version or client settings are missing: %+v", info)
	}
	if info.Durability != "" && info.Durability != s.Target.Durability {
		t.Errorf("the broker's settings give %s, want %s", info.Durability, s.Target.Durability)
	}
}

func arriveOnce(t *testing.T, s Subject) {
	q, sent := s.Create(t, NewQueue()), Numbered(500)
	for i := range sent {
		sent[i].Key = "key"
	}
	s.Sender(t, q).Send(t, sent)
	got := s.Expect(t, q, 0, sent)
	if s.Capabilities.Order != backends.Unordered && !slices.Equal(got, bodiesOf(sent)) {
		t.Errorf("out of order: %v", got)
	}
	s.Expect(t, q, 0, nil)
}

func bodiesAreUnchanged(t *testing.T, s Subject) {
	everyByte, large := make([]byte, 256), make([]byte, 150<<10)
	for i := range everyByte {
		everyByte[i] = byte(i)
	}
	_, _ = rand.Read(large)
	sent := []backends.Message{{Body: everyByte}, {Body: []byte("a\x00\n\nü€\r\n")}}
	// Together these pass the 1 MiB that some brokers take in one request.
	for i := range 10 {
		sent = append(sent, backends.Message{Body: large[i:]})
	}
	q := s.Create(t, NewQueue())
	s.Sender(t, q).Send(t, sent)
	s.Expect(t, q, 0, sent)
}

func waitingConsumerWakes(t *testing.T, s Subject) {
	q := s.Create(t, NewQueue())
	consumer, sender := s.Consumer(t, q, 0), s.Sender(t, q)
	defer func() { must(t, consumer.Close()) }()
	for _, m := range Numbered(5) {
		sent := make(chan error)
		time.AfterFunc(100*time.Millisecond, func() { sent <- sender.Try(t, []backends.Message{m}) })
		got := Read(t, consumer, 1)
		must(t, <-sent)
		sameSet(t, got, []string{string(m.Body)})
	}
}

func competingConsumers(t *testing.T, s Subject) {
	q, sent := NewQueue(), Numbered(600)
	if s.Capabilities.Partitioned {
		q.Partitions = 3
	}
	s.Create(t, q)
	for i := range sent {
		sent[i].Partition, sent[i].Key = i%q.Partitions, "key"+strconv.Itoa(i%30)
	}
	ctx, stop := context.WithCancel(deadline(t))
	var consumers sync.WaitGroup
	defer consumers.Wait()
	defer stop()
	bodies := make(chan string, 10*len(sent))
	for range 3 {
		consumer := s.Consumer(t, q, 0)
		consumers.Go(func() {
			defer func() { _ = consumer.Close() }()
			for ctx.Err() == nil {
				got, err := take(ctx, consumer, true)
				if err != nil && ctx.Err() == nil {
					t.Error(err)
					stop()
				}
				for _, d := range got {
					bodies <- string(d.Body)
				}
			}
		})
	}
	s.Sender(t, q).Send(t, sent)
	var got []string
	for len(got) < len(sent) && ctx.Err() == nil {
		select {
		case body := <-bodies:
			got = append(got, body)
		case <-ctx.Done():
		}
	}
	sameSet(t, got, bodiesOf(sent))
}

func unacknowledgedReturn(t *testing.T, s Subject) {
	q, sent := NewQueue(), Numbered(10)
	q.Lease = 3 * time.Second
	sender := s.Sender(t, s.Create(t, q))
	sender.Send(t, sent[:5])
	s.Expect(t, q, 0, sent[:5])

	sender.Send(t, sent[5:])
	consumer := s.Consumer(t, q, 0)
	_, err := take(deadline(t), consumer, false)
	must(t, errors.Join(err, consumer.Close()))
	s.Expect(t, q, 0, sent[5:])
}

func createIsIdempotent(t *testing.T, s Subject) {
	q, sent := NewQueue(), Numbered(10)
	var racers sync.WaitGroup
	for range 4 {
		racers.Go(func() {
			if err := s.Broker.Create(deadline(t), q); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	s.Sender(t, q).Send(t, sent)
	s.Create(t, q)
	s.Expect(t, q, 0, sent)
}

func removeIsExact(t *testing.T, s Subject) {
	q, sent := s.Create(t, NewQueue()), Numbered(10)
	neighbour := q
	neighbour.Name += "1"
	s.Sender(t, s.Create(t, neighbour)).Send(t, sent)
	sender := s.Sender(t, q)
	sender.Send(t, sent)
	must(t, sender.Producer.Close())

	err := s.Broker.Remove(deadline(t), q)
	if errors.Is(err, errors.ErrUnsupported) {
		if !strings.Contains(err.Error(), q.Name) {
			t.Errorf("%q does not name what stays", err)
		}
		return
	}
	must(t, err)
	s.Expect(t, neighbour, 0, sent)
	Eventually(t, "the name to be free", func(ctx context.Context) error { return s.Broker.Create(ctx, q) })
	s.Expect(t, q, 0, nil)
}
