package nats

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"mqbench/backends"
	"mqbench/backends/backendtest"
	"mqbench/backends/internal/link/linktest"
)

const oddPassword = "p@ss/w:o,r?d#%"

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
	config, authority := linktest.Certificate(t)
	users := func() []*server.User {
		return []*server.User{
			{Username: "app", Password: oddPassword},
			{Username: "reader", Password: oddPassword, Permissions: &server.Permissions{Publish: &server.SubjectPermission{Deny: []string{">"}}}},
		}
	}
	plain := startExternal(t, &server.Options{Users: users()})
	secure := startExternal(t, &server.Options{Users: users(), TLSConfig: config, TLSTimeout: 30})
	token := startExternal(t, &server.Options{Authorization: "w:o"})
	app := url.UserPassword("app", oddPassword).String()

	for name, c := range map[string]struct{ url, want string }{
		"odd password":    {"nats://" + app + "@" + plain, ""},
		"second host":     {"nats://" + app + "@" + linktest.Unreachable(t) + "," + plain, ""},
		"token":           {"nats://w%3Ao@" + token, ""},
		"verified":        {"tls://" + app + "@" + secure + "?tlsca=" + url.QueryEscape(authority), ""},
		"unverified":      {"tls://" + app + "@" + secure, "certificate"},
		"no TLS offered":  {"tls://" + app + "@" + plain, "secure connection not available"},
		"wrong password":  {"nats://app:w:o@" + plain, "access denied"},
		"no permission":   {"nats://" + url.UserPassword("reader", oddPassword).String() + "@" + plain, "access denied"},
		"unreachable":     {"nats://" + app + "@" + linktest.Unreachable(t), "refused"},
		"wrong parameter": {"nats://" + plain + "?password=w:o", "takes only"},
	} {
		t.Run(name, func(t *testing.T) { linktest.ExpectURL(t, Backend, c.url, c.want, "w:o") })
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
