package faults

import (
	"context"
	"fmt"
	"strings"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
)

var directions = []string{"upstream", "downstream"}

// Proxy stands between the clients and each node.
type Proxy struct{ links []*toxiproxy.Proxy }

// OpenProxy forwards each front address to the node with the same index.
func OpenProxy(fronts, nodes []string) (*Proxy, error) {
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	p := &Proxy{}
	for i, front := range fronts {
		p.links = append(p.links, toxiproxy.NewProxy(server, front, front, nodes[i]))
	}
	if err := p.open(); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Proxy) open() error {
	for _, link := range p.links {
		if err := link.Start(); err != nil {
			return fmt.Errorf("starting the proxy: %w", err)
		}
	}
	return nil
}

// Close stops listening and closes every connection.
func (p *Proxy) Close() {
	for _, link := range p.links {
		link.Stop()
	}
}

// slow delays each direction. The proxy counts in whole milliseconds.
func (p *Proxy) slow(each time.Duration) error {
	for _, link := range p.links {
		for _, direction := range directions {
			toxic := fmt.Sprintf(`{"name":%q,"type":"latency","stream":%[1]q,"attributes":{"latency":%d}}`,
				direction, max(1, each.Milliseconds()))
			if _, err := link.Toxics.AddToxicJson(strings.NewReader(toxic)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Proxy) restore(ctx context.Context) error {
	for _, link := range p.links {
		for _, direction := range directions {
			if err := link.Toxics.RemoveToxic(ctx, direction); err != nil {
				return err
			}
		}
	}
	return nil
}
