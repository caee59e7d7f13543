package kafka

import (
	"testing"

	"mqbench/backends"
	"mqbench/internal/brokertest"
)

func TestConformance(t *testing.T) {
	brokertest.Conformance(t, Backend, backends.Target{Durability: backends.Synced})
}
