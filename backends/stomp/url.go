package stomp

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"strings"

	"mqbench/backends/stomp/wire"
)

const (
	plainScheme = "stomp"
	tlsScheme   = "stomp+ssl"
	// rootHost is RabbitMQ's default virtual host. Both ActiveMQs ignore the header.
	rootHost = "/"
)

var defaultPorts = map[string]string{plainScheme: "61613", tlsScheme: "61614"}

// errURL quotes nothing, since a URL that cannot be parsed cannot have its password hidden.
var errURL = errors.New("stomp: want a URL like stomp[+ssl]://user:password@host:port[,host:port][/virtual-host], " +
	"with special characters percent-encoded")

// server is where to connect, and as whom.
type server struct {
	addresses []string
	config    wire.Config
}

func parseURL(raw string) (server, error) {
	scheme, rest, _ := strings.Cut(raw, "://")
	scheme = strings.ToLower(scheme)
	authority, path, _ := strings.Cut(rest, "/")
	if defaultPorts[scheme] == "" || strings.ContainsAny(rest, "?#") || strings.Contains(path, "@") {
		return server{}, errURL
	}
	var s server
	at := strings.LastIndex(authority, "@") + 1
	for host := range strings.SplitSeq(authority[at:], ",") {
		u, err := url.Parse(scheme + "://" + authority[:at] + host + "/" + path)
		if err != nil || u.Hostname() == "" {
			return server{}, errURL
		}
		s.addresses = append(s.addresses, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPorts[scheme])))
		password, _ := u.User.Password()
		s.config = wire.Config{Login: u.User.Username(), Passcode: password, VirtualHost: cmp.Or(u.Path[1:], rootHost)}
	}
	if scheme == tlsScheme {
		s.config.TLS = &tls.Config{MinVersion: tls.VersionTLS12}
	}
	return s, s.config.Check()
}
