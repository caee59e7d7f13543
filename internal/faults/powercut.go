package faults

import "context"

// powerCut drops all that the nodes had not synced. They are frozen first, so that they can neither
// see the disk fail nor confirm anything after it has.
func powerCut(b *blow) error {
	if err := b.each(b.Cluster.Pause); err != nil {
		return err
	}
	if err := b.each(func(ctx context.Context, node int) error { return b.Disks[node].Cut(ctx) }); err != nil {
		return err
	}
	if err := b.end(b.Cluster.Kill); err != nil {
		return err
	}
	return b.revive(func() error {
		return b.each(func(ctx context.Context, node int) error { return b.Disks[node].Remount(ctx) })
	})
}
