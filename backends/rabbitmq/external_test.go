package rabbitmq

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/url"
	"regexp"
	"testing"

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

func TestExternalURLs(t *testing.T) {
	t.Parallel()
	const oddPassword = "p@ss/w:o,r?d%"
	plain := startExternal(t, "default_user = app\ndefault_pass = "+oddPassword+"\ndefault_vhost = a/b\n")
	config, authority := linktest.Certificate(t)
	secure := serve(t, func(conn net.Conn) { relay(tls.Server(conn, config), plain, 1<<20) })
	// The protocol header has 8 bytes, so this one hangs up as the password is sent.
	dying := serve(t, func(conn net.Conn) { relay(conn, plain, 9) })
	app := url.UserPassword("app", oddPassword).String() + "@"

	for name, c := range map[string]struct{ url, want string }{
		"odd password":       {"amqp://" + app + plain + "/a%2Fb", ""},
		"second host":        {"amqp://" + app + linktest.Unreachable(t) + "," + plain + "/a%2Fb", ""},
		"verified":           {"amqps://" + app + secure + "/a%2Fb?cacertfile=" + url.QueryEscape(authority), ""},
		"unverified":         {"amqps://" + app + secure + "/a%2Fb", "certificate"},
		"wrong password":     {"amqp://app:w:o@" + plain + "/a%2Fb", "access denied"},
		"wrong virtual host": {"amqp://" + app + plain, "access denied"},
		"cut during login":   {"amqp://" + app + dying + "/a%2Fb", "during the login"},
		"unreachable":        {"amqp://" + app + linktest.Unreachable(t), "refused"},
		"wrong parameter":    {"amqp://" + plain + "?password=w:o", "takes parameters"},
	} {
		t.Run(name, func(t *testing.T) { linktest.ExpectURL(t, Backend, c.url, c.want, "w:o") })
	}
}
