package faults

// consumerCrash drops the consumers' connections while they hold messages that they have not
// handled, and starts new consumers.
func consumerCrash(b *blow) error {
	b.load.CrashConsumers(b.ctx)
	return b.keepUp(b.startConsumers)
}
