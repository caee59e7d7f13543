package faults

import "mqbench/backends"

// partition cuts a node off from its peers while clients still reach it.
func partition(b *blow) error {
	network := b.Cluster.(backends.Isolator)
	if err := b.each(network.Isolate); err != nil {
		return err
	}
	return b.keepUp(func() error { return b.each(network.Rejoin) })
}
