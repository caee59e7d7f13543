package testcontainers

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/moby/moby/api/types/network"

	"mqbench/backends"
)

// firstPort is where a node's ports begin inside its container.
const firstPort = 7000

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

func containerPorts(program backends.Program) map[string]int {
	ports := map[string]int{backends.ClientPort: firstPort}
	for i, name := range program.Ports {
		ports[name] = firstPort + 1 + i
	}
	return ports
}

// publishAddress is the one address of the engine's machine to which ports are bound.
func (e *Engine) publishAddress(ctx context.Context, clients subnet) (netip.Addr, error) {
	if clients.routable {
		return loopback, nil
	}
	host, err := e.provider.DaemonHost(ctx)
	if err != nil {
		return netip.Addr{}, err
	}
	return privateAddress(ctx, host)
}

// privateAddress keeps brokers off the internet: not every port of theirs asks for a password.
func privateAddress(ctx context.Context, host string) (netip.Addr, error) {
	addresses, err := net.DefaultResolver.LookupNetIP(ctx, "ip4", host)
	if err != nil {
		return netip.Addr{}, fmt.Errorf("finding the engine's IPv4 address: %w", err)
	}
	for _, address := range addresses {
		if address = address.Unmap(); address.IsLoopback() || address.IsPrivate() {
			return address, nil
		}
	}
	return netip.Addr{}, fmt.Errorf("the engine at %s has no private address, and mqbench opens no broker to a public one; run mqbench on that machine", host)
}

// publish pins a port of the engine's machine to each of a node's ports, because one that the
// engine picks changes with every start. They are below the range of outgoing connections, so they
// stay free while the node is down.
func publish(address netip.Addr, ports map[string]int) (backends.Peer, network.PortMap) {
	const lowest, highest = 10000, 32000
	outside, bindings := backends.Peer{Host: address.String(), Ports: map[string]int{}}, network.PortMap{}
	for name, inside := range ports {
		outside.Ports[name] = lowest + rand.IntN(highest-lowest)
		bindings[network.MustParsePort(strconv.Itoa(inside))] = []network.PortBinding{
			{HostIP: address, HostPort: strconv.Itoa(outside.Ports[name])},
		}
	}
	return outside, bindings
}

// isPortTaken goes by the text, for the engine's API has no code for it.
func isPortTaken(err error) bool {
	text := strings.ToLower(err.Error())
	return strings.Contains(text, "port is already allocated") ||
		strings.Contains(text, "address already in use") || strings.Contains(text, "ports are not available")
}
