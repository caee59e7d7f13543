package backendtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"mqbench/backends"
)

// Tuning is what the suite's clients use.
var Tuning = backends.Tuning{
	Batch: 50, Window: 1000, Prefetch: 100, AckBatch: 50, MessageBytes: 200 << 10, Timeout: 30 * time.Second,
}

// NewQueue describes a plain queue with a name of its own.
func NewQueue() backends.Queue {
	return backends.Queue{
		Name: "mqbench_test_" + strings.ToLower(rand.Text()[:10]), Partitions: 1,
		Subscriptions: []backends.Subscription{{}}, Lease: patience,
	}
}

// Numbered makes n messages whose bodies are their numbers.
func Numbered(n int) []backends.Message {
	messages := make([]backends.Message, n)
	for i := range messages {
		messages[i].Body = []byte(strconv.Itoa(i))
	}
	return messages
}

// Create makes the queue, and removes it when the test ends.
func (s Subject) Create(t testing.TB, q backends.Queue) backends.Queue {
	t.Helper()
	must(t, s.Broker.Create(deadline(t), q))
	t.Cleanup(func() { s.remove(t, q) })
	return q
}

func (s Subject) remove(t testing.TB, q backends.Queue) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := s.Broker.Remove(ctx, q); !errors.Is(err, errors.ErrUnsupported) {
		must(t, err)
	}
}

// Sender is a producer with a sink that checks the contract.
type Sender struct {
	Producer backends.Producer
	next     uint64

	mu       sync.Mutex
	outcomes map[uint64]error
	broken   error
}

// Sender opens a producer that is closed when the test ends.
func (s Subject) Sender(t testing.TB, q backends.Queue) *Sender {
	t.Helper()
	sender, err := s.openSender(deadline(t), q)
	must(t, err)
	t.Cleanup(func() { _ = sender.Producer.Close() })
	return sender
}

func (s Subject) openSender(ctx context.Context, q backends.Queue) (*Sender, error) {
	// A reopened producer goes on from any number.
	sender := &Sender{next: 1000, outcomes: map[uint64]error{}}
	// The context bounds the opening only.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	producer, err := s.Broker.Producer(ctx, q, Tuning, sender)
	sender.Producer = &closedOnce{Producer: producer}
	return sender, err
}

type closedOnce struct {
	backends.Producer
	once sync.Once
}

func (c *closedOnce) Close() (err error) {
	c.once.Do(func() { err = c.Producer.Close() })
	return err
}

// Settle records outcomes.
func (s *Sender) Settle(first uint64, n int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && !backends.IsRejected(err) {
		s.broken = err
	}
	for seq := first; seq < first+uint64(n); seq++ {
		if _, again := s.outcomes[seq]; again {
			s.broken = fmt.Errorf("message %d was settled twice", seq)
		}
		s.outcomes[seq] = err
	}
}

// Send numbers and sends at most a window of messages, and fails the test unless all are confirmed.
func (s *Sender) Send(t testing.TB, messages []backends.Message) {
	t.Helper()
	must(t, s.Try(t, messages))
}

// Try is Send, but returns the first outcome that is no confirm.
func (s *Sender) Try(t testing.TB, messages []backends.Message) error {
	return s.try(deadline(t), messages)
}

func (s *Sender) try(ctx context.Context, messages []backends.Message) error {
	messages = slices.Clone(messages)
	first := s.next
	for i := range messages {
		messages[i].Seq = s.next
		s.next++
	}
	for batch := range slices.Chunk(messages, Tuning.Batch) {
		if err := s.Producer.Send(ctx, batch); err != nil {
			return err
		}
		clear(batch) // The slice is the adapter's only during the call.
	}
	for seq := first; seq < s.next; {
		s.mu.Lock()
		outcome, settled := s.outcomes[seq]
		err := errors.Join(s.broken, outcome, ctx.Err())
		s.mu.Unlock()
		switch {
		case err != nil:
			return fmt.Errorf("message %d of %d: %w", seq-first+1, len(messages), err)
		case settled:
			seq++
		default:
			time.Sleep(5 * time.Millisecond)
		}
	}
	return nil
}

// Consumer opens a consumer, which the caller closes.
func (s Subject) Consumer(t testing.TB, q backends.Queue, subscription int) backends.Consumer {
	t.Helper()
	ctx, cancel := context.WithCancel(deadline(t))
	defer cancel()
	consumer, err := s.Broker.Consumer(ctx, q, subscription, Tuning)
	must(t, err)
	return consumer
}

// take receives once and returns copies.
func take(ctx context.Context, consumer backends.Consumer, ack bool) ([]backends.Delivery, error) {
	got := make([]backends.Delivery, Tuning.AckBatch)
	n, err := consumer.Receive(ctx, got)
	if err != nil {
		return nil, err
	}
	if n == 0 {
		return nil, errors.New("the consumer returned neither a message nor an error")
	}
	handles := make([]backends.Handle, n)
	for i := range got[:n] {
		d := &got[i]
		handles[i], d.Body, d.Headers = d.Handle, slices.Clone(d.Body), slices.Clone(d.Headers)
	}
	if ack {
		err = consumer.Ack(ctx, handles)
	}
	return got[:n], err
}

// Read acknowledges and returns the bodies of at least n messages.
func Read(t testing.TB, consumer backends.Consumer, n int) []string {
	t.Helper()
	var bodies []string
	for ctx := deadline(t); len(bodies) < n; {
		got, err := take(ctx, consumer, true)
		if err != nil {
			t.Fatalf("after %d of %d messages: %v", len(bodies), n, err)
		}
		for _, d := range got {
			bodies = append(bodies, string(d.Body))
		}
	}
	return bodies
}

// Expect checks that a new consumer gets exactly these messages, in any order, and then no more.
// It returns the bodies in the order received.
func (s Subject) Expect(t testing.TB, q backends.Queue, subscription int, want []backends.Message) []string {
	t.Helper()
	consumer := s.Consumer(t, q, subscription)
	defer func() { must(t, consumer.Close()) }()
	got := Read(t, consumer, len(want))
	sameSet(t, got, bodiesOf(want))
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if extra, err := take(ctx, consumer, false); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("want no more messages and the context's error, got %d and %v", len(extra), err)
	}
	return got
}

func bodiesOf(messages []backends.Message) []string {
	bodies := make([]string, len(messages))
	for i, m := range messages {
		bodies[i] = string(m.Body)
	}
	return bodies
}

func sameSet(t testing.TB, got, want []string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Fatalf("got %d messages %.20q, want %d %.20q", len(got), got[:min(len(got), 20)], len(want), want[:min(len(want), 20)])
	}
}
