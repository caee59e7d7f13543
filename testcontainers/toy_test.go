package testcontainers_test

import (
	"bufio"
	"context"
	_ "embed"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/moby/moby/client"
	tc "github.com/testcontainers/testcontainers-go"

	"mqbench/backends"
	"mqbench/internal/brokertest"
	"mqbench/internal/workspace"
	"mqbench/testcontainers"
)

//go:embed testdata/toy.pl
var toyScript string

var debian = backends.Image{Name: "debian", Tag: "bookworm-slim", Home: "/usr"}

const patience = time.Minute

// toy launches testdata/toy.pl. Its setup adds a line to a file.
func toy(nodes int) backends.Launch {
	recipe := func(site backends.Site) backends.Recipe {
		env := map[string]string{
			"LISTEN": fmt.Sprint(site.Listen, ":", site.Port(backends.ClientPort)), "PASSWORD": site.Password, "ADVERTISED": site.Advertised,
		}
		for i, peer := range site.Peers {
			env[fmt.Sprint("PEER", i)] = peer.Address(backends.ClientPort)
		}
		return backends.Recipe{
			Files: map[string]string{"bin/toy.pl": toyScript}, Env: env, StopSignal: syscall.SIGINT,
			Setup:   [][]string{{"sh", "-c", `echo once >>setups && touch "$0/bin/x" "$1/x" && echo set up`, site.Config, site.Scratch}},
			Command: []string{site.Home + "/bin/perl", site.Config + "/bin/toy.pl"},
		}
	}
	return backends.Launch{Program: backends.Program{Image: debian, Recipe: recipe}, Nodes: nodes, MemoryBytes: 256 << 20, CPUs: 0.5}
}

func withRecipe(launch backends.Launch, change func(*backends.Recipe)) backends.Launch {
	original := launch.Program.Recipe
	launch.Program.Recipe = func(site backends.Site) backends.Recipe {
		recipe := original(site)
		change(&recipe)
		return recipe
	}
	return launch
}

// run is one run with its engine. It fails the test if it leaves anything behind.
type run struct {
	*testcontainers.Engine
	t     *testing.T
	space *workspace.Workspace
	api   client.APIClient
}

func newRun(t *testing.T, options testcontainers.Options) run {
	t.Helper()
	r := run{t: t, space: brokertest.Workspace(t)}
	options.RunID, options.Dir = r.space.ID, r.space.Dir
	r.Engine = brokertest.Engine(t, options)
	r.api = must(tc.NewDockerClientWithOpts(t.Context()))(t)
	t.Cleanup(func() {
		if left := r.parts(); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	})
	return r
}

// parts names what the engine holds of the run.
func (r run) parts() (names []string) {
	ctx, filters := context.Background(), client.Filters{}.Add("label", "mqbench.run="+r.space.ID)
	for _, c := range must(r.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: filters}))(r.t).Items {
		names = append(names, "container "+c.Names[0][1:])
	}
	for _, v := range must(r.api.VolumeList(ctx, client.VolumeListOptions{Filters: filters}))(r.t).Items {
		names = append(names, "volume "+v.Name)
	}
	for _, n := range must(r.api.NetworkList(ctx, client.NetworkListOptions{Filters: filters}))(r.t).Items {
		names = append(names, "network "+n.Name)
	}
	slices.Sort(names)
	return names
}

type toyCluster struct {
	backends.Cluster
	t *testing.T
}

func (r run) launch(launch backends.Launch) toyCluster {
	r.t.Helper()
	c := toyCluster{must(r.Launch(r.t.Context(), launch))(r.t), r.t}
	r.t.Cleanup(func() { check(r.t, c.Close(context.Background())) })
	return c
}

func (c toyCluster) try(node int, line string, timeout time.Duration) (string, error) {
	conn, err := net.DialTimeout("tcp", c.Endpoint().Addresses[node], timeout)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(timeout))
	fmt.Fprintln(conn, line)
	answer, err := bufio.NewReader(conn).ReadString('\n')
	return strings.TrimSpace(answer), err
}

// ask waits for the node to come up.
func (c toyCluster) ask(node int, line string) (answer string) {
	c.t.Helper()
	eventually(c.t, "an answer to "+line, func() bool {
		var err error
		answer, err = c.try(node, line, patience)
		return err == nil
	})
	return answer
}

func (c toyCluster) expect(node int, line, want string) {
	c.t.Helper()
	if got := c.ask(node, line); got != want {
		c.t.Errorf("node %d, %s: got %q, want %q", node, line, got, want)
	}
}

// onBothPaths runs a test with the engine as it is, and as if it were on another machine.
func onBothPaths(t *testing.T, test func(t *testing.T, r run, distant bool)) {
	for name, distant := range map[string]bool{"near": false, "distant": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newRun(t, testcontainers.Options{Distant: distant}), distant)
		})
	}
}

func needRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("mounting needs root")
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}
