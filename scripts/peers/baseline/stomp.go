package main

import (
	"context"
	"crypto/rand"
	"net/url"
	"time"

	"mqbench/backends/stomp/wire"
)

// connectSTOMP sends each batch as a transaction with one receipt, as mqbench does on ActiveMQ Classic.
func connectSTOMP(ctx context.Context, broker *url.URL) ([]loop, error) {
	config := wire.Config{VirtualHost: "/", Login: broker.User.Username(), Timeout: 10 * time.Second}
	config.Passcode, _ = broker.User.Password()
	producer, err := wire.Dial(ctx, broker.Host, config)
	if err != nil {
		return nil, err
	}
	consumer, err := wire.Dial(ctx, broker.Host, config)
	if err != nil {
		return nil, err
	}
	s := stomp{producer: producer, consumer: consumer, destination: "/queue/" + *queue, sentAt: make(chan time.Time, *window / *batch - 1)}
	err = consumer.Write(wire.Buffer{}.Start("SUBSCRIBE").Header("id", "0").Header("destination", s.destination).
		Header("ack", "client").Number("activemq.prefetchSize", uint64(*prefetch)).Header("receipt", "0").End(), 0)
	if err == nil {
		_, err = consumer.Next(ctx)
	}
	return []loop{s.send, s.readReceipts, s.receive}, err
}

type stomp struct {
	producer, consumer *wire.Conn
	destination        string
	// sentAt bounds the window, with the batch whose receipt is being awaited.
	sentAt chan time.Time
}

func (s stomp) send(ctx context.Context, t *tally) error {
	body := make([]byte, *size)
	_, _ = rand.Read(body)
	var out wire.Buffer
	for first := 0; first < *count; first += *batch {
		t.awaitDue(first)
		select {
		case s.sentAt <- time.Now():
		case <-ctx.Done():
			return ctx.Err()
		}
		send := func(tie string) {
			out = out.Start("SEND").Header("destination", s.destination).Header("persistent", "true").Number(tie, uint64(first)).Body(body)
		}
		if out = out[:0]; *batch == 1 {
			send("receipt")
		} else {
			out = out.Start("BEGIN").Number("transaction", uint64(first)).End()
			for range *batch {
				send("transaction")
			}
			out = out.Start("COMMIT").Number("transaction", uint64(first)).Number("receipt", uint64(first)).End()
		}
		if err := s.producer.Write(out, 0); err != nil {
			return err
		}
	}
	return nil
}

func (s stomp) readReceipts(ctx context.Context, t *tally) error {
	for range *count / *batch {
		select {
		case sentAt := <-s.sentAt:
			if _, err := s.producer.Next(ctx); err != nil {
				return err
			}
			t.confirm(*batch, sentAt)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// receive also acknowledges after a pause: ActiveMQ may hold the last messages for 30 s if it gets none.
func (s stomp) receive(ctx context.Context, t *tally) error {
	var ack wire.Buffer
	for unacked := 0; t.delivered.Load() < int64(*count); {
		patience, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		for unacked < *batch && t.delivered.Load() < int64(*count) {
			message, err := s.consumer.Next(patience)
			if err != nil {
				if patience.Err() == nil || ctx.Err() != nil {
					cancel()
					return err
				}
				break
			}
			ack, unacked = ack[:0].Start("ACK").Bytes("id", message.Get("ack")).End(), unacked+1
			t.delivered.Add(1)
		}
		if cancel(); unacked > 0 {
			if err := s.consumer.Write(ack, 0); err != nil {
				return err
			}
			unacked = 0
		}
	}
	return nil
}
