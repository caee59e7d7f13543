package link

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"sync/atomic"
	"syscall"

	"mqbench/backends"
)

// TLSParameters names the URL parameters that every backend takes for TLS.
const TLSParameters = "tls-ca, tls-cert, tls-key and tls-name"

// TakeTLS removes the TLS parameters from a URL's, and returns their settings, or nil if there were
// none. No parameter turns verification off.
func TakeTLS(parameters map[string]string) (*tls.Config, error) {
	before := len(parameters)
	// The later names are RabbitMQ's and NATS's own, so that a URL made for those works as it is.
	take := func(names ...string) (value string, given bool) {
		for _, name := range names {
			if text, has := parameters[name]; has {
				value, given = text, true
				delete(parameters, name)
			}
		}
		return value, given
	}
	authority, hasAuthority := take("tls-ca", "cacertfile", "tlsca")
	certificate, hasCertificate := take("tls-cert", "certfile", "tlscert")
	key, hasKey := take("tls-key", "keyfile", "tlskey")
	name, _ := take("tls-name", "server_name_indication")
	if len(parameters) == before {
		return nil, nil
	}
	config := &tls.Config{ServerName: name}
	if hasAuthority {
		text, err := os.ReadFile(authority)
		if err != nil {
			return nil, fmt.Errorf("tls-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("tls-ca: %s holds no PEM certificate", authority)
		}
	}
	if hasCertificate != hasKey {
		return nil, errors.New("tls-cert and tls-key go together; they may name the same file")
	}
	if hasCertificate {
		pair, err := tls.LoadX509KeyPair(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("tls-cert and tls-key must be PEM files, with the key unencrypted: %w", withoutPath(err))
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// withoutPath guards against a key that was given in place of its file's name.
func withoutPath(err error) error {
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return failure.Err
	}
	return err
}

// Connect dials TCP, and shakes hands unless config is nil.
func Connect(ctx context.Context, address string, config *tls.Config) (net.Conn, error) {
	socket, err := Socket(ctx, "tcp", address)
	if err != nil || config == nil {
		return socket, err
	}
	if config = config.Clone(); config.ServerName == "" {
		config.ServerName, _, _ = net.SplitHostPort(address) // The dial has parsed it.
	}
	conn := tls.Client(socket, config)
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = socket.Close()
		return nil, err
	}
	return &securedConn{Conn: conn}, nil
}

// securedConn gives the cause of a write that fails before any answer. Under TLS 1.3 a server refuses
// a client's certificate only once the client's handshake has ended, and only a read shows its alert.
type securedConn struct {
	*tls.Conn
	answered atomic.Bool
	refusal  atomic.Pointer[error]
}

func (c *securedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.answered.Store(true)
	} else if err != nil && !c.answered.Load() && refusedHandshake.MatchString(err.Error()) {
		refusal := err
		c.refusal.Store(&refusal)
	}
	return n, err
}

// Refusal returns the alert with which a server refused the connection, or nil. A client library that
// reads in the background may report only that the connection is closed.
func Refusal(conn net.Conn) error {
	if secured, ok := conn.(*securedConn); ok && secured.refusal.Load() != nil {
		return *secured.refusal.Load()
	}
	return nil
}

func (c *securedConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	if !c.answered.Load() && (errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, net.ErrClosed)) {
		if _, alert := c.Read(make([]byte, 1)); alert != nil {
			err = alert
		}
	}
	return n, err
}

// Drop closes a connection at once, where closing TLS would wait for a hung server to take an alert.
func Drop(conn net.Conn) {
	if secured, ok := conn.(*securedConn); ok {
		conn = secured.NetConn()
	}
	_ = conn.Close()
}

// refusedHandshake goes by the text, since client libraries pass on no more than that.
var refusedHandshake = regexp.MustCompile(`remote error: tls: ([a-z ]*certificate[a-z ]*|handshake failure)|(closed by remote) after TLS handshake`)

// ExplainTLS marks a certificate that either side refused as denied, and says what mends it. It
// returns any other error as it is.
func ExplainTLS(err error) error {
	if err == nil || errors.Is(err, backends.ErrDenied) {
		return err
	}
	if wrong, ok := errors.AsType[x509.HostnameError](err); ok {
		return backends.Denied(fmt.Errorf("the broker's certificate is for another name (%w); give that name as tls-name=NAME in the URL", wrong))
	}
	if unknown, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return backends.Denied(fmt.Errorf("the broker's certificate is not trusted (%w); give its CA as tls-ca=FILE in the URL", unknown))
	}
	if invalid, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return backends.Denied(fmt.Errorf("the broker's certificate is not valid (%w)", invalid.Err))
	}
	if alert := refusedHandshake.FindStringSubmatch(err.Error()); alert != nil {
		return backends.Denied(fmt.Errorf("the broker refused the TLS handshake (%s); if it wants a client certificate, "+
			"give one that it trusts as tls-cert=FILE&tls-key=FILE in the URL", alert[1]+alert[2]))
	}
	return err
}
