//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strconv"
	"strings"
	"time"

	"mqbench/backends"
	"mqbench/internal/pace"
	"mqbench/internal/process"
	"mqbench/internal/scratch"
	"mqbench/workloads"
)

const turnLimit = 2 * time.Minute

// loads that are flat out get their count from the warm-up.
var loads = []load{{size: 100}, {size: 1024}, {size: 1024, rate: 500, count: 1000}}

// contest is a pairing while its broker runs.
type contest struct {
	*setup
	pairing
	cluster  backends.Cluster
	broker   backends.Broker
	workload workloads.Workload
	address  string
	password string
	// dir is for the files of both sides.
	dir    string
	queues int
	// lasting are the peer's processes that serve all turns.
	lasting []*child
}

// row holds the measured turns of one load. Those with the same index ran next to each other.
type row struct {
	pairing
	load
	ours, theirs []turn
}

func (s *setup) contest(ctx context.Context, p pairing) ([]row, error) {
	c := &contest{setup: s, pairing: p}
	rows, err := c.run(ctx)
	if err == nil {
		return rows, nil
	}
	text := err.Error()
	if c.password != "" {
		text = strings.ReplaceAll(text, c.password, "xxxxx")
	}
	return rows, fmt.Errorf("%s: %s", p.backend.Name, text)
}

func (c *contest) run(ctx context.Context) (rows []row, err error) {
	defer func() { err = errors.Join(err, c.close()) }()
	if err := c.startBroker(ctx); err != nil {
		return nil, err
	}
	theirs, err := c.open(ctx, c)
	if err != nil {
		return nil, err
	}
	warmUntil := time.Now().Add(c.warmUp)
	for _, l := range loads {
		if l, err = c.warm(ctx, theirs, l, warmUntil); err != nil {
			return rows, err
		}
		r := row{pairing: c.pairing, load: l}
		for i := range c.repeats {
			a, b, err := c.playRound(ctx, theirs, l, i)
			if err != nil {
				return rows, err
			}
			r.ours, r.theirs = append(r.ours, a), append(r.theirs, b)
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// warm plays unmeasured rounds, and returns the load with the count that fills a round.
func (c *contest) warm(ctx context.Context, theirs peer, l load, until time.Time) (load, error) {
	if l.rate > 0 {
		_, _, err := c.playRound(ctx, theirs, l, 0)
		return l, err
	}
	l.count = 2 * window
	for grown := false; !grown || time.Now().Before(until); {
		a, b, err := c.playRound(ctx, theirs, l, 0)
		if err != nil {
			return l, err
		}
		fitting := int(c.round.Seconds()/(1/a.rate+1/b.rate)/batch+1) * batch
		grown, l.count = fitting <= 3*l.count, fitting
	}
	return l, nil
}

// playRound gives each side a turn. They take turns at going first.
func (c *contest) playRound(ctx context.Context, theirs peer, l load, round int) (a, b turn, err error) {
	sides := [2]func(context.Context) error{
		func(ctx context.Context) (err error) { a, err = c.runMqbench(ctx, l); return err },
		func(ctx context.Context) (err error) { b, err = c.runPeer(ctx, theirs, l); return err },
	}
	for i := range sides {
		ctx, cancel := context.WithTimeout(ctx, turnLimit)
		if err = c.rest(ctx); err == nil {
			err = sides[(i+round)%2](ctx)
		}
		if cancel(); err != nil {
			return a, b, err
		}
	}
	log.Printf("%s, %d of %d B: mqbench %v; peer %v", c.backend.Name, l.count, l.size, a, b)
	return a, b, nil
}

func (t turn) String() string {
	text := fmt.Sprintf("%.0f msg/s, %.2f µs of CPU", t.rate, t.cpuMicros)
	if t.typical > 0 {
		text += fmt.Sprintf(", confirmed in %.0f µs", t.typical)
	}
	return text
}

// runPeer has the adapter make the queue, so that it has the settings of mqbench's own.
func (c *contest) runPeer(ctx context.Context, theirs peer, l load) (turn, error) {
	q := c.newQueue()
	if err := c.broker.Create(ctx, q); err != nil {
		return turn{}, err
	}
	t, err := theirs(ctx, q, l)
	if err != nil {
		return t, fmt.Errorf("%s: %w", c.peer, err)
	}
	if err := c.broker.Remove(ctx, q); !errors.Is(err, errors.ErrUnsupported) {
		return t, err
	}
	return t, nil
}

func (c *contest) newQueue() backends.Queue {
	c.queues++
	return c.workload.Queue("peer_" + strconv.Itoa(c.queues))
}

// rest keeps the aftermath of one turn out of the next.
func (c *contest) rest(ctx context.Context) error {
	const sample, busy = 100 * time.Millisecond, 20 * time.Millisecond
	if err := scratch.Sync(c.space.Dir); err != nil {
		return err
	}
	for range 10 {
		before, err := c.cluster.Usage(ctx)
		err = errors.Join(err, pace.Sleep(ctx, sample))
		after, failure := c.cluster.Usage(ctx)
		if err = errors.Join(err, failure); err != nil || after.CPU-before.CPU <= busy {
			return err
		}
	}
	return nil
}

func (c *contest) startBroker(ctx context.Context) error {
	target, _, err := c.backend.Resolve(c.target)
	if err != nil {
		return err
	}
	if c.workload, err = workloads.Default().Complete(); err != nil {
		return err
	}
	if c.dir, err = c.space.Folder("p"); err != nil {
		return err
	}
	c.cluster, err = process.Launch(ctx, c.space, backends.Launch{Program: c.backend.Program(target), Nodes: 1, MemoryBytes: 2 << 30})
	if err != nil {
		return err
	}
	endpoint := c.cluster.Endpoint()
	c.address, c.password = endpoint.Addresses[0], endpoint.Password
	c.url = strings.NewReplacer("LOGIN", backends.User+":"+c.password, "ADDRESS", c.address).Replace(c.url)
	if c.broker, err = c.backend.Connect(ctx, target, endpoint); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, turnLimit)
	defer cancel()
	for q := c.newQueue(); ; {
		err := backends.RoundTrip(ctx, c.broker, q, c.workload.Tuning())
		if err == nil {
			return nil
		}
		if pace.Sleep(ctx, 200*time.Millisecond) != nil {
			return fmt.Errorf("the broker did not start: %w\n%s", err, c.cluster.Log(ctx, 0))
		}
	}
}

func (c *contest) close() (err error) {
	for _, p := range c.lasting {
		p.stop()
	}
	if c.broker != nil {
		err = c.broker.Close()
	}
	if c.cluster != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		err = errors.Join(err, c.cluster.Close(ctx))
	}
	return err
}
