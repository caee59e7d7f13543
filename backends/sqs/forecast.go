package sqs

import (
	"encoding/base64"
	"math"
	"time"

	"mqbench/backends"
)

// RequestLimit returns the most billable requests that the target may make, or 0 unless it is real AWS.
func RequestLimit(t backends.Target) int {
	if at, err := parseURL(t.URL); err != nil || !at.aws {
		return 0
	}
	return t.Options.Int("max-requests")
}

// Traffic is what one trial puts through SQS.
type Traffic struct {
	Messages                     float64
	MeanBytes                    int
	Queues, Producers, Consumers int
	Length                       time.Duration
	Tuning                       backends.Tuning
}

// Requests brackets the billable requests of a trial in which nothing is delivered twice. The least
// has every batch full. The most has each message sent, received and deleted by itself, and every
// poll that a consumer may have open coming back empty.
func (x Traffic) Requests(t backends.Target) (least, most float64) {
	// These cover making, reading and deleting a queue, and the markers that end a trial.
	const queueRequests, windDown = 20, 3 * time.Second
	size := base64.StdEncoding.EncodedLen(x.MeanBytes)
	carry := func(batch int) float64 {
		batch = max(1, min(batch, maxEntries, maxRequestBytes/size))
		return x.Messages / float64(batch) * float64(requestsFor(batch*size))
	}
	deletes := x.Messages / maxEntries
	if x.Tuning.AckBatch == 1 {
		deletes = x.Messages
	}
	least, most = carry(x.Tuning.Batch), carry(1)
	if x.Consumers > 0 {
		least, most = least+carry(x.Tuning.Prefetch)+deletes, most+carry(1)+x.Messages
	}
	polls := x.Consumers * min(t.Options.Int("concurrency"), max(1, x.Tuning.Prefetch/maxEntries))
	most += float64(polls)*float64((x.Length+windDown)/pollWait) + float64(x.Queues*queueRequests+x.Producers+x.Consumers)
	return math.Ceil(least), math.Ceil(most)
}
