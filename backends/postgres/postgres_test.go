package postgres

import (
	"testing"

	"mqbench/backends"
	"mqbench/internal/brokertest"
)

func TestConformance(t *testing.T) {
	brokertest.Conformance(t, Backend,
		backends.Target{Durability: backends.Synced},
		backends.Target{Durability: backends.None},
		backends.Target{Durability: backends.Written, Options: backends.Options{"design": "textbook"}},
		backends.Target{Durability: backends.Synced, Nodes: 3},
	)
}
