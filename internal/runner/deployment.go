package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"time"

	"mqbench/backends"
	"mqbench/internal/faults"
	"mqbench/internal/pace"
	"mqbench/internal/process"
	"mqbench/internal/scratch"
	"mqbench/workloads"
)

const (
	// readyLimit is how long a broker may take to start.
	readyLimit = 3 * time.Minute
	// scratchBytes is the most that a scratch disk holds.
	scratchBytes = 16 << 30
)

// Deployment is a target's broker while it runs.
type Deployment struct {
	lease
	Broker backends.Broker
	// Cluster is nil for an external broker and for a backend without a server.
	Cluster  backends.Cluster
	Endpoint backends.Endpoint

	host   *Host
	disks  []*scratch.Disk
	relay  *faults.Proxy
	fronts []io.Closer
}

// startError is a broker that did not start, with the end of each node's log.
type startError struct {
	cause error
	logs  []string
}

func (e *startError) Error() string { return "the broker did not start: " + e.cause.Error() }
func (e *startError) Unwrap() error { return e.cause }

// deploy returns once the broker is ready.
func (h *Host) deploy(ctx context.Context, l lease) (*Deployment, error) {
	if err := h.open(ctx); err != nil {
		return nil, err
	}
	d := &Deployment{lease: l, host: h}
	err := d.start(ctx)
	if err == nil {
		return d, nil
	}
	if d.Cluster != nil {
		err = &startError{err, d.logs()}
	}
	return nil, errors.Join(err, d.close())
}

func (d *Deployment) start(ctx context.Context) (err error) {
	t := d.target
	if t.Launcher != External {
		if err := d.host.checkDisk(t.Launcher == Local && !d.disk); err != nil {
			return err
		}
	}
	if d.starts() {
		err = d.launch(ctx)
	} else if t.Launcher == Local {
		d.Endpoint.Dir, err = d.host.space.Folder("b")
	}
	if err != nil {
		return err
	}
	if d.Broker, err = t.Backend.Connect(ctx, t.Target, d.Endpoint); err != nil || d.Cluster == nil {
		return err
	}
	return d.awaitReady(ctx)
}

func (d *Deployment) launch(ctx context.Context) (err error) {
	spec := d.target.launchSpec()
	for range spec.Nodes {
		if d.disk {
			err = d.addDisk(ctx, &spec)
		}
		if d.proxy && err == nil {
			err = d.addFront(&spec)
		}
		if err != nil {
			return err
		}
	}
	if d.Cluster, err = d.host.launch(ctx, d.target.Launcher, spec); err != nil {
		return err
	}
	if d.Endpoint = d.Cluster.Endpoint(); d.proxy {
		d.relay, err = faults.OpenProxy(spec.Advertise, d.Endpoint.Addresses)
		d.Endpoint.Addresses = spec.Advertise
	}
	return err
}

func (d *Deployment) addDisk(ctx context.Context, spec *backends.Launch) error {
	space := d.host.space
	if os.Geteuid() != 0 {
		if err := allowHelper(space, spec.Program.Image); err != nil {
			return err
		}
	}
	disk, err := scratch.New(ctx, space, scratchBytes, privileged(space))
	if err == nil {
		d.disks, spec.DataDirs = append(d.disks, disk), append(spec.DataDirs, disk.DataDir())
	}
	return err
}

func (d *Deployment) addFront(spec *backends.Launch) error {
	port, reservation, err := process.ReservePort()
	if err == nil {
		d.fronts = append(d.fronts, reservation)
		spec.Advertise = append(spec.Advertise, net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	}
	return err
}

// NewName returns a queue name that no run has used.
func (d *Deployment) NewName() string {
	d.host.names++
	return "mqbench_" + d.host.space.ID + "_" + strconv.Itoa(d.host.names)
}

// awaitReady returns once a message has passed through a new queue.
func (d *Deployment) awaitReady(ctx context.Context) error {
	w, err := workloads.Default().Complete()
	if err != nil {
		return err
	}
	q, tuning := w.Queue(d.NewName()), w.Tuning()
	try := func(do func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(ctx, 2*tuning.Timeout)
		defer cancel()
		return do(ctx)
	}
	for deadline := time.Now().Add(readyLimit); ; {
		err := try(func(ctx context.Context) error { return backends.RoundTrip(ctx, d.Broker, q, tuning) })
		if err == nil {
			_ = try(func(ctx context.Context) error { return d.Broker.Remove(ctx, q) }) // It goes with the broker anyway.
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("no message passed through it within %s: %w", readyLimit, err)
		}
		if err := pace.Sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
		for node := range d.target.Nodes {
			if !d.Cluster.Running(ctx, node) {
				return fmt.Errorf("node %d exited", node)
			}
		}
	}
}

func (d *Deployment) stage() *faults.Stage {
	return &faults.Stage{
		Broker: d.Broker, Cluster: d.Cluster, Nodes: d.target.Nodes, Disks: d.disks, Proxy: d.relay, Ready: d.awaitReady,
	}
}

func (d *Deployment) logs() []string {
	if d.Cluster == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	logs := make([]string, d.target.Nodes)
	for node := range logs {
		logs[node] = d.Cluster.Log(ctx, node)
	}
	return logs
}

func (d *Deployment) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpLimit)
	defer cancel()
	if d.Broker != nil {
		_ = d.Broker.Close() // Its connections may be long dead.
	}
	if d.relay != nil {
		d.relay.Close()
	}
	var errs []error
	if d.Cluster != nil {
		errs = append(errs, d.Cluster.Close(ctx))
	}
	for _, front := range d.fronts {
		errs = append(errs, front.Close())
	}
	for _, disk := range d.disks {
		errs = append(errs, disk.Release(ctx))
	}
	if d.Endpoint.Dir != "" {
		errs = append(errs, os.RemoveAll(d.Endpoint.Dir))
	}
	return errors.Join(errs...)
}
