package rabbitmq

import (
	"context"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"mqbench/backends"
	"mqbench/backends/backendtest"
	"mqbench/backends/internal/link/linktest"
	"mqbench/internal/brokertest"
	"mqbench/internal/process"
)

// startExternal runs a broker with these settings in place of the recipe's account, and returns its address.
func startExternal(t *testing.T, settings string) string {
	t.Helper()
	s := setup{AMQP: backends.ClientPort, MaxMessageBytes: MaxMessageBytes}
	p := s.program()
	p.Recipe = func(site backends.Site) backends.Recipe {
		r := s.recipe(site)
		r.Files["rabbitmq.conf"] = regexp.MustCompile(`(?m)^default_.*$`).ReplaceAllString(r.Files["rabbitmq.conf"], "") + settings
		return r
	}
	if _, err := process.Locate(p.Install); err != nil {
		brokertest.Missing(t, err.Error())
	}
	cluster, err := process.Launch(t.Context(), brokertest.Workspace(t), backends.Launch{Program: p, Nodes: 1, MemoryBytes: 2 << 30})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Close(context.Background())) })
	address := cluster.Endpoint().Addresses[0]
	backendtest.Eventually(t, "the broker to listen", func(context.Context) error {
		if !cluster.Running(t.Context(), 0) {
			t.Fatal(cluster.Log(t.Context(), 0))
		}
		conn, err := net.Dial("tcp", address)
		if err == nil {
			_ = conn.Close()
		}
		return err
	})
	return address
}

// serve handles each connection to a new address, and then closes it.
func serve(t *testing.T, handle func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

// relay passes on at most limit bytes of the client's, and all that the broker answers.
func relay(client net.Conn, address string, limit int64) {
	broker, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer broker.Close()
	go func() { _, _ = io.Copy(client, broker) }()
	_, _ = io.CopyN(broker, client, limit)
}

func TestSecured(t *testing.T) {
	t.Parallel()
	ca := linktest.NewAuthority(t)
	s, secure := brokertest.StartSecured(t, Backend, backends.Target{}, ca.Files, func(site backends.Site, r *backends.Recipe) {
		linktest.SecureRabbitMQ(site, r)
		r.Files["enabled_plugins"] = "[rabbitmq_auth_mechanism_ssl].\n"
		r.Files["rabbitmq.conf"] += "listeners.ssl.default = " + site.Peers[0].Address(brokertest.SecurePort) +
			"\nauth_mechanisms.1 = PLAIN\nauth_mechanisms.2 = EXTERNAL\nssl_cert_login_from = common_name\n"
	})
	app, plain := linktest.Login("app"), s.Endpoint.Addresses[0]
	// The protocol header has 8 bytes, so this one hangs up as the password is sent.
	dying := serve(t, func(conn net.Conn) { relay(conn, plain, 9) })
	borrower := backends.Target{URL: "amqps://" + linktest.Login("borrower") + secure + "?" + ca.Query()}

	ca.ExpectTLS(t, Backend, backends.Target{URL: "amqps://" + app + secure + "/a%2Fb"})
	linktest.ExpectURLs(t, Backend, nil, map[string]linktest.Case{
		"second host":        {"amqp://" + app + linktest.Unreachable(t) + "," + plain + "/a%2Fb"},
		"RabbitMQ's names":   {"amqps://" + app + secure + "/a%2Fb?cacertfile=" + ca.Dir + "/ca.pem&" + ca.Identity()},
		"certificate alone":  {"amqps://" + secure + "/a%2Fb?" + ca.Query()},
		"wrong password":     {"amqp://app:w:o@" + plain + "/a%2Fb", "access denied"},
		"wrong virtual host": {"amqp://" + app + plain, "access denied"},
		"may not create":     {borrower.URL, "access denied"},
		"cut during login":   {"amqp://" + app + dying + "/a%2Fb", "during the login"},
		"unreachable":        {"amqp://" + app + linktest.Unreachable(t), "refused"},
		"wrong parameter":    {"amqp://" + plain + "?password=w:o", "takes only"},
	})
	guest, classicOwner := linktest.External(t, Backend, borrower), s
	classicOwner.Target.Durability = backends.Written
	var err error
	classicOwner.Broker, err = connect(t.Context(), classicOwner.Target, s.Endpoint)
	must(t, err)
	t.Run("borrow a quorum queue", func(t *testing.T) { backendtest.Borrow(t, s, guest) })
	t.Run("borrow a classic queue", func(t *testing.T) { backendtest.Borrow(t, classicOwner, guest) })
	t.Run("unfit queues are refused", func(t *testing.T) { unfitQueues(t, s.Broker.(*broker)) })
}

func unfitQueues(t *testing.T, b *broker) {
	for _, c := range []struct {
		autoDelete bool
		arguments  amqp.Table
		want       string
	}{
		{false, amqp.Table{"x-queue-type": "stream"}, "is a stream"},
		{true, amqp.Table{"x-max-priority": 3}, "auto-delete"},
		{false, amqp.Table{"x-max-priority": 3}, "<nil>"},
	} {
		q := backendtest.NewQueue()
		q.Existing = backendtest.NewQueue().Name
		must(t, b.administer(t.Context(), q, func(s *session) error {
			_, err := s.channel.QueueDeclare(q.Existing, true, c.autoDelete, false, false, c.arguments)
			return err
		}))
		if _, err := b.Adopt(t.Context(), q); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
		must(t, b.Create(t.Context(), q)) // It fails if the queue has gone.
	}
}
