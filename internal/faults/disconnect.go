package faults

// disconnect closes every client connection, and refuses new ones while it lasts.
func disconnect(b *blow) error {
	b.Proxy.Close()
	if err := b.keepUp(b.Proxy.open); err != nil {
		return err
	}
	return b.felt(b.For / 4)
}
