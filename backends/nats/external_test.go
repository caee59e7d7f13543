package nats

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"mqbench/backends"
	"mqbench/backends/backendtest"
	"mqbench/backends/internal/link/linktest"
)

// startExternal runs a server in this process, and returns its address.
func startExternal(t *testing.T, options *server.Options) string {
	t.Helper()
	options.Host, options.Port, options.NoSigs = "127.0.0.1", server.RANDOM_PORT, true
	options.JetStream, options.StoreDir = true, t.TempDir()
	s, err := server.NewServer(options)
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup(s.Shutdown)
	if !s.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	return s.Addr().String()
}

func TestExternalURLs(t *testing.T) {
	t.Parallel()
	ca := linktest.NewAuthority(t)
	users := func() []*server.User {
		return []*server.User{
			{Username: "app", Password: linktest.OddPassword},
			{Username: "reader", Password: linktest.OddPassword, Permissions: &server.Permissions{Publish: &server.SubjectPermission{Deny: []string{">"}}}},
		}
	}
	plain := startExternal(t, &server.Options{Users: users()})
	secure := startExternal(t, &server.Options{Users: users(), TLSConfig: ca.Server(t), TLSVerify: true, TLSTimeout: 30})
	token := startExternal(t, &server.Options{Authorization: "w:o"})
	app := linktest.Login("app")

	ca.ExpectTLS(t, Backend, backends.Target{URL: "tls://" + app + secure})
	linktest.ExpectURLs(t, Backend, nil, map[string]linktest.Case{
		"second host":     {"nats://" + app + linktest.Unreachable(t) + "," + plain},
		"token":           {"nats://w%3Ao@" + token},
		"TLS unasked":     {"nats://" + app + secure, "access denied: the broker's certificate is not trusted"},
		"no TLS offered":  {"tls://" + app + plain, "secure connection not available"},
		"wrong password":  {"nats://app:w:o@" + plain, "access denied"},
		"no permission":   {"nats://" + linktest.Login("reader") + plain, "access denied"},
		"unreachable":     {"nats://" + app + linktest.Unreachable(t), "refused"},
		"wrong parameter": {"nats://" + plain + "?password=w:o", "takes only"},
	})
}

func TestExistingStreams(t *testing.T) {
	t.Parallel()
	address := startExternal(t, &server.Options{Users: []*server.User{
		{Username: "app", Password: linktest.OddPassword},
		{Username: "guest", Password: linktest.OddPassword, Permissions: &server.Permissions{Publish: &server.SubjectPermission{
			Allow: []string{"$JS.API.STREAM.INFO.*", "$JS.API.CONSUMER.>", "$JS.ACK.>", "*", "orders.>"},
		}}},
	}})
	owner := linktest.External(t, Backend, backends.Target{URL: "nats://" + linktest.Login("app") + address})
	guest := linktest.External(t, Backend, backends.Target{URL: "nats://" + linktest.Login("guest") + address})
	linktest.Expect(t, Backend, guest.Target, "access denied")
	backendtest.Borrow(t, owner, guest)

	for name, c := range map[string]struct {
		config jetstream.StreamConfig
		want   string
	}{
		"wildcard": {jetstream.StreamConfig{Subjects: []string{"literal", "orders.*.>"}, MaxMsgs: 10, Discard: jetstream.DiscardNew}, ""},
		"work":     {jetstream.StreamConfig{Retention: jetstream.WorkQueuePolicy}, "deletes what is acknowledged"},
		"interest": {jetstream.StreamConfig{Retention: jetstream.InterestPolicy}, "deletes what is acknowledged"},
		"ring":     {jetstream.StreamConfig{MaxMsgs: 10}, "push others out"},
		"latest":   {jetstream.StreamConfig{MaxMsgsPerSubject: 1}, "push others out"},
	} {
		q, b := backendtest.NewQueue(), owner.Broker.(*broker)
		q.Existing, c.config.Name = name, name
		if err := b.administer(t.Context(), q, b.login, func(ctx context.Context, s *session) error {
			_, err := s.api.CreateStream(ctx, c.config)
			return err
		}); err != nil {
			t.Fatal(err)
		}
		_, err := guest.Broker.(backends.Adopter).Adopt(t.Context(), q)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		} else if err == nil {
			guest.Sender(t, guest.Create(t, q)).Send(t, backendtest.Numbered(3))
			guest.Expect(t, q, 0, backendtest.Numbered(3))
		}
	}
}

func TestExternalDurabilityIsUnverified(t *testing.T) {
	t.Parallel()
	s := linktest.External(t, Backend, backends.Target{URL: "nats://" + startExternal(t, &server.Options{})})
	info, err := s.Broker.Inspect(t.Context(), s.Create(t, backendtest.NewQueue()))
	if err != nil || info.Durability != "" {
		t.Errorf("got %q and %v, want no level", info.Durability, err)
	}
}

func TestIdleConsumerRenewsItsPulls(t *testing.T) {
	t.Parallel()
	s := linktest.External(t, Backend, backends.Target{URL: "nats://" + startExternal(t, &server.Options{})})
	q, tuning := s.Create(t, backendtest.NewQueue()), backendtest.Tuning
	tuning.Timeout, tuning.Prefetch, tuning.AckBatch = 4*time.Second, 1, 1
	consumer, err := s.Broker.Consumer(t.Context(), q, 0, tuning)
	if err != nil {
		t.Fatal(err)
	}
	defer consumer.Close()
	idle, cancel := context.WithTimeout(t.Context(), tuning.Timeout+time.Second)
	defer cancel()
	if _, err := consumer.Receive(idle, make([]backends.Delivery, 1)); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("an idle consumer got %v", err)
	}
	s.Sender(t, q).Send(t, backendtest.Numbered(3))
	if got := strings.Join(backendtest.Read(t, consumer, 3), ""); got != "012" {
		t.Errorf("got %q", got)
	}
}
