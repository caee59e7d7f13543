package stomp

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"

	"mqbench/backends/internal/link"
	"mqbench/backends/stomp/wire"
)

const (
	plainScheme = "stomp"
	tlsScheme   = "stomp+ssl"
	// rootHost is RabbitMQ's default virtual host. Both ActiveMQs ignore the header.
	rootHost = "/"
)

// server is where to connect, and as whom.
type server struct {
	nodes  *link.Nodes
	config wire.Config
}

func parseURL(raw string) (server, error) {
	u, err := link.ParseURL(raw, map[string]string{plainScheme: "61613", tlsScheme: "61614"})
	if err != nil {
		return server{}, fmt.Errorf("stomp: %w", err)
	}
	if len(u.Query) > 0 {
		return server{}, errors.New("stomp: the URL takes no query")
	}
	password, _ := u.User.Password()
	config := wire.Config{Login: u.User.Username(), Passcode: password, VirtualHost: cmp.Or(u.Path, rootHost)}
	if u.Scheme == tlsScheme {
		config.TLS = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	return server{&link.Nodes{Addresses: u.Addresses}, config}, config.Check()
}
