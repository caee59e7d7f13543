package stomp

import (
	"cmp"

	"mqbench/backends/internal/link"
	"mqbench/backends/stomp/wire"
)

// rootHost is RabbitMQ's default virtual host. Both ActiveMQs ignore the header.
const rootHost = "/"

var syntax = link.Syntax{Plain: "stomp", Secure: "stomp+ssl", PlainPort: "61613", SecurePort: "61614"}

// server is where to connect, and as whom.
type server struct {
	nodes  *link.Nodes
	config wire.Config
}

func parseURL(raw string) (server, error) {
	u, err := syntax.Parse(raw)
	if err != nil {
		return server{}, err
	}
	password, _ := u.User.Password()
	config := wire.Config{TLS: u.TLS, Login: u.User.Username(), Passcode: password, VirtualHost: cmp.Or(u.Path, rootHost)}
	return server{&link.Nodes{Addresses: u.Addresses}, config}, config.Check()
}
