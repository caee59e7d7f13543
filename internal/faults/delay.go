package faults

// delay adds to each round trip between clients and broker, half in each direction.
func delay(b *blow) error {
	if err := b.Proxy.slow(b.Latency / 2); err != nil {
		return err
	}
	if err := b.keepUp(func() error { return b.Proxy.restore(b.ctx) }); err != nil {
		return err
	}
	return b.felt(b.Latency / 4)
}
