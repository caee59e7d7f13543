// Package brokertest starts real brokers for tests.
package brokertest

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/backends/backendtest"
	"mqbench/internal/process"
	"mqbench/internal/workspace"
	"mqbench/testcontainers"
)

// Conformance runs the conformance suite on each target, or on the default one.
func Conformance(t *testing.T, backend backends.Backend, targets ...backends.Target) {
	t.Helper()
	if len(targets) == 0 {
		targets = []backends.Target{{}}
	}
	for _, target := range targets {
		t.Run(name(target), func(t *testing.T) { backendtest.Run(t, Start(t, backend, target)) })
	}
}

func name(target backends.Target) string {
	name := fmt.Sprintf("%s,nodes=%d", target.Durability, max(target.Nodes, 1))
	if target.Durability == "" {
		name = "strongest" + name
	}
	for _, option := range slices.Sorted(maps.Keys(target.Options)) {
		name += "," + option + "=" + target.Options[option]
	}
	return name
}

// Start runs the target's broker until the test ends, and returns once it is ready.
func Start(t testing.TB, backend backends.Backend, target backends.Target) backendtest.Subject {
	t.Helper()
	target, capabilities, err := backend.Resolve(target)
	check(t, err)
	subject := backendtest.Subject{Target: target, Capabilities: capabilities}
	space := Workspace(t)
	if backend.Program == nil {
		subject.Endpoint.Dir = space.Dir
	} else {
		subject.Cluster = launch(t, space, backends.Launch{
			Program: Thrifty(backend).Program(target), Nodes: target.Nodes, MemoryBytes: 2 << 30,
		})
		subject.Endpoint = subject.Cluster.Endpoint()
		t.Cleanup(func() { stop(t, subject) })
	}
	subject.Broker, err = backend.Connect(t.Context(), target, subject.Endpoint)
	check(t, err)
	t.Cleanup(func() { check(t, subject.Broker.Close()) })
	subject.AwaitReady(t)
	return subject
}

// Thrifty spares a JVM broker its optimising compiler, which in a short test takes much of the CPU.
func Thrifty(backend backends.Backend) backends.Backend {
	programOf := backend.Program
	if programOf == nil {
		return backend
	}
	backend.Program = func(target backends.Target) backends.Program {
		program := programOf(target)
		recipeOf := program.Recipe
		program.Recipe = func(site backends.Site) backends.Recipe {
			recipe := recipeOf(site)
			if recipe.Command[0] == "java" {
				recipe.Command = slices.Insert(recipe.Command, 1, "-XX:TieredStopAtLevel=1")
			}
			return recipe
		}
		return program
	}
	return backend
}

// Workspace makes a workspace that lasts until the test ends.
func Workspace(t testing.TB) *workspace.Workspace {
	t.Helper()
	root, err := workspace.Root()
	check(t, err)
	space, err := workspace.New(root)
	check(t, err)
	t.Cleanup(func() { check(t, space.Close()) })
	return space
}

// Missing skips a test that cannot run here, unless MQBENCH_TEST_ALL says that all must.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("MQBENCH_TEST_ALL") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

func launch(t testing.TB, space *workspace.Workspace, spec backends.Launch) backends.Cluster {
	t.Helper()
	if InContainers() {
		cluster, err := Engine(t, testcontainers.Options{RunID: space.ID, Dir: space.Dir}).Launch(t.Context(), spec)
		check(t, err)
		return cluster
	}
	if _, err := process.Locate(spec.Program.Install); err != nil {
		Missing(t, err.Error()+"; `make test` installs it")
	}
	cluster, err := process.Launch(t.Context(), space, spec)
	check(t, err)
	return cluster
}

func stop(t testing.TB, subject backendtest.Subject) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	if t.Failed() {
		for node := range subject.Target.Nodes {
			log := subject.Cluster.Log(ctx, node)
			t.Logf("end of node %d's log:\n%s", node, log[max(0, len(log)-4000):])
		}
	}
	check(t, subject.Cluster.Close(ctx))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
