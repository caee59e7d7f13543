package stomp

import (
	"errors"
	"fmt"
	"testing"

	"mqbench/backends"
	"mqbench/backends/backendtest"
	"mqbench/internal/brokertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func on(broker string, level backends.Durability) backends.Target {
	return backends.Target{Durability: level, Options: backends.Options{"broker": broker}}
}

func external(t *testing.T, url string) backends.Broker {
	t.Helper()
	target, _, err := Backend.Resolve(backends.Target{URL: url})
	must(t, err)
	b, err := Backend.Connect(t.Context(), target, backends.Endpoint{})
	must(t, err)
	return b
}

func TestBrokers(t *testing.T) {
	for _, target := range []backends.Target{
		on("activemq", backends.Synced), on("activemq", backends.None), on("artemis", backends.Synced),
		on("rabbitmq", backends.Synced), on("rabbitmq", backends.Written),
	} {
		t.Run(target.Options["broker"]+","+string(target.Durability), func(t *testing.T) {
			t.Parallel()
			s := brokertest.Start(t, Backend, target)
			if target.Durability == backends.Synced {
				t.Run("by URL", func(t *testing.T) { byURL(t, s) })
			}
			t.Run("a NACK among ACKs", func(t *testing.T) { nackAmongAcks(t, s) })
			t.Run("a crash after single ACKs", func(t *testing.T) { crashAfterSingleAcks(t, s) })
			backendtest.Run(t, s)
		})
	}
}

func byURL(t *testing.T, s backendtest.Subject) {
	url := func(password string) string {
		return fmt.Sprintf("stomp://%s:%s@%s", backends.User, password, s.Endpoint.Addresses[0])
	}
	if err := external(t, url("wrong")).Create(t.Context(), backendtest.NewQueue()); !errors.Is(err, backends.ErrDenied) {
		t.Errorf("a wrong password gave %v", err)
	}
	s.Broker = external(t, url(s.Endpoint.Password))
	q, sent := s.Create(t, backendtest.NewQueue()), backendtest.Numbered(10)
	info, err := s.Broker.Inspect(t.Context(), q)
	if must(t, err); info.Client["dialect"] != s.Target.Options["broker"] || info.Durability != "" {
		t.Errorf("want the server's dialect and no verified durability, got %+v", info)
	}
	s.Sender(t, q).Send(t, sent)
	s.Expect(t, q, 0, sent)
}

// nackAmongAcks shows that a cumulative ACK does not swallow a refused message, nor a NACK bring
// back acknowledged ones.
func nackAmongAcks(t *testing.T, s backendtest.Subject) {
	if !s.Capabilities.Features[backends.Retry].Offered {
		t.Skip("no retries")
	}
	q, sent := s.Create(t, backendtest.NewQueue()), backendtest.Numbered(20)
	s.Sender(t, q).Send(t, sent)
	consumer := s.Consumer(t, q, 0)
	for into, i := make([]backends.Delivery, 1), 0; i < len(sent); i++ {
		_, err := consumer.Receive(t.Context(), into)
		if must(t, err); string(into[0].Body) == "10" {
			must(t, consumer.(backends.Nacker).Nack(t.Context(), into[0].Handle))
		} else {
			must(t, consumer.Ack(t.Context(), []backends.Handle{into[0].Handle}))
		}
	}
	must(t, consumer.Close())
	s.Expect(t, q, 0, sent[10:11])
}

func crashAfterSingleAcks(t *testing.T, s backendtest.Subject) {
	q, sent, tuning := s.Create(t, backendtest.NewQueue()), backendtest.Numbered(20), backendtest.Tuning
	s.Sender(t, q).Send(t, sent)
	tuning.AckBatch = 1
	consumer, err := s.Broker.Consumer(t.Context(), q, 0, tuning)
	must(t, err)
	into := make([]backends.Delivery, 1)
	for range 5 {
		_, err := consumer.Receive(t.Context(), into)
		must(t, err)
		must(t, consumer.Ack(t.Context(), []backends.Handle{into[0].Handle}))
	}
	consumer.Abort()
	s.Expect(t, q, 0, sent[5:])
}

func TestActiveMQHasNoWrittenLevel(t *testing.T) {
	if _, _, err := Backend.Resolve(on("activemq", backends.Written)); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}
