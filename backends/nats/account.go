package nats

import (
	"errors"
	"net/url"

	"github.com/nats-io/nats.go"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

// locate returns the options that get a client in, and the nodes' addresses.
func locate(t backends.Target, endpoint backends.Endpoint) ([]nats.Option, []string, error) {
	if t.URL == "" {
		return []nats.Option{nats.UserInfo(backends.User, endpoint.Password)}, endpoint.Addresses, nil
	}
	u, err := link.ParseURL(t.URL, map[string]string{"nats": "4222", "tls": "4222"})
	if err != nil {
		return nil, nil, err
	}
	if u.Path != "" {
		return nil, nil, errors.New("a NATS URL has no path")
	}
	login, err := fileOptions(u.Query)
	if u.Scheme == "tls" {
		login = append(login, nats.Secure())
	}
	if password, ok := u.User.Password(); ok {
		login = append(login, nats.UserInfo(u.User.Username(), password))
	} else if u.User != nil {
		login = append(login, nats.Token(u.User.Username()))
	}
	return login, u.Addresses, err
}

// fileOptions reads the URL's parameters, which are named as the flags of the nats command are.
func fileOptions(query url.Values) ([]nats.Option, error) {
	var options []nats.Option
	for name := range query {
		switch name {
		case "creds":
			options = append(options, nats.UserCredentials(query.Get(name)))
		case "tlsca":
			options = append(options, nats.RootCAs(query.Get(name)))
		case "tlscert", "tlskey":
			options = append(options, nats.ClientCert(query.Get("tlscert"), query.Get("tlskey")))
		default:
			return nil, errors.New("a NATS URL takes only the parameters creds, tlsca, tlscert and tlskey")
		}
	}
	// The library reads the files as it applies the options, so a bad one shows here and not on every dial.
	for _, option := range options {
		if err := option(new(nats.Options)); err != nil {
			return nil, err
		}
	}
	return options, nil
}
