package rabbitmq

import (
	"cmp"
	"crypto/tls"

	amqp "github.com/rabbitmq/amqp091-go"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

var syntax = link.Syntax{Plain: "amqp", Secure: "amqps", PlainPort: "5672", SecurePort: "5671"}

// account is how to get into a broker.
type account struct {
	user, password, vhost string
	// byCertificate means that the client's certificate names the user.
	byCertificate bool
	// tls is nil for plain TCP.
	tls *tls.Config
}

// locate returns the account and the nodes' addresses.
func locate(t backends.Target, endpoint backends.Endpoint) (account, []string, error) {
	if t.URL == "" {
		return account{user: backends.User, password: endpoint.Password, vhost: "/"}, endpoint.Addresses, nil
	}
	u, err := syntax.Parse(t.URL)
	if err != nil {
		return account{}, nil, err
	}
	a := account{user: "guest", password: "guest", vhost: cmp.Or(u.Path, "/"), tls: u.TLS}
	if u.User != nil {
		a.user = u.User.Username()
		a.password, _ = u.User.Password()
	}
	a.byCertificate = u.User == nil && u.TLS != nil && len(u.TLS.Certificates) > 0
	return a, u.Addresses, nil
}

func (a account) mechanism() amqp.Authentication {
	if a.byCertificate {
		return &amqp.ExternalAuth{}
	}
	return &amqp.PlainAuth{Username: a.user, Password: a.password}
}
