package rabbitmq

import (
	"errors"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"mqbench/backends"
	"mqbench/backends/backendtest"
	"mqbench/backends/internal/link/linktest"
	"mqbench/internal/brokertest"
)

type settlement struct {
	first uint64
	n     int
	err   error
}

type settlements chan settlement

func (s settlements) Settle(first uint64, n int, err error) { s <- settlement{first, n, err} }

// outcomes sends one batch. It returns what was settled, and the error that broke the producer.
func outcomes(t *testing.T, b backends.Broker, q backends.Queue, tuning backends.Tuning, batch []backends.Message) ([]error, error) {
	t.Helper()
	sink := make(settlements, len(batch)+1)
	producer, err := b.Producer(t.Context(), q, tuning, sink)
	must(t, err)
	defer producer.Close()
	for i := range batch {
		batch[i].Seq = uint64(i)
	}
	_ = producer.Send(t.Context(), batch) // The sink hears of a failure too.
	var got []error
	for len(got) < len(batch) {
		select {
		case s := <-sink:
			if s.n == 0 {
				return got, s.err
			}
			for range s.n {
				got = append(got, s.err)
			}
		case <-time.After(time.Minute):
			t.Fatalf("only %d of %d messages were settled", len(got), len(batch))
		}
	}
	return got, nil
}

func TestOutcomes(t *testing.T) {
	t.Parallel()
	s := brokertest.Start(t, Backend, backends.Target{Durability: backends.Written, Options: backends.Options{"max-message-mib": "1"}})

	t.Run("exactly the returned messages are unroutable", func(t *testing.T) {
		q, batch := backendtest.NewQueue(), backendtest.Numbered(300)
		q.Subscriptions[0].Binding = "bound"
		for i := range batch {
			batch[i].Route, batch[i].Body = []string{"bound", "bound", "unbound"}[i%3], []byte("same")
		}
		got, err := outcomes(t, s.Broker, s.Create(t, q), backendtest.Tuning, batch)
		must(t, err)
		for i, outcome := range got {
			if want := []error{nil, nil, backends.ErrUnroutable}[i%3]; !errors.Is(outcome, want) {
				t.Fatalf("message %d: got %v, want %v", i, outcome, want)
			}
		}
	})

	t.Run("a nack is a rejection", func(t *testing.T) {
		q := backendtest.NewQueue()
		must(t, s.Broker.(*broker).administer(t.Context(), q, func(s *session) error {
			_, err := s.channel.QueueDeclare(q.Name, true, false, false, false, amqp.Table{"x-max-length": 5, "x-overflow": "reject-publish"})
			return err
		}))
		batch := backendtest.Numbered(20)
		got, err := outcomes(t, s.Broker, q, backendtest.Tuning, batch)
		must(t, err)
		for i, outcome := range got {
			if i < 5 && outcome != nil || i >= 5 && !backends.IsRejected(outcome) {
				t.Errorf("message %d: got %v", i, outcome)
			}
		}
		s.Expect(t, q, 0, batch[:5])
	})

	t.Run("a closed channel is no rejection", func(t *testing.T) {
		batch := backendtest.Numbered(10)
		batch[0].Body = make([]byte, s.Capabilities.MaxMessageBytes+1)
		got, err := outcomes(t, s.Broker, s.Create(t, backendtest.NewQueue()), backendtest.Tuning, batch)
		if len(got) > 0 || err == nil || backends.IsRejected(err) || !strings.Contains(err.Error(), "larger than") {
			t.Errorf("got %v and %v, want only an unknown outcome with its cause", got, err)
		}
	})
}

func TestBlockedProducerNamesTheAlarm(t *testing.T) {
	t.Parallel()
	address := startExternal(t, "default_user = app\ndefault_pass = secret\ndisk_free_limit.absolute = 1000000GB\n")
	s := linktest.External(t, Backend, backends.Target{Durability: backends.Written, URL: "amqp://app:secret@" + address})
	tuning := backendtest.Tuning
	tuning.Timeout = 4 * time.Second
	got, err := outcomes(t, s.Broker, s.Create(t, backendtest.NewQueue()), tuning, backendtest.Numbered(10))
	if err == nil || backends.IsRejected(err) || !strings.Contains(err.Error(), "low on disk") {
		t.Errorf("got %v and %v, want an unknown outcome that names the alarm", got, err)
	}
}
