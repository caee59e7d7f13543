package kafka

import (
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"mqbench/backends"
)

const (
	plainScheme = "kafka"
	tlsScheme   = "kafka+ssl"
	defaultPort = "9092"
)

// access is how to reach a cluster and log in.
type access struct {
	seeds []string
	tls   bool
	// login is nil for a broker without SASL.
	login sasl.Mechanism
}

func ownAccess(e backends.Endpoint) access {
	return access{seeds: e.Addresses, login: plain.Auth{User: backends.User, Pass: e.Password}.AsMechanism()}
}

// errURL quotes nothing, because any part of a mistyped URL may be its password.
var errURL = errors.New("a Kafka URL is kafka[+ssl]://[USER:PASSWORD@]HOST[:PORT][,HOST[:PORT]...]" +
	"[?sasl=plain|scram-sha-256|scram-sha-512], with USER and PASSWORD percent-encoded")

// parseURL splits the text itself, since net/url takes no list of hosts.
func parseURL(text string) (access, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	if scheme != plainScheme && scheme != tlsScheme {
		return access{}, errURL
	}
	at := strings.LastIndex(rest, "@")
	hosts, query, _ := strings.Cut(rest[at+1:], "?")
	a := access{tls: scheme == tlsScheme}
	for host := range strings.SplitSeq(strings.TrimSuffix(hosts, "/"), ",") {
		seed, ok := parseHost(host)
		if !ok {
			return access{}, errURL
		}
		a.seeds = append(a.seeds, seed)
	}
	if at < 0 && query == "" {
		return a, nil
	}
	var err error
	a.login, err = parseLogin(rest[:max(at, 0)], query)
	return a, err
}

func parseHost(host string) (string, bool) {
	parsed, err := url.Parse("//" + host)
	if err != nil || parsed.Hostname() == "" || parsed.Host != host {
		return "", false
	}
	port := parsed.Port()
	if port == "" {
		port = defaultPort
	}
	_, err = strconv.ParseUint(port, 10, 16)
	return net.JoinHostPort(parsed.Hostname(), port), err == nil
}

func parseLogin(account, query string) (sasl.Mechanism, error) {
	user, password, _ := strings.Cut(account, ":")
	user, userErr := url.PathUnescape(user)
	password, passwordErr := url.PathUnescape(password)
	if userErr != nil || passwordErr != nil || user == "" || password == "" {
		return nil, errURL
	}
	switch strings.ToLower(query) {
	case "", "sasl=plain":
		return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
	case "sasl=scram-sha-256":
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism(), nil
	case "sasl=scram-sha-512":
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism(), nil
	}
	return nil, errURL
}
