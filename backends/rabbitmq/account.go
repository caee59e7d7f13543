package rabbitmq

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

// account is how to get into a broker.
type account struct {
	user, password, vhost string
	// tls is nil for plain TCP.
	tls *tls.Config
}

var tlsParameters = []string{"cacertfile", "certfile", "keyfile", "server_name_indication"}

// locate returns the account and the nodes' addresses.
func locate(t backends.Target, endpoint backends.Endpoint) (account, []string, error) {
	if t.URL == "" {
		return account{user: backends.User, password: endpoint.Password, vhost: "/"}, endpoint.Addresses, nil
	}
	u, err := link.ParseURL(t.URL, map[string]string{"amqp": "5672", "amqps": "5671"})
	if err != nil {
		return account{}, nil, err
	}
	for name := range u.Query {
		if u.Scheme != "amqps" || !slices.Contains(tlsParameters, name) {
			return account{}, nil, fmt.Errorf("only an amqps URL takes parameters, and only %v", tlsParameters)
		}
	}
	a := account{user: "guest", password: "guest", vhost: cmp.Or(u.Path, "/")}
	if u.User != nil {
		a.user = u.User.Username()
		a.password, _ = u.User.Password()
	}
	if u.Scheme == "amqps" {
		a.tls, err = tlsConfig(u.Query)
	}
	return a, u.Addresses, err
}

func tlsConfig(query url.Values) (*tls.Config, error) {
	config := &tls.Config{ServerName: query.Get("server_name_indication")}
	if query.Has("cacertfile") {
		authorities, err := os.ReadFile(query.Get("cacertfile"))
		if err != nil {
			return nil, fmt.Errorf("cacertfile: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, errors.New("cacertfile holds no PEM certificate")
		}
	}
	if query.Has("certfile") || query.Has("keyfile") {
		certificate, err := tls.LoadX509KeyPair(query.Get("certfile"), query.Get("keyfile"))
		if err != nil {
			return nil, fmt.Errorf("certfile and keyfile: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}
