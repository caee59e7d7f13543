package backends

import (
	"context"
	"time"
)

// Launch asks a launcher for the nodes of one broker.
type Launch struct {
	Program Program
	Nodes   int
	// MemoryBytes sizes each node's heaps. Containers are also limited to it, and to CPUs.
	MemoryBytes int64
	CPUs        float64
	// Advertise, if set, is each node's host:port as clients see it through a proxy.
	Advertise []string
	// DataDirs, if set, is each node's data folder on this machine.
	DataDirs []string
}

// Cluster is the running nodes, one or more, of a broker that mqbench started. A node keeps its
// address and data through every stop and start. Methods are safe for concurrent use, and those
// that change a node return once the change has taken effect.
type Cluster interface {
	// Endpoint gives the nodes' own addresses, never Launch.Advertise.
	Endpoint() Endpoint
	// Facts describes the launch for the result: the image, the network path, the limits.
	Facts() map[string]string
	// Start runs a stopped node again. It does not wait until the broker is ready.
	Start(ctx context.Context, node int) error
	// Stop shuts a node down gracefully, and fails if the context ends first.
	Stop(ctx context.Context, node int) error
	// Kill ends all of a node's processes at once, paused or not.
	Kill(ctx context.Context, node int) error
	Pause(ctx context.Context, node int) error
	Resume(ctx context.Context, node int) error
	// Running reports whether the node's process exists.
	Running(ctx context.Context, node int) bool
	// Usage is cheap enough to call every second.
	Usage(ctx context.Context) (Usage, error)
	// Log returns the end of a node's output, over all its starts.
	Log(ctx context.Context, node int) string
	// Close kills the nodes and removes all that the launch made.
	Close(ctx context.Context) error
}

// Isolator is a Cluster that can cut a node off from its peers while clients still reach it.
type Isolator interface {
	Isolate(ctx context.Context, node int) error
	Rejoin(ctx context.Context, node int) error
}

// Usage is what all nodes together have used. CPU and WrittenBytes never fall, even over a restart.
type Usage struct {
	CPU          time.Duration
	MemoryBytes  int64
	WrittenBytes int64
	DataBytes    int64
	// MachineWrittenBytes is all that the nodes' machine has written, or 0 where that is not known.
	MachineWrittenBytes int64
	// WritesUncounted means that WrittenBytes says nothing.
	WritesUncounted bool
}

// WrittenSince is what the nodes have written to disk since an earlier reading. Linux charges a
// process for a whole folio, up to 2 MiB, whenever it dirties a part of one, so the machine's own
// writes cap the figure.
func (u Usage) WrittenSince(earlier Usage) int64 {
	written := u.WrittenBytes - earlier.WrittenBytes
	if earlier.MachineWrittenBytes == 0 || u.MachineWrittenBytes == 0 {
		return written
	}
	return min(written, max(0, u.MachineWrittenBytes-earlier.MachineWrittenBytes))
}

// LogBytes is the most that Cluster.Log returns.
const LogBytes = 16 << 10
