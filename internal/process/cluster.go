// Package process is the local launcher: it runs a recipe as child processes that cannot outlive
// mqbench.
package process

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"mqbench/backends"
	"mqbench/internal/workspace"
)

var errNotRunning = errors.New("the broker is not running")

type cluster struct {
	dir          string
	launch       backends.Launch
	password     string
	peers        []backends.Peer
	nodes        []*node
	reservations []io.Closer
	tally        tally
}

// Launch starts the nodes in a new folder of the workspace. It does not wait until they are ready.
func Launch(ctx context.Context, space *workspace.Workspace, launch backends.Launch) (backends.Cluster, error) {
	home, err := Locate(launch.Program.Install)
	if err != nil {
		return nil, err
	}
	c := &cluster{launch: launch, password: rand.Text()}
	if c.dir, err = space.Folder("b"); err != nil {
		return nil, err
	}
	if err := c.start(ctx, home); err != nil {
		cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		return nil, errors.Join(err, c.Close(cleanup))
	}
	return c, nil
}

func (c *cluster) start(ctx context.Context, home string) error {
	for range c.launch.Nodes {
		peer := backends.Peer{Host: loopback, Ports: map[string]int{}}
		for _, name := range append([]string{backends.ClientPort}, c.launch.Program.Ports...) {
			port, reservation, err := ReservePort()
			if err != nil {
				return err
			}
			peer.Ports[name], c.reservations = port, append(c.reservations, reservation)
		}
		c.peers = append(c.peers, peer)
	}
	for i := range c.launch.Nodes {
		n := c.newNode(i, home)
		c.nodes = append(c.nodes, n)
		if err := n.prepare(); err != nil {
			return err
		}
		if err := n.setUp(ctx); err != nil {
			return fmt.Errorf("setting up the broker: %w\n%s", err, strings.TrimSpace(c.Log(ctx, i)))
		}
		if err := c.Start(ctx, i); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) newNode(i int, home string) *node {
	dir := filepath.Join(c.dir, strconv.Itoa(i))
	site := backends.Site{
		Node: i, Peers: c.peers, Listen: loopback, Advertised: c.peers[i].Address(backends.ClientPort),
		Home: home, Embedded: c.launch.Program.Install.Embedded,
		Config: filepath.Join(dir, "config"), Data: filepath.Join(dir, "data"), Scratch: filepath.Join(dir, "tmp"),
		MemoryBytes: c.launch.MemoryBytes, Password: c.password,
	}
	if c.launch.Advertise != nil {
		site.Advertised = c.launch.Advertise[i]
	}
	if c.launch.DataDirs != nil {
		site.Data = c.launch.DataDirs[i]
	}
	n := &node{site: site, recipe: c.launch.Program.Recipe(site), logPath: dir + ".log"}
	// This binary may be where only root can reach it.
	if os.Geteuid() == 0 && !site.Embedded {
		n.uid = nobody
	}
	return n
}

func (c *cluster) Endpoint() backends.Endpoint {
	endpoint := backends.Endpoint{Password: c.password}
	for _, peer := range c.peers {
		endpoint.Addresses = append(endpoint.Addresses, peer.Address(backends.ClientPort))
		ports := map[string]string{}
		for _, name := range c.launch.Program.Ports {
			ports[name] = peer.Address(name)
		}
		endpoint.Ports = append(endpoint.Ports, ports)
	}
	return endpoint
}

func (c *cluster) Facts() map[string]string {
	return map[string]string{
		"network": "loopback", "limits": "none",
		"sized_for_memory": strconv.FormatInt(c.launch.MemoryBytes>>20, 10) + " MiB",
	}
}

func (c *cluster) Start(_ context.Context, node int) error {
	n := c.nodes[node]
	if n.running() != nil {
		return errors.New("the broker is already running")
	}
	_, err := n.spawn(n.recipe.Command)
	return err
}

func (c *cluster) Stop(ctx context.Context, node int) error { return c.nodes[node].stop(ctx) }

func (c *cluster) Kill(ctx context.Context, node int) error { return c.nodes[node].kill(ctx) }

func (c *cluster) Pause(_ context.Context, node int) error {
	g := c.nodes[node].running()
	if g == nil || len(freezeDescendants(g.pid)) == 0 {
		return errNotRunning
	}
	return nil
}

func (c *cluster) Resume(_ context.Context, node int) error {
	g := c.nodes[node].running()
	if g == nil {
		return errNotRunning
	}
	for _, p := range descendants(g.pid) {
		_ = p.Resume() // It may have exited since its parent resumed.
	}
	return nil
}

func (c *cluster) Running(_ context.Context, node int) bool { return c.nodes[node].running() != nil }

func (c *cluster) Usage(context.Context) (backends.Usage, error) { return c.tally.read(c.nodes) }

func (c *cluster) Log(_ context.Context, node int) string {
	return strings.ReplaceAll(c.nodes[node].logTail(), c.password, "xxxxx")
}

func (c *cluster) Close(ctx context.Context) error {
	var errs []error
	for _, n := range c.nodes {
		errs = append(errs, n.kill(ctx))
	}
	for _, reservation := range c.reservations {
		errs = append(errs, reservation.Close())
	}
	c.reservations = nil
	return errors.Join(append(errs, os.RemoveAll(c.dir))...)
}
