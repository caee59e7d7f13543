package testcontainers

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
)

// subnet is a network of one launch, on which every node has a fixed address.
type subnet struct {
	name   string
	prefix netip.Prefix
	// routable says that the network's bridge is an interface of this machine.
	routable bool
}

func (s subnet) gateway() netip.Addr { return s.prefix.Addr().Next() }

func (s subnet) address(node int) netip.Addr {
	address := s.gateway()
	for range node + 1 {
		address = address.Next()
	}
	return address
}

func (s subnet) endpoint(node int) *network.EndpointSettings {
	return &network.EndpointSettings{IPAMConfig: &network.EndpointIPAMConfig{IPv4Address: s.address(node)}}
}

// createSubnet makes a network that allows fixed addresses, which takes a range named in advance.
// The engine knows best which is free, but another run can take it before this one does.
func (e *Engine) createSubnet(ctx context.Context, name, group string, internal bool) (s subnet, err error) {
	s.name = name
	options := client.NetworkCreateOptions{Driver: "bridge", Internal: internal, Labels: e.labels(group)}
	calls, cancel := detach(ctx)
	defer cancel()
	for attempt := 0; attempt < 10 && ctx.Err() == nil; attempt++ {
		time.Sleep(time.Duration(attempt) * rand.N(100*time.Millisecond))
		options.IPAM = nil
		if s.prefix, err = e.freeRange(calls, name, options); err != nil {
			continue
		}
		// The engine's range means nothing here if it is on another machine, where it may be anyone's.
		taken := isOwnAddress(s.gateway())
		options.IPAM = &network.IPAM{Driver: "default", Config: []network.IPAMConfig{{Subnet: s.prefix, Gateway: s.gateway()}}}
		if _, err = e.api.NetworkCreate(calls, name, options); err == nil {
			s.routable = !taken && isOwnAddress(s.gateway())
			return s, nil
		}
	}
	return s, fmt.Errorf("making a container network: %w", errors.Join(context.Cause(ctx), err))
}

func (e *Engine) freeRange(ctx context.Context, name string, options client.NetworkCreateOptions) (netip.Prefix, error) {
	created, err := e.api.NetworkCreate(ctx, name, options)
	if err != nil {
		return netip.Prefix{}, err
	}
	found, inspectErr := e.api.NetworkInspect(ctx, created.ID, client.NetworkInspectOptions{})
	_, removeErr := e.api.NetworkRemove(ctx, created.ID, client.NetworkRemoveOptions{})
	if err := errors.Join(inspectErr, removeErr); err != nil {
		return netip.Prefix{}, err
	}
	for _, config := range found.Network.IPAM.Config {
		if config.Subnet.Addr().Is4() {
			return config.Subnet.Masked(), nil
		}
	}
	return netip.Prefix{}, errors.New("the engine offers no IPv4 range")
}

func isOwnAddress(address netip.Addr) bool {
	own, _ := net.InterfaceAddrs()
	return slices.ContainsFunc(own, func(a net.Addr) bool {
		prefix, err := netip.ParsePrefix(a.String())
		return err == nil && prefix.Addr() == address
	})
}
