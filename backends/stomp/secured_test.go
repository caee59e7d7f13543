package stomp

import (
	"testing"

	"mqbench/backends"
	"mqbench/backends/internal/link/linktest"
	"mqbench/internal/brokertest"
)

// TestSecured uses RabbitMQ, which of the three brokers alone has virtual hosts and reads PEM files.
func TestSecured(t *testing.T) {
	t.Parallel()
	ca := linktest.NewAuthority(t)
	_, address := brokertest.StartSecured(t, Backend, on("rabbitmq", backends.Written), ca.Files, func(site backends.Site, r *backends.Recipe) {
		linktest.SecureRabbitMQ(site, r)
		r.Files["rabbitmq.conf"] += "stomp.listeners.ssl.default = " + site.Peers[0].Address(brokertest.SecurePort) + "\n"
	})
	app, query := "stomp+ssl://"+linktest.Login("app"), "?"+ca.Query()
	ca.ExpectTLS(t, Backend, backends.Target{URL: app + address + "/a%2Fb"})
	linktest.ExpectURLs(t, Backend, nil, map[string]linktest.Case{
		"second host":        {app + linktest.Unreachable(t) + "," + address + "/a%2Fb" + query},
		"wrong password":     {"stomp+ssl://app:w:o@" + address + "/a%2Fb" + query, "access denied"},
		"wrong virtual host": {app + address + query, "access denied"},
	})
}
