package link

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"sync"
	"time"

	"mqbench/backends"
)

const (
	// Patience bounds a step for which the caller gives no timeout.
	Patience = 10 * time.Second
	// turnPatience is how long a node may stay silent while others are yet to be tried.
	turnPatience = 2 * time.Second
)

// Nodes remembers which node each queue's clients try first. Queues start spread over the nodes,
// and move on from one that fails them: a node cut off from its peers still accepts connections.
type Nodes struct {
	Addresses []string
	first     sync.Map
}

// Avoid moves the queue on to the next node, if this one is its first choice.
func (n *Nodes) Avoid(queue string, node int) {
	n.first.CompareAndSwap(queue, node, (node+1)%len(n.Addresses))
}

// Forget drops what is known of a removed queue.
func (n *Nodes) Forget(queue string) { n.first.Delete(queue) }

// Dial tries the nodes in turn until one connects or denies access.
func Dial[C any](ctx context.Context, n *Nodes, queue string, connect func(ctx context.Context, node int) (C, error)) (C, error) {
	count := len(n.Addresses)
	first, _ := n.first.LoadOrStore(queue, int(crc32.ChecksumIEEE([]byte(queue))>>1)%count)
	for turn := 0; ; turn++ {
		node, last, patience := (first.(int)+turn)%count, turn == count-1, turnPatience
		if last {
			patience = Patience
		}
		attempt, cancel := context.WithTimeout(ctx, patience)
		connection, err := connect(attempt, node)
		if err = ExplainTLS(err); err != nil && attempt.Err() != nil {
			err = fmt.Errorf("no answer from %s: %w", n.Addresses[node], attempt.Err())
		}
		cancel()
		if err == nil || errors.Is(err, backends.ErrDenied) {
			return connection, err
		}
		n.Avoid(queue, node)
		if last || ctx.Err() != nil {
			return connection, err
		}
	}
}
