package testcontainers

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"strconv"
	"strings"
	"syscall"

	"github.com/moby/moby/client"

	"mqbench/backends"
)

type cluster struct {
	engine *Engine
	// name begins the name of each part of the launch, and is their group label.
	name           string
	launch         backends.Launch
	home, imageID  string
	password       string
	user           account
	clients, peers subnet
	// publishedAt is zero if clients connect to the containers' own addresses.
	publishedAt netip.Addr
	nodes       []*node
}

// node is one container, which is stopped and started but never replaced, and its volume.
type node struct {
	index    int
	name, id string
	// outside is the node as clients reach it.
	outside   backends.Peer
	hostData  string
	recipe    backends.Recipe
	blueprint blueprint
	setupLog  string
	tally     tally
}

var _ backends.Isolator = (*cluster)(nil)

func (c *cluster) Endpoint() backends.Endpoint {
	endpoint := backends.Endpoint{Password: c.password}
	for _, n := range c.nodes {
		endpoint.Addresses = append(endpoint.Addresses, n.outside.Address(backends.ClientPort))
		ports := map[string]string{}
		for _, name := range c.launch.Program.Ports {
			ports[name] = n.outside.Address(name)
		}
		endpoint.Ports = append(endpoint.Ports, ports)
	}
	return endpoint
}

func (c *cluster) Facts() map[string]string {
	memory := strconv.FormatInt(c.launch.MemoryBytes>>20, 10) + " MiB"
	facts := map[string]string{
		"image": Reference(c.launch.Program.Image), "image_id": c.imageID,
		"engine":  c.engine.info.ServerVersion + " on " + c.engine.info.OperatingSystem,
		"network": "container address", "usage_from": "processes",
		"sized_for_memory": memory, "memory_limit": "none", "cpu_limit": "none",
	}
	if c.publishedAt.IsLoopback() {
		facts["network"] = "published port on loopback"
	} else if c.publishedAt.IsValid() {
		facts["network"] = "published port on the engine's private address"
	}
	// An engine without the controller accepts a limit and ignores it.
	if c.launch.MemoryBytes > 0 && c.engine.info.MemoryLimit {
		facts["memory_limit"] = memory
	}
	if c.launch.CPUs > 0 && c.engine.info.CPUCfsQuota {
		facts["cpu_limit"] = strconv.FormatFloat(c.launch.CPUs, 'f', -1, 64)
	}
	if c.nodes[0].tally.current().root == "" {
		facts["usage_from"] = "engine, cgroup v" + c.engine.info.CgroupVersion
	}
	return facts
}

func (c *cluster) Start(ctx context.Context, node int) error {
	n := c.nodes[node]
	if c.Running(ctx, node) {
		return errors.New("the broker is already running")
	}
	n.tally.end()
	if err := c.engine.start(ctx, n.id); err != nil {
		return err
	}
	state, err := c.engine.state(ctx, n.id)
	if err != nil {
		return err
	}
	root := ""
	if !c.engine.options.Distant {
		root = visibleRoot(n.id, state.Pid)
	}
	n.tally.begin(root)
	return nil
}

func (c *cluster) Stop(ctx context.Context, node int) error {
	return c.signal(ctx, node, cmp.Or(c.nodes[node].recipe.StopSignal, syscall.SIGTERM))
}

func (c *cluster) Kill(ctx context.Context, node int) error {
	return c.signal(ctx, node, syscall.SIGKILL)
}

// signal sends a signal and waits for the node's end. The engine's own stop would kill a slow broker.
func (c *cluster) signal(ctx context.Context, node int, signal syscall.Signal) error {
	id := c.nodes[node].id
	_, err := c.engine.api.ContainerKill(ctx, id, client.ContainerKillOptions{Signal: strconv.Itoa(int(signal))})
	if err != nil && c.Running(ctx, node) {
		return err
	}
	_, err = c.engine.wait(ctx, id)
	return err
}

func (c *cluster) Pause(ctx context.Context, node int) error {
	_, err := c.engine.api.ContainerPause(ctx, c.nodes[node].id, client.ContainerPauseOptions{})
	return err
}

func (c *cluster) Resume(ctx context.Context, node int) error {
	_, err := c.engine.api.ContainerUnpause(ctx, c.nodes[node].id, client.ContainerUnpauseOptions{})
	return err
}

func (c *cluster) Running(ctx context.Context, node int) bool {
	// An ended context is no sign that the broker has died.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), openTimeout)
	defer cancel()
	state, err := c.engine.state(ctx, c.nodes[node].id)
	return err == nil && (state.Running || state.Paused)
}

func (c *cluster) Isolate(ctx context.Context, node int) error {
	if c.peers == c.clients {
		return backends.Unsupported("a single node has no peers to be cut off from")
	}
	_, err := c.engine.api.NetworkDisconnect(ctx, c.peers.name, client.NetworkDisconnectOptions{Container: c.nodes[node].id})
	return err
}

func (c *cluster) Rejoin(ctx context.Context, node int) error {
	return c.joinPeers(ctx, c.nodes[node].id, node)
}

func (c *cluster) joinPeers(ctx context.Context, id string, node int) error {
	_, err := c.engine.api.NetworkConnect(ctx, c.peers.name, client.NetworkConnectOptions{
		Container: id, EndpointConfig: c.peers.endpoint(node),
	})
	return err
}

func (c *cluster) Log(ctx context.Context, node int) string {
	n := c.nodes[node]
	text := n.setupLog + c.engine.output(ctx, n.id)
	if state, err := c.engine.state(ctx, n.id); err == nil && state.OOMKilled {
		text += "\nmqbench: the container went over its memory limit, and the system killed a process\n"
	}
	return logTail(strings.ReplaceAll(text, c.password, "xxxxx"))
}

func (c *cluster) Close(ctx context.Context) error { return c.engine.remove(ctx, c.name) }
