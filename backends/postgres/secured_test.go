package postgres

import (
	"testing"

	"mqbench/backends"
	"mqbench/backends/internal/link/linktest"
	"mqbench/internal/brokertest"
)

func TestSecured(t *testing.T) {
	ca := linktest.NewAuthority(t)
	s, _ := brokertest.StartSecured(t, Backend, backends.Target{}, ca.Files, func(site backends.Site, r *backends.Recipe) {
		r.Files["postgresql.conf"] += backends.Render(
			"ssl = on\nssl_ca_file = '{{.}}/ca.pem'\nssl_cert_file = '{{.}}/broker.pem'\nssl_key_file = '{{.}}/broker.pem'\n", site.Config)
		r.Files["pg_hba.conf"] = "hostssl certified app all cert\nhostssl all app all scram-sha-256 clientcert=verify-full\n" + r.Files["pg_hba.conf"]
	})
	conn, address := direct(t, s), s.Endpoint.Addresses[0]
	exec(t, conn, "create user app password '"+linktest.OddPassword+"'; create schema scratch authorization app")
	exec(t, conn, "create database certified owner app")
	app, database := "postgres://"+linktest.Login("app"), "/postgres?search_path=scratch"
	url, own := app+address+database, "postgres://mqbench:"+s.Endpoint.Password+"@"+address+"/postgres"

	// The server would take this account without TLS too, so only the client stands in the way.
	linktest.Expect(t, Backend, backends.Target{URL: own}, "access denied: the broker's certificate is not trusted")
	ca.ExpectTLS(t, Backend, backends.Target{URL: url})
	linktest.ExpectURLs(t, Backend, nil, map[string]linktest.Case{
		"second host":       {app + linktest.Unreachable(t) + "," + address + database + "&" + ca.Query()},
		"certificate alone": {"postgres://app@" + address + "/certified?" + ca.Query()},
		"libpq's names":     {own + "?sslrootcert=" + ca.Dir + "/ca.pem"},
		"a chosen mode":     {own + "?sslmode=require"},
		"at odds":           {url + "&sslmode=require&" + ca.Query(), "no sslmode but verify-full"},
		"no schema":         {app + address + "/postgres?" + ca.Query(), "access denied"},
		"wrong password":    {"postgres://app:w:o@" + address + database + "&" + ca.Query(), "access denied"},
	})
}
