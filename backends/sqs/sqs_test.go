package sqs

import (
	"testing"

	"mqbench/backends"
	"mqbench/internal/brokertest"
)

func TestConformance(t *testing.T) {
	brokertest.Conformance(t, Backend, backends.Target{}, backends.Target{Options: backends.Options{"fifo": "true"}})
}
