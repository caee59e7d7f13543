package sqs

import (
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"mqbench/backends"
	"mqbench/backends/backendtest"
	"mqbench/backends/internal/link/linktest"
	"mqbench/internal/brokertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestElasticMQ(t *testing.T) {
	for _, fifo := range backends.Booleans {
		t.Run("fifo="+fifo, func(t *testing.T) {
			t.Parallel()
			s := brokertest.Start(t, Backend, backends.Target{Options: backends.Options{"fifo": fifo}})
			t.Run("the size limit is exact", func(t *testing.T) { sizeLimit(t, s) })
			t.Run("closing gives messages back", func(t *testing.T) { closingGivesBack(t, s) })
			t.Run("behind TLS", func(t *testing.T) { behindTLS(t, s) })
			backendtest.Run(t, s)
		})
	}
}

// behindTLS puts a proxy in front, since the emulator has no TLS of its own.
func behindTLS(t *testing.T, s backendtest.Subject) {
	ca, quiet := linktest.NewAuthority(t), log.New(io.Discard, "", 0)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.Endpoint.Addresses[0]})
	front := httptest.NewUnstartedServer(proxy)
	front.TLS, front.Config.ErrorLog, proxy.ErrorLog = ca.Server(t), quiet, quiet
	front.StartTLS()
	defer front.Close()
	ca.ExpectTLS(t, Backend, backends.Target{URL: front.URL, Options: s.Target.Options})
}

func sizeLimit(t *testing.T, s backendtest.Subject) {
	sender, most := s.Sender(t, s.Create(t, backendtest.NewQueue())), s.Capabilities.MaxMessageBytes
	sender.Send(t, []backends.Message{{Body: make([]byte, most)}})
	if err := sender.Try(t, []backends.Message{{Body: make([]byte, most+1)}}); !backends.IsRejected(err) {
		t.Errorf("one byte more gave %v", err)
	}
}

func closingGivesBack(t *testing.T, s backendtest.Subject) {
	q, sent := backendtest.NewQueue(), backendtest.Numbered(30)
	q.Lease = maxLease
	s.Sender(t, s.Create(t, q)).Send(t, sent)
	consumer := s.Consumer(t, q, 0)
	_, err := consumer.Receive(t.Context(), make([]backends.Delivery, 1))
	must(t, err)
	must(t, consumer.Close())
	s.Expect(t, q, 0, sent)
}
