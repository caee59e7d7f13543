package testcontainers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path"
	"strconv"
	"strings"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"

	"mqbench/backends"
)

const (
	// openFiles is the same everywhere, because engines' defaults range from a thousand to a billion.
	openFiles = 16384
	// portAttempts is how often a launch starts over when a port that it picked is taken.
	portAttempts = 3
)

// Launch starts the nodes. It does not wait until they are ready. The Cluster is an Isolator too.
func (e *Engine) Launch(ctx context.Context, launch backends.Launch) (backends.Cluster, error) {
	home, err := Home(launch.Program.Image)
	if err != nil {
		return nil, err
	}
	if launch.DataDirs != nil {
		if err := e.requireLocal("a data folder on this machine"); err != nil {
			return nil, err
		}
	}
	imageID, err := e.fetch(ctx, Reference(launch.Program.Image))
	if err != nil {
		return nil, err
	}
	if err := e.mark(); err != nil {
		return nil, err
	}
	// The engine refuses a limit above what it has.
	launch.CPUs = min(launch.CPUs, float64(e.info.NCPU))
	for attempt := 1; ; attempt++ {
		c := &cluster{engine: e, name: uniqueName(), launch: launch, home: home, imageID: imageID, password: rand.Text()}
		err := c.bringUp(ctx)
		if err == nil {
			return c, nil
		}
		// A data folder that a setup has filled cannot start over.
		again := isPortTaken(err) && attempt < portAttempts && launch.DataDirs == nil
		if closeErr := c.Close(ctx); closeErr != nil || !again {
			return nil, errors.Join(err, closeErr)
		}
	}
}

func (c *cluster) bringUp(ctx context.Context) error {
	if err := c.connect(ctx); err != nil {
		return err
	}
	peers := make([]backends.Peer, c.launch.Nodes)
	for i := range peers {
		peers[i] = backends.Peer{Host: c.peers.address(i).String(), Ports: containerPorts(c.launch.Program)}
	}
	for i := range peers {
		n := c.newNode(i, peers)
		c.nodes = append(c.nodes, n)
		if err := c.setUp(ctx, n); err != nil {
			return fmt.Errorf("setting up the broker: %w", err)
		}
		if err := c.Start(ctx, i); err != nil {
			return fmt.Errorf("starting the broker: %w", err)
		}
	}
	return nil
}

// connect makes the networks and picks the clients' path. A cluster's nodes talk to each other on
// a second network, which Isolate takes away.
func (c *cluster) connect(ctx context.Context) (err error) {
	if c.clients, err = c.engine.createSubnet(ctx, c.name, c.name, false); err != nil {
		return err
	}
	if c.peers = c.clients; c.launch.Nodes > 1 {
		if c.peers, err = c.engine.createSubnet(ctx, c.name+"-peers", c.name, true); err != nil {
			return err
		}
	}
	c.user = brokerAccount(c.clients.routable)
	if !c.clients.routable || c.engine.options.Distant {
		c.publishedAt, err = c.engine.publishAddress(ctx, c.clients)
	}
	return err
}

func (c *cluster) newNode(i int, peers []backends.Peer) *node {
	n := &node{index: i, name: c.name + "-" + strconv.Itoa(i)}
	host := container.HostConfig{
		NetworkMode: container.NetworkMode(c.clients.name),
		Mounts:      []mount.Mount{{Type: mount.TypeVolume, Source: n.name, Target: volumeDir}},
		// Shared memory counts towards the memory limit, and needs no tighter one.
		ShmSize: c.launch.MemoryBytes,
		Resources: container.Resources{
			NanoCPUs: int64(c.launch.CPUs * 1e9), Memory: c.launch.MemoryBytes, MemorySwap: c.launch.MemoryBytes,
			Ulimits: []*container.Ulimit{{Name: "nofile", Soft: openFiles, Hard: openFiles}},
		},
	}
	n.outside = backends.Peer{Host: c.clients.address(i).String(), Ports: peers[i].Ports}
	if c.publishedAt.IsValid() {
		n.outside, host.PortBindings = publish(c.publishedAt, peers[i].Ports)
	}
	site := backends.Site{
		Node: i, Peers: peers, Listen: "0.0.0.0", Advertised: n.outside.Address(backends.ClientPort), Home: c.home,
		Config: path.Join(volumeDir, configDir), Data: path.Join(volumeDir, dataDir), Scratch: path.Join(volumeDir, scratchDir),
		MemoryBytes: c.launch.MemoryBytes, Password: c.password,
	}
	if c.launch.Advertise != nil {
		site.Advertised = c.launch.Advertise[i]
	}
	if c.launch.DataDirs != nil {
		n.hostData = c.launch.DataDirs[i]
		host.Mounts = append(host.Mounts, mount.Mount{Type: mount.TypeBind, Source: n.hostData, Target: site.Data})
	}
	n.recipe = c.launch.Program.Recipe(site)
	env := map[string]string{"HOME": site.Data}
	maps.Copy(env, n.recipe.Env)
	n.blueprint = blueprint{
		image: Reference(c.launch.Program.Image), group: c.name, user: c.user.String(), hostname: "node" + strconv.Itoa(i),
		workingDir: site.Data, env: env, host: host, endpoint: c.clients.endpoint(i),
	}
	return n
}

// setUp makes a node's volume and container, and runs each setup command in a container of its own
// that has the node's address and volume.
func (c *cluster) setUp(ctx context.Context, n *node) (err error) {
	calls, cancel := detach(ctx)
	defer cancel()
	if _, err := c.engine.api.VolumeCreate(calls, client.VolumeCreateOptions{Name: n.name, Labels: c.engine.labels(c.name)}); err != nil {
		return err
	}
	if n.id, err = c.create(ctx, n, n.name, n.recipe.Command); err != nil {
		return err
	}
	if err := c.engine.furnish(ctx, n.id, c.user, n.recipe.Files); err != nil {
		return err
	}
	for step, command := range n.recipe.Setup {
		id, err := c.create(ctx, n, fmt.Sprintf("%s-setup-%d", n.name, step), command)
		if err != nil {
			return err
		}
		output, err := c.engine.run(ctx, id, command[0])
		n.setupLog += output
		if err != nil {
			return fmt.Errorf("%w\n%s", err, strings.TrimSpace(c.Log(ctx, n.index)))
		}
		if err := removeContainer(ctx, c.engine.api, id); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) create(ctx context.Context, n *node, name string, command []string) (string, error) {
	id, err := c.engine.create(ctx, n.blueprint, name, command)
	if err != nil {
		return "", err
	}
	if c.peers != c.clients {
		if err := c.joinPeers(ctx, id, n.index); err != nil {
			return "", err
		}
	}
	return id, c.engine.nameAccount(ctx, id, c.user)
}
