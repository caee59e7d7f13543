package faults

// pause freezes the nodes. Their connections stay open, so only timeouts reveal it.
func pause(b *blow) error {
	if err := b.each(b.Cluster.Pause); err != nil {
		return err
	}
	if err := b.keepUp(func() error { return b.each(b.Cluster.Resume) }); err != nil {
		return err
	}
	if len(b.nodes) < b.Nodes {
		return nil // The other nodes may hide it from the clients.
	}
	return b.felt(b.For / 4)
}
