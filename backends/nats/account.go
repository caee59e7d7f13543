package nats

import (
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

var syntax = link.Syntax{Plain: "nats", Secure: "tls", PlainPort: "4222", SecurePort: "4222", Parameters: []string{"creds"}}

// locate returns the options that get a client in, and the nodes' addresses.
func locate(t backends.Target, endpoint backends.Endpoint) ([]nats.Option, []string, error) {
	if t.URL == "" {
		return []nats.Option{nats.UserInfo(backends.User, endpoint.Password)}, endpoint.Addresses, nil
	}
	u, err := syntax.Parse(t.URL)
	if err != nil {
		return nil, nil, err
	}
	if u.Path != "" {
		return nil, nil, errors.New("nats: the URL has no path; an existing stream is named by --use-existing")
	}
	var login []nats.Option
	if file, given := u.Parameters["creds"]; given {
		// The library reads the file as it applies the option, so a bad one shows here and not on every dial.
		if err := nats.UserCredentials(file)(new(nats.Options)); err != nil {
			return nil, nil, fmt.Errorf("nats: creds: %w", err)
		}
		login = append(login, nats.UserCredentials(file))
	}
	if u.TLS != nil {
		login = append(login, nats.Secure(u.TLS))
	}
	if password, ok := u.User.Password(); ok {
		login = append(login, nats.UserInfo(u.User.Username(), password))
	} else if u.User != nil {
		login = append(login, nats.Token(u.User.Username()))
	}
	return login, u.Addresses, nil
}
