package kafka

import (
	"crypto/tls"
	"errors"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

var syntax = link.Syntax{Plain: "kafka", Secure: "kafka+ssl", PlainPort: "9092", SecurePort: "9092", Parameters: []string{"sasl"}}

// access is how to reach a cluster and log in.
type access struct {
	seeds []string
	// tls is nil for plain TCP, and login for a broker without SASL.
	tls   *tls.Config
	login sasl.Mechanism
}

func ownAccess(e backends.Endpoint) access {
	return access{seeds: e.Addresses, login: plain.Auth{User: backends.User, Pass: e.Password}.AsMechanism()}
}

func parseURL(text string) (access, error) {
	u, err := syntax.Parse(text)
	if err != nil {
		return access{}, err
	}
	if u.Path != "" {
		return access{}, errors.New("kafka: the URL has no path; an existing topic is named by --use-existing")
	}
	a := access{seeds: u.Addresses, tls: u.TLS}
	if u.User != nil || len(u.Parameters) > 0 {
		password, _ := u.User.Password()
		a.login, err = saslLogin(u.Parameters["sasl"], u.User.Username(), password)
	}
	return a, err
}

func saslLogin(mechanism, user, password string) (sasl.Mechanism, error) {
	if user == "" || password == "" {
		return nil, errors.New("kafka: a SASL login needs USER:PASSWORD@ in the URL")
	}
	switch strings.ToLower(mechanism) {
	case "", "plain":
		return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
	case "scram-sha-256":
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism(), nil
	case "scram-sha-512":
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism(), nil
	}
	return nil, errors.New("kafka: the URL's sasl must be plain, scram-sha-256 or scram-sha-512")
}
