package sqs

import (
	"fmt"
	"sync/atomic"

	"mqbench/backends"
)

// billedBytes is how much payload AWS bills as one request.
const billedBytes = 64 << 10

// awsRequests spans the process, so that a limit holds for a whole run and not for each trial.
var awsRequests atomic.Int64

// budget counts billable requests.
type budget struct {
	// total is checked against limit, and may be shared. own is this broker's part of it.
	total *atomic.Int64
	own   atomic.Int64
	limit int64
}

func requestsFor(payloadBytes int) int64 {
	return int64(max(1, (payloadBytes+billedBytes-1)/billedBytes))
}

// spend is called before a request, which must not be made if it fails.
func (b *budget) spend(payloadBytes int) error {
	n := requestsFor(payloadBytes)
	if b.total.Add(n) > b.limit {
		return b.exhausted()
	}
	b.own.Add(n)
	return nil
}

// received adds what an answer cost beyond its request.
func (b *budget) received(payloadBytes int) {
	n := requestsFor(payloadBytes) - 1
	b.total.Add(n)
	b.own.Add(n)
}

// exhausted returns an error once a request has been refused.
func (b *budget) exhausted() error {
	if b.total.Load() > b.limit {
		return fmt.Errorf("%w: max-requests allows %d requests to AWS", backends.ErrLimit, b.limit)
	}
	return nil
}
