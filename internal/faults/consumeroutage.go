package faults

// consumerOutage disconnects the consumers cleanly while producers go on.
func consumerOutage(b *blow) error {
	b.load.StopConsumers()
	return b.keepUp(b.startConsumers)
}

func (b *blow) startConsumers() error {
	b.load.StartConsumers()
	return nil
}
