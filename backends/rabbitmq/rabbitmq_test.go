package rabbitmq

import (
	"testing"

	"mqbench/backends"
	"mqbench/internal/brokertest"
)

func TestConformance(t *testing.T) {
	brokertest.Conformance(t, Backend,
		backends.Target{Durability: backends.Synced},
		backends.Target{Durability: backends.Written},
		backends.Target{Durability: backends.None},
		backends.Target{Nodes: 3},
	)
}
