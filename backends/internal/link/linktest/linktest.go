// Package linktest helps to test how an adapter reaches an external broker.
package linktest

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/backends/backendtest"
)

// Certificate returns a server's settings for 127.0.0.1, and the file of the authority to trust.
func Certificate(t *testing.T) (config *tls.Config, authority string) {
	t.Helper()
	source := httptest.NewTLSServer(nil)
	defer source.Close()
	authority = filepath.Join(t.TempDir(), "ca.pem")
	encoded := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: source.Certificate().Raw})
	if err := os.WriteFile(authority, encoded, 0o600); err != nil {
		t.Fatal(err)
	}
	return &tls.Config{Certificates: source.TLS.Certificates}, authority
}

// Unreachable returns an address that refuses connections. It is the dialing end of a connection
// that lasts as long as the test, so nothing else takes the port.
func Unreachable(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn.LocalAddr().String()
}

// External connects to the target's URL.
func External(t *testing.T, backend backends.Backend, target backends.Target) backendtest.Subject {
	t.Helper()
	s, err := connect(t.Context(), backend, target)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func connect(ctx context.Context, backend backends.Backend, target backends.Target) (s backendtest.Subject, err error) {
	if s.Target, s.Capabilities, err = backend.Resolve(target); err == nil {
		s.Broker, err = backend.Connect(ctx, s.Target, backends.Endpoint{})
	}
	return s, err
}

// ExpectURL sends a message through the URL. If want is not empty, that must fail with an error that
// holds want and not the secret.
func ExpectURL(t *testing.T, backend backends.Backend, url, want, secret string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	s, err := connect(ctx, backend, backends.Target{URL: url})
	if q := backendtest.NewQueue(); err == nil {
		if err = backends.RoundTrip(ctx, s.Broker, q, backendtest.Tuning); err == nil {
			err = s.Broker.Remove(ctx, q)
		}
	}
	if want == "" && err == nil {
		return
	}
	if want == "" || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) ||
		errors.Is(err, backends.ErrDenied) != (want == backends.ErrDenied.Error()) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}
