package sqlite

import (
	"testing"

	"mqbench/backends"
	"mqbench/internal/brokertest"
)

func TestConformance(t *testing.T) {
	for _, durability := range backends.Levels {
		brokertest.Conformance(t, Backend, backends.Target{Durability: durability})
	}
}
