package kafka

import (
	"context"
	"errors"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/backends/backendtest"
	"mqbench/internal/brokertest"
)

var clients = []string{defaultClient, franzClient}

// TestOneNode shares a broker among the clients and levels, which differ only in what they ask of it.
func TestOneNode(t *testing.T) {
	t.Parallel()
	s := brokertest.Start(t, Backend, backends.Target{Durability: backends.Written})
	checks := map[string]func(*testing.T, backendtest.Subject){
		"codecs": codecs, "size limit": sizeLimit, "rebalance": rebalance, "external": external,
		"position past the end":        positionPastTheEnd,
		"remove with a crashed member": removeWithCrashedMember, "awaited commit": awaitedCommit,
	}
	var running sync.WaitGroup
	for _, client := range clients {
		for name, check := range checks {
			backendtest.Beside(t, &running, client+" "+name, func(t *testing.T) { check(t, variant(t, s, backends.Written, optionClient, client)) })
		}
		running.Go(func() {
			t.Run(client+" without acks", func(t *testing.T) {
				backendtest.Run(t, withoutFaults(variant(t, s, backends.None, optionClient, client)))
			})
		})
	}
	running.Wait()
	t.Run(franzClient, func(t *testing.T) { backendtest.Run(t, variant(t, s, backends.Synced, optionClient, franzClient)) })
}

func TestSynced(t *testing.T) {
	t.Parallel()
	s := brokertest.Start(t, Backend, backends.Target{Durability: backends.Synced})
	backendtest.Run(t, s)
	t.Run("rejoin after a kill", func(t *testing.T) { rejoinAfterKill(t, s) })
}

func TestCluster(t *testing.T) {
	brokertest.Conformance(t, Backend, backends.Target{Durability: backends.Written, Nodes: clusterNodes})
}

// variant is the same broker at another level and with one more option.
func variant(t *testing.T, s backendtest.Subject, level backends.Durability, option, value string) backendtest.Subject {
	t.Helper()
	s.Target.Durability, s.Target.Options = level, maps.Clone(s.Target.Options)
	s.Target.Options[option] = value
	var err error
	s.Target, s.Capabilities, err = Backend.Resolve(s.Target)
	must(t, err)
	s.Broker, err = Backend.Connect(t.Context(), s.Target, s.Endpoint)
	must(t, err)
	return s
}

func withoutFaults(s backendtest.Subject) backendtest.Subject {
	s.Cluster = nil
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
	t.Cleanup(cancel)
	return ctx
}

func codecs(t *testing.T, s backendtest.Subject) {
	q, sent := s.Create(t, backendtest.NewQueue()), backendtest.Numbered(500)
	for i := range sent {
		sent[i].Body = append(sent[i].Body, strings.Repeat("x", 2000)...)
	}
	names := []string{"none", "gzip", "snappy", "lz4", "zstd"}
	for i, codec := range names {
		variant(t, s, backends.Written, optionCompression, codec).Sender(t, q).Send(t, sent[i*100:][:100])
	}
	s.Expect(t, q, 0, sent)

	leaders, err := s.Broker.(*broker).dialLeaders(patient(t), q.Name, []int32{0}, time.Minute)
	must(t, err)
	defer closeLeaders(leaders)
	for i, codec := range names {
		f := newFetcher(access{}, leaders[0], map[int32]position{0: {int64(i*100 + 50), noEpoch}}, 1)
		var got fetch
		must(t, f.fetch(patient(t), &got))
		if compressed := got.inflated.Len() > 0; compressed != (codec != "none") {
			t.Errorf("with compression=%s, the stored batch is compressed: %v", codec, compressed)
		}
	}
}

