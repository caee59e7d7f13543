// Package experiment holds short experiments on a running broker, written against the contract
// alone. The feature matrix shows their findings, and the conformance suite insists on them.
package experiment

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"mqbench/backends"
)

// Outcome says whether the broker did what an experiment looks for.
type Outcome string

// The outcomes.
const (
	Yes    Outcome = "yes"
	Partly Outcome = "partly"
	No     Outcome = "no"
)

// Finding is what an experiment saw.
type Finding struct {
	Outcome Outcome
	// Figure is the measure, with its unit, of an experiment that has one.
	Figure   string
	Evidence string
}

func found(holds bool, format string, args ...any) Finding {
	finding := Finding{Outcome: No, Evidence: fmt.Sprintf(format, args...)}
	if holds {
		finding.Outcome = Yes
	}
	return finding
}

// Experiment uses one queue of its own. Unless its comment says otherwise, it can run beside others.
type Experiment func(*bench) Finding

// ByFeature has the experiment that shows each feature.
var ByFeature = map[backends.Feature]Experiment{
	backends.FanOut:         fanOut,
	backends.ExactRouting:   routing("eu.new", "us.new", "us.old"),
	backends.PatternRouting: routing("*.new", "us.*"),
	backends.Priority:       priority,
	backends.Retry:          retry,
	backends.DeadLetter:     deadLetter,
	backends.Expiry:         expiry,
	backends.Replay:         replay,
	backends.Deduplication:  deduplication,
	backends.Headers:        headers,
}

// Lab is a running broker.
type Lab struct {
	Broker       backends.Broker
	Target       backends.Target
	Capabilities backends.Capabilities
	// Cluster is nil for an external broker and for a backend without a server.
	Cluster backends.Cluster
	// Patience is how long a message may take before it counts as missing.
	Patience time.Duration
	// Leftover, if set, hears of a queue that the protocol cannot remove.
	Leftover func(error)
}

const (
	// quiet is how long an experiment listens for a message that should not come.
	quiet = time.Second
	// shortLease is for the experiments that wait for a lease to end. No other outlasts its lease.
	shortLease, longLease = 3 * time.Second, time.Hour
	// allowance bounds the steps of an experiment, on top of its waits for messages.
	allowance    = 2 * time.Minute
	removalLimit = 30 * time.Second
)

// Run does an experiment on a new queue of that name, and removes the queue. An error means that
// nothing was found out; it is an Unsupported one where the experiment cannot be done on this broker.
func (l Lab) Run(ctx context.Context, name string, experiment Experiment) (Finding, error) {
	limit := allowance + 4*l.Patience
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the experiment did not end within %s", limit))
	defer cancel()
	b := &bench{
		Lab:    l,
		queue:  backends.Queue{Name: name, Partitions: 1, Subscriptions: []backends.Subscription{{}}, Lease: longLease},
		tuning: backends.Tuning{Batch: 50, Window: 50, Prefetch: 10, AckBatch: 10, MessageBytes: 1 << 10, Timeout: 30 * time.Second},
	}
	b.ctx, b.abandon = context.WithCancelCause(ctx)
	defer b.abandon(nil)
	finding := experiment(b)
	for _, in := range b.inboxes {
		in.close()
	}
	b.closeProducer()
	failure := context.Cause(b.ctx)
	if removal := b.remove(); failure == nil {
		failure = removal
	}
	if failure != nil {
		return Finding{}, failure
	}
	return finding, nil
}

// bench is one experiment under way. The first error ends its context, which makes every later step
// return at once, and Run then discards the finding.
type bench struct {
	Lab
	ctx     context.Context
	abandon context.CancelCauseFunc
	// An experiment adjusts queue and tuning before it uses them.
	queue   backends.Queue
	tuning  backends.Tuning
	created bool
	courier *backends.Courier
	inboxes []*inbox
}

// ok abandons the experiment if a step failed, and reports whether it goes on.
func (b *bench) ok(step string, err error) bool {
	if errors.Is(err, errors.ErrUnsupported) {
		b.abandon(err)
	} else if err != nil {
		b.abandon(fmt.Errorf("%s: %w", step, err))
	}
	return b.ctx.Err() == nil
}

// ready creates the queue on its first use.
func (b *bench) ready() bool {
	if b.created || b.ctx.Err() != nil {
		return b.ctx.Err() == nil
	}
	b.created = true
	return b.ok("creating the queue", b.Broker.Create(b.ctx, b.queue))
}

func (b *bench) remove() error {
	if !b.created {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(b.ctx), removalLimit)
	defer cancel()
	err := b.Broker.Remove(ctx, b.queue)
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("removing the queue %s: %w", b.queue.Name, err)
	}
	if err != nil && b.Leftover != nil {
		b.Leftover(err)
	}
	return nil
}

// send returns once the messages are confirmed.
func (b *bench) send(messages ...backends.Message) {
	if b.ready() {
		b.ok("sending", b.offer(messages...))
	}
}

// offer is send for messages that the broker may refuse.
func (b *bench) offer(messages ...backends.Message) error {
	if b.courier == nil {
		courier, err := backends.OpenCourier(b.ctx, b.Broker, b.queue, b.tuning)
		if err != nil {
			b.ok("opening a producer", err)
			return err
		}
		b.courier = courier
	}
	err := b.courier.Send(messages...)
	if err != nil {
		b.closeProducer()
	}
	return err
}

func (b *bench) closeProducer() {
	if b.courier != nil {
		_ = b.courier.Close() // Every outcome that matters is in.
		b.courier = nil
	}
}

func (b *bench) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-b.ctx.Done():
	}
}

// within reports whether done became true in time.
func (b *bench) within(limit time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(limit); !done(); b.sleep(5 * time.Millisecond) {
		if b.ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// numbered makes messages of one key whose bodies count from first.
func numbered(first, n int) []backends.Message {
	messages := make([]backends.Message, n)
	for i := range messages {
		messages[i] = backends.Message{Body: []byte(strconv.Itoa(first + i)), Key: "key"}
	}
	return messages
}

func seconds(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%d ms", max(d.Milliseconds(), 1))
	}
	return strconv.FormatFloat(d.Round(100*time.Millisecond).Seconds(), 'f', -1, 64) + " s"
}
