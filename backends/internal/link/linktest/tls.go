package linktest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mqbench/backends"
)

const (
	// BrokerName is in the broker's certificate, beside 127.0.0.1. ClientName is the client's common name.
	BrokerName, ClientName = "broker.test", "app"
	// OddPassword has every character that means something in a URL, and some that do in a shell.
	OddPassword = "p@ss/w:o,r?d%41&= +$ü;"
)

// Authority is a private CA with a certificate for a broker and one for a client.
type Authority struct {
	// Files holds ca.pem, and broker.pem and client.pem, each of which is a key and its certificate.
	Files map[string]string
	// Dir has those files.
	Dir string
}

// NewAuthority makes a CA that lasts as long as the test.
func NewAuthority(t *testing.T) Authority {
	t.Helper()
	a := Authority{Files: map[string]string{}, Dir: t.TempDir()}
	root := &x509.Certificate{
		Subject: pkix.Name{CommonName: "CA " + rand.Text()}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	rootKey := newKey(t)
	a.Files["ca.pem"] = sign(t, root, rootKey, root, rootKey)
	for file, leaf := range map[string]*x509.Certificate{
		"broker.pem": {Subject: pkix.Name{CommonName: BrokerName}, DNSNames: []string{BrokerName}, IPAddresses: []net.IP{{127, 0, 0, 1}}},
		"client.pem": {Subject: pkix.Name{CommonName: ClientName}},
	} {
		key := newKey(t)
		encoded, err := x509.MarshalPKCS8PrivateKey(key)
		must(t, err)
		a.Files[file] = string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})) + sign(t, leaf, key, root, rootKey)
	}
	for file, text := range a.Files {
		must(t, os.WriteFile(filepath.Join(a.Dir, file), []byte(text), 0o600))
	}
	return a
}

func newKey(t *testing.T) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	return key
}

func sign(t *testing.T, subject *x509.Certificate, key *ecdsa.PrivateKey, issuer *x509.Certificate, issuerKey *ecdsa.PrivateKey) string {
	subject.NotBefore, subject.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	signed, err := x509.CreateCertificate(rand.Reader, subject, issuer, key.Public(), issuerKey)
	must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))
}

// Server is the broker's side, for a server in this process.
func (a Authority) Server(t *testing.T) *tls.Config {
	pair, err := tls.X509KeyPair([]byte(a.Files["broker.pem"]), []byte(a.Files["broker.pem"]))
	must(t, err)
	clients := x509.NewCertPool()
	clients.AppendCertsFromPEM([]byte(a.Files["ca.pem"]))
	return &tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert}
}

func (a Authority) path(file string) string { return url.PathEscape(filepath.Join(a.Dir, file)) }

// Trust is the URL parameter that names the CA.
func (a Authority) Trust() string { return "tls-ca=" + a.path("ca.pem") }

// Identity is the URL parameters that name the client's certificate and key.
func (a Authority) Identity() string {
	return "tls-cert=" + a.path("client.pem") + "&tls-key=" + a.path("client.pem")
}

// Query is both.
func (a Authority) Query() string { return a.Trust() + "&" + a.Identity() }

// ExpectTLS checks a broker that has the authority's certificate and demands one of its clients.
// The target's URL is without TLS parameters, and has the broker at 127.0.0.1.
func (a Authority) ExpectTLS(t *testing.T, backend backends.Backend, target backends.Target) {
	stranger, joint := NewAuthority(t), "?"
	if strings.Contains(target.URL, "?") {
		joint = "&"
	}
	for name, c := range map[string]struct{ host, query, want string }{
		"verified":              {"127.0.0.1", a.Query(), ""},
		"name given":            {"localhost", a.Query() + "&tls-name=" + BrokerName, ""},
		"no parameters":         {"127.0.0.1", "", "access denied: the broker's certificate is not trusted"},
		"wrong CA":              {"127.0.0.1", stranger.Trust() + "&" + a.Identity(), "access denied: the broker's certificate is not trusted"},
		"wrong name":            {"localhost", a.Query(), "access denied: the broker's certificate is for another name"},
		"no client certificate": {"127.0.0.1", a.Trust(), "client certificate"},
		"a stranger's":          {"127.0.0.1", a.Trust() + "&" + stranger.Identity(), "client certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			changed := target
			changed.URL = strings.TrimSuffix(strings.ReplaceAll(target.URL, "127.0.0.1", c.host)+joint+c.query, joint)
			Expect(t, backend, changed, c.want)
		})
	}
}