func sizeLimit(t *testing.T, s backendtest.Subject) {
	for _, s := range []backendtest.Subject{s, variant(t, s, backends.Written, optionMaxBytes, "5000000")} {
		q := s.Create(t, backendtest.NewQueue())
		sender, limit := s.Sender(t, q), s.Capabilities.MaxMessageBytes
		if err := sender.Try(t, []backends.Message{{Body: make([]byte, limit+100)}}); !backends.IsRejected(err) {
			t.Fatalf("an oversized message must be rejected, got %v", err)
		}
		largest := []backends.Message{{Body: make([]byte, limit)}, {Body: []byte("small")}}
		sender.Send(t, largest)
		s.Expect(t, q, 0, largest)
	}
}

// rebalance has members come and go under load, which must neither lose nor repeat a message.
func rebalance(t *testing.T, s backendtest.Subject) {
	q, sent := backendtest.NewQueue(), backendtest.Numbered(1000)
	q.Partitions = 4
	for i := range sent {
		sent[i].Partition = i % q.Partitions
	}
	s.Sender(t, s.Create(t, q)).Send(t, sent)
	var mu sync.Mutex
	seen := map[string]int{}
	var members sync.WaitGroup
	for _, quota := range []int{100, 200, 300} {
		consumer := s.Consumer(t, q, 0)
		members.Go(func() {
			defer func() { _ = consumer.Close() }()
			ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
			defer cancel()
			for got := make([]backends.Delivery, 1); quota > 0; quota-- {
				if _, err := consumer.Receive(ctx, got); err != nil {
					if ctx.Err() == nil {
						t.Error(err)
					}
					return
				}
				time.Sleep(2 * time.Millisecond)
				mu.Lock()
				seen[string(got[0].Body)]++
				mu.Unlock()
				if err := consumer.Ack(t.Context(), []backends.Handle{got[0].Handle}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	members.Wait()
	if len(seen) == 0 || slices.Max(slices.Collect(maps.Values(seen))) > 1 {
		t.Errorf("want some messages, each once, got %v", seen)
	}
	s.Expect(t, q, 0, slices.DeleteFunc(sent, func(m backends.Message) bool { return seen[string(m.Body)] > 0 }))
}

func coordinatorOf(t *testing.T, s backendtest.Subject, q backends.Queue) *coordinator {
	c, err := s.Broker.(*broker).findGroup(patient(t), q.Name, groupName(q, 0), time.Minute)
	must(t, err)
	t.Cleanup(c.close)
	return c
}

func commitOutsideGroup(t *testing.T, s backendtest.Subject, q backends.Queue, at position) {
	outsider := member{coordinator: coordinatorOf(t, s, q), generation: -1}
	must(t, outsider.commit(patient(t), map[int32]position{0: at}))
}

func expectReplayed(t *testing.T, consumer backends.Consumer, want []backends.Message, replayed bool) {
	t.Helper()
	got := make([]backends.Delivery, 1)
	for _, m := range want {
		_, err := consumer.Receive(patient(t), got)
		must(t, err)
		if string(got[0].Body) != string(m.Body) || got[0].Replayed != replayed {
			t.Fatalf("got %q with Replayed %v, want %q with %v", got[0].Body, got[0].Replayed, m.Body, replayed)
		}
		must(t, consumer.Ack(patient(t), []backends.Handle{got[0].Handle}))
	}
}

func positionPastTheEnd(t *testing.T, s backendtest.Subject) {
	q, sent := s.Create(t, backendtest.NewQueue()), backendtest.Numbered(15)
	sender := s.Sender(t, q)
	sender.Send(t, sent[:10])
	commitOutsideGroup(t, s, q, position{12, noEpoch})
	consumer := s.Consumer(t, q, 0)
	expectReplayed(t, consumer, sent[:10], true)
	must(t, consumer.Close())
	sender.Send(t, sent[10:])
	consumer = s.Consumer(t, q, 0)
	expectReplayed(t, consumer, sent[10:], false)
	must(t, consumer.Close())
}

func awaitedCommit(t *testing.T, s backendtest.Subject) {
	q, sent, tuning := s.Create(t, backendtest.NewQueue()), backendtest.Numbered(5), backendtest.Tuning
	s.Sender(t, q).Send(t, sent)
	tuning.AckBatch = 1
	consumer, err := s.Broker.Consumer(patient(t), q, 0, tuning)
	must(t, err)
	expectReplayed(t, consumer, sent[:3], false)
	consumer.Abort()
	committed, err := coordinatorOf(t, s, q).committed(patient(t), []int32{0})
	must(t, err)
	if committed[0].offset != 3 {
		t.Errorf("three acknowledgements left the offset at %d", committed[0].offset)
	}
}

func removeWithCrashedMember(t *testing.T, s backendtest.Subject) {
	q, sent := s.Create(t, backendtest.NewQueue()), backendtest.Numbered(1)
	s.Sender(t, q).Send(t, sent)
	s.Expect(t, q, 0, sent)
	s.Consumer(t, q, 0).Abort()
	must(t, s.Broker.Remove(patient(t), q))
	s.Sender(t, s.Create(t, q)).Send(t, sent)
	s.Expect(t, q, 0, sent)
}

// rejoinAfterKill has a session longer than the test's patience, so waiting it out fails.
func rejoinAfterKill(t *testing.T, s backendtest.Subject) {
	q, sent, tuning := s.Create(t, backendtest.NewQueue()), backendtest.Numbered(20), backendtest.Tuning
	tuning.Timeout, tuning.AckBatch = 10*time.Minute, 1
	s.Sender(t, q).Send(t, sent[:10])
	consumer, err := s.Broker.Consumer(patient(t), q, 0, tuning)
	must(t, err)
	expectReplayed(t, consumer, sent[:5], false)
	must(t, s.Cluster.Kill(patient(t), 0))
	_ = consumer.Close()
	must(t, s.Cluster.Start(patient(t), 0))
	s.AwaitReady(t)
	s.Sender(t, q).Send(t, sent[10:])
	s.Expect(t, q, 0, sent[5:])

	// A position in range, but from the epoch before the kill, is what a log that shrank and grew
	// again leaves. Nothing written since may be skipped.
	for _, client := range clients {
		commitOutsideGroup(t, s, q, position{15, 0})
		consumer = variant(t, s, backends.Synced, optionClient, client).Consumer(t, q, 0)
		if client == defaultClient {
			expectReplayed(t, consumer, sent[:10], true)
		}
		expectReplayed(t, consumer, sent[10:], false)
		must(t, consumer.Close())
	}
}

func external(t *testing.T, s backendtest.Subject) {
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, closed.Close())
	hosts := closed.Addr().String() + "," + s.Endpoint.Addresses[0]
	at := func(url string) backendtest.Subject {
		s := s
		s.Target.URL, s.Endpoint = url, backends.Endpoint{}
		return variant(t, s, backends.Synced, optionCompression, "none")
	}
	good, sent := at("kafka://mqbench:"+s.Endpoint.Password+"@"+hosts), backendtest.Numbered(10)
	q := good.Create(t, backendtest.NewQueue())
	good.Sender(t, q).Send(t, sent)
	good.Expect(t, q, 0, sent)

	for url, denied := range map[string]bool{
		"kafka://mqbench:s3cret@" + hosts:                         true,
		"kafka://mqbench:s3cret@" + hosts + "?sasl=scram-sha-256": true,
		"kafka+ssl://mqbench:s3cret@" + s.Endpoint.Addresses[0]:   false,
		"kafka://" + s.Endpoint.Addresses[0]:                      false,
		"kafka://mqbench:s3cret@" + closed.Addr().String():        false,
	} {
		err := at(url).Broker.Create(patient(t), q)
		if err == nil || errors.Is(err, backends.ErrDenied) != denied || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: want an error without the password, denied %v; got %v", url, denied, err)
		}
	}
}
