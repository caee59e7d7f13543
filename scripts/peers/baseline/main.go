// Command baseline is a plain loop of sends and receives, for protocols whose vendors have no load
// tool. It checks nothing about a message.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

var (
	address  = flag.String("url", "", "stomp://USER:PASSWORD@HOST:PORT, or http://HOST:PORT for an SQS emulator")
	queue    = flag.String("queue", "", "a queue that exists and is empty")
	size     = flag.Int("size", 1024, "bytes in a message")
	count    = flag.Int("count", 1000, "messages to send, a multiple of the batch")
	rate     = flag.Int("rate", 0, "messages a second, or 0 for flat out")
	window   = flag.Int("window", 2000, "the most unconfirmed messages")
	batch    = flag.Int("batch", 500, "messages in a send, and in an acknowledgement")
	prefetch = flag.Int("prefetch", 1000, "the most unacknowledged messages")
)

// tally is what the loops have done.
type tally struct {
	began     time.Time
	delivered atomic.Int64

	mu        sync.Mutex
	confirmed int
	latencies []time.Duration
}

// awaitDue sleeps until the message with this number is due.
func (t *tally) awaitDue(number int) {
	if *rate > 0 {
		time.Sleep(time.Until(t.began.Add(time.Duration(number) * time.Second / time.Duration(*rate))))
	}
}

func (t *tally) confirm(messages int, sentAt time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.confirmed, t.latencies = t.confirmed+messages, append(t.latencies, time.Since(sentAt))
}

// loop is one of the goroutines that a protocol needs.
type loop func(context.Context, *tally) error

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	broker, err := url.Parse(*address)
	if err != nil {
		return err
	}
	connect := connectSQS
	if broker.Scheme == "stomp" {
		connect = connectSTOMP
	}
	group, ctx := errgroup.WithContext(context.Background())
	loops, err := connect(ctx, broker)
	if err != nil {
		return err
	}
	fmt.Println("connected")
	t := &tally{began: time.Now()}
	for _, l := range loops {
		group.Go(func() error { return l(ctx, t) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	slices.Sort(t.latencies)
	at := func(percent int) int64 { return t.latencies[len(t.latencies)*percent/100].Microseconds() }
	fmt.Println("sent", t.confirmed, "delivered", t.delivered.Load(), "p50", at(50), "p99", at(99))
	return nil
}
