package testcontainers_test

import (
	"context"
	"errors"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/client"

	"mqbench/backends"
	"mqbench/testcontainers"
)

func TestNodeKeepsItsAddressAndDataThroughEveryStop(t *testing.T) {
	onBothPaths(t, func(t *testing.T, r run, _ bool) {
		ctx, c := t.Context(), r.launch(toy(1))
		c.expect(0, "env ADVERTISED", c.Endpoint().Addresses[0])
		c.expect(0, "write note kept", "ok")
		if user := c.ask(0, "user"); strings.HasPrefix(user, "0 ") || !strings.HasSuffix(user, " "+backends.User) {
			t.Errorf("the broker's user is %q, want one with a name who is not root", user)
		}
		wantError(t, c.Start(ctx, 0), "already running")

		pauseAndKill := func(ctx context.Context, node int) error { return errors.Join(c.Pause(ctx, node), c.Kill(ctx, node)) }
		for _, stop := range []func(context.Context, int) error{c.Kill, c.Stop, pauseAndKill} {
			check(t, stop(ctx, 0))
			if _, err := c.try(0, "user", 200*time.Millisecond); err == nil || c.Running(ctx, 0) {
				t.Fatal("the node is still running")
			}
			check(t, c.Kill(ctx, 0))
			check(t, c.Start(ctx, 0))
			c.expect(0, "read note", "kept")
		}
		c.expect(0, "read setups", "once")
		const start = "started with password xxxxx\n"
		want := "set up\n" + start + start + "stopping in good order\n" + start + start
		eventually(t, "the log of all starts", func() bool { return c.Log(ctx, 0) == want })
	})
}

func TestPauseAndAStopThatIsIgnored(t *testing.T) {
	t.Parallel()
	ctx, c := t.Context(), newRun(t, testcontainers.Options{}).launch(toy(1))
	c.expect(0, "deaf", "ok")
	check(t, c.Pause(ctx, 0))
	if _, err := c.try(0, "user", 300*time.Millisecond); err == nil || !c.Running(ctx, 0) {
		t.Error("a paused node must exist and not answer")
	}
	check(t, c.Resume(ctx, 0))

	short, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if err := c.Stop(short, 0); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the deadline's error", err)
	}
	c.expect(0, "deaf", "ok")
}

func TestContainerIsLimitedAndOpensNoPortToTheOutside(t *testing.T) {
	onBothPaths(t, func(t *testing.T, r run, distant bool) {
		launch := toy(1)
		launch.Advertise, launch.Program.Ports = []string{"127.0.0.1:1234"}, []string{"admin"}
		c := r.launch(launch)
		c.expect(0, "env ADVERTISED", launch.Advertise[0])

		facts, name := c.Facts(), strings.TrimPrefix(r.parts()[0], "container ")
		host := must(r.api.ContainerInspect(t.Context(), name, client.ContainerInspectOptions{}))(t).Container.HostConfig
		if host.NanoCPUs != 5e8 || host.Memory != 256<<20 || facts["cpu_limit"] != "0.5" || facts["memory_limit"] != "256 MiB" {
			t.Errorf("limits: %d nanocores and %d bytes, recorded as %v", host.NanoCPUs, host.Memory, facts)
		}
		published := strings.HasPrefix(facts["network"], "published port")
		if distant && !published || published != (len(host.PortBindings) == 2) || !published && len(host.PortBindings) > 0 {
			t.Errorf("the path is %q, with the ports %v", facts["network"], host.PortBindings)
		}
		admin := netip.MustParseAddrPort(c.Endpoint().Ports[0]["admin"])
		for _, bindings := range host.PortBindings {
			if len(bindings) != 1 || bindings[0].HostIP != admin.Addr() || bindings[0].HostIP.IsUnspecified() {
				t.Errorf("a port is bound to %v, and clients use %v", bindings, admin)
			}
		}

		_, _ = c.try(0, "hold 400000000", patience)
		eventually(t, "the memory limit to bite", func() bool { return !c.Running(t.Context(), 0) })
	})
}

func TestUsageNeverFalls(t *testing.T) {
	onBothPaths(t, func(t *testing.T, r run, _ bool) {
		ctx, c := t.Context(), r.launch(toy(1))
		c.expect(0, "burn 0.3", "ok")
		c.expect(0, "hold 30000000", "ok")
		c.expect(0, "write big x 8000000", "ok")
		busy := must(c.Usage(ctx))(t)
		countsWrites := c.Facts()["usage_from"] != "engine, cgroup v1"
		if busy.CPU < 250*time.Millisecond || busy.CPU > 10*time.Second || busy.MemoryBytes < 30e6 || busy.MemoryBytes > 150e6 ||
			busy.DataBytes < 8e6 || busy.DataBytes > 9e6 || countsWrites && busy.WrittenBytes < 8e6 {
			t.Errorf("got %+v after 0.3 s of CPU, 30 MB held and 8 MB written", busy)
		}

		check(t, c.Kill(ctx, 0))
		want, dead := busy, must(c.Usage(ctx))(t)
		if want.MemoryBytes, want.MachineWrittenBytes = 0, dead.MachineWrittenBytes; dead != want {
			t.Errorf("got %+v of a dead node, want %+v", dead, want)
		}
		check(t, c.Start(ctx, 0))
		c.expect(0, "burn 0.2", "ok")
		if again := must(c.Usage(ctx))(t); again.CPU < busy.CPU+150*time.Millisecond || again.WrittenBytes < busy.WrittenBytes {
			t.Errorf("got %+v after a restart and 0.2 s more, and %+v before", again, busy)
		}
	})
}

func TestIsolatedNodeLosesItsPeersAndKeepsItsClients(t *testing.T) {
	onBothPaths(t, func(t *testing.T, r run, _ bool) {
		ctx, c := t.Context(), r.launch(toy(3))
		isolator := c.Cluster.(backends.Isolator)
		connected := func() bool {
			return c.ask(1, "dial 0") == "ok" && c.ask(0, "dial 1") == "ok" && c.ask(1, "dial 2") == "ok"
		}
		eventually(t, "the nodes to meet", connected)

		check(t, isolator.Isolate(ctx, 1))
		c.expect(1, "dial 0", "unreachable")
		c.expect(2, "dial 1", "unreachable")
		c.expect(0, "dial 2", "ok")
		check(t, isolator.Rejoin(ctx, 1))
		eventually(t, "the node to rejoin", connected)

		check(t, c.Kill(ctx, 1))
		check(t, c.Start(ctx, 1))
		eventually(t, "the node to come back at its address", connected)
	})
}
