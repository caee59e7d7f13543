// Package linktest helps to test how an adapter reaches an external broker.
package linktest

import (
	"context"
	"errors"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/backends/backendtest"
)

// Unreachable returns an address that refuses connections. It is the dialing end of a connection
// that lasts as long as the test, so nothing else takes the port.
func Unreachable(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	conn, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn.LocalAddr().String()
}

// External connects to the target's URL.
func External(t *testing.T, backend backends.Backend, target backends.Target) backendtest.Subject {
	t.Helper()
	s, err := connect(t.Context(), backend, target)
	must(t, err)
	return s
}

func connect(ctx context.Context, backend backends.Backend, target backends.Target) (s backendtest.Subject, err error) {
	if s.Target, s.Capabilities, err = backend.Resolve(target); err == nil {
		s.Broker, err = backend.Connect(ctx, s.Target, backends.Endpoint{})
	}
	return s, err
}

// Expect sends a message through the target's URL. If want is not empty, that must fail with an error
// that holds want and no part of OddPassword.
func Expect(t *testing.T, backend backends.Backend, target backends.Target, want string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	s, err := connect(ctx, backend, target)
	if q := backendtest.NewQueue(); err == nil {
		defer func() { must(t, s.Broker.Close()) }()
		if err = backends.RoundTrip(ctx, s.Broker, q, backendtest.Tuning); err == nil {
			_ = s.Broker.Remove(ctx, q) // It goes with the broker anyway.
		}
	}
	if want == "" && err == nil {
		return
	}
	denied := backends.ErrDenied.Error()
	if want == "" || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "w:o") ||
		errors.Is(err, backends.ErrDenied) != strings.Contains(want, denied) && !strings.Contains(want, "client certificate") {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

// ExpectURLs runs Expect on each case, by its name.
func ExpectURLs(t *testing.T, backend backends.Backend, options backends.Options, cases map[string]Case) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { Expect(t, backend, backends.Target{URL: c[0], Options: options}, c[1]) })
	}
}

// Case is a URL, and what Expect wants of it.
type Case [2]string

// Login is the part of a URL that logs the user in with OddPassword.
func Login(user string) string { return url.UserPassword(user, OddPassword).String() + "@" }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
