package brokertest

import (
	"context"
	"os"
	"testing"

	"mqbench/testcontainers"
)

// InContainers reports whether MQBENCH_TEST_LAUNCHER=container asks for brokers in containers.
func InContainers() bool { return os.Getenv("MQBENCH_TEST_LAUNCHER") == "container" }

// Engine opens the container engine until the test ends. Without one the test is skipped, unless
// InContainers. MQBENCH_TEST_DISTANT makes clients use published ports, as on Docker Desktop.
func Engine(t testing.TB, options testcontainers.Options) *testcontainers.Engine {
	t.Helper()
	options.Distant = options.Distant || os.Getenv("MQBENCH_TEST_DISTANT") != ""
	engine, err := testcontainers.Open(t.Context(), options)
	if err != nil && !InContainers() {
		t.Skip(err)
	}
	check(t, err)
	t.Cleanup(func() { check(t, engine.Close(context.Background())) })
	return engine
}
