package stomp

import (
	"testing"

	"mqbench/backends"
	"mqbench/internal/brokertest"
)

func on(broker string, level backends.Durability) backends.Target {
	return backends.Target{Durability: level, Options: backends.Options{"broker": broker}}
}

func TestConformance(t *testing.T) {
	brokertest.Conformance(t, Backend,
		on("activemq", backends.Synced), on("activemq", backends.None), on("artemis", backends.Synced),
		on("rabbitmq", backends.Synced), on("rabbitmq", backends.Written))
}
