package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"mqbench/backends"
	"mqbench/internal/process"
	"mqbench/internal/scratch"
	"mqbench/internal/workspace"
	"mqbench/testcontainers"
)

// cleanUpLimit bounds the removal of a broker or a whole workspace.
const cleanUpLimit = time.Minute

// Host is this machine: what it can run, and what a run has made on it.
type Host struct {
	Backends []backends.Backend
	// AllowPrivileged lets a user other than root make scratch disks through a privileged container.
	AllowPrivileged bool
	// Say takes a line of progress.
	Say func(format string, args ...any)

	askEngine   sync.Once
	engineError error
	fellBack    error
	// containerise says that some broker of the plan would run in a container.
	containerise bool
	space        *workspace.Workspace
	engine       *testcontainers.Engine
	// names counts the queue names given out.
	names int
}

// MissingError says that a broker is not on this machine.
type MissingError struct{ Cause error }

func (e MissingError) Error() string {
	return e.Cause.Error() + "; start a container engine, or run `make brokers` in mqbench's source folder"
}

// EngineError says why containers cannot be used, or is nil.
func (h *Host) EngineError() error {
	h.askEngine.Do(func() {
		ctx, cancel := context.WithTimeout(context.Background(), cleanUpLimit)
		defer cancel()
		var engine *testcontainers.Engine
		if engine, h.engineError = testcontainers.Open(ctx, testcontainers.Options{}); h.engineError == nil {
			h.engineError = engine.Close(ctx)
		}
	})
	return h.engineError
}

// FellBack says why the launcher auto chose local brokers, or is nil if it did not.
func (h *Host) FellBack() error { return h.fellBack }

// obstacle says why the target's broker cannot be started here.
func (h *Host) obstacle(t *Target) error {
	if t.Launcher == Container {
		return h.EngineError()
	}
	if _, err := process.Locate(t.program().Install); err != nil {
		return MissingError{err}
	}
	return nil
}

// noDisk says why a broker under that launcher cannot have a scratch disk, or is nil.
func (h *Host) noDisk(launcher string) error {
	if err := scratch.Possible(); err != nil || os.Geteuid() == 0 {
		return err
	}
	if launcher != Container || !h.AllowPrivileged {
		return errors.New("needs root, or containers and --allow-privileged")
	}
	return nil
}

// DiskFaults says why power-cut and disk-full cannot be done with the default launcher, or is nil.
func (h *Host) DiskFaults() error {
	if h.EngineError() == nil {
		return h.noDisk(Container)
	}
	return h.noDisk(Local)
}

// open makes the run's workspace, and first removes what dead runs left.
func (h *Host) open(ctx context.Context) error {
	if h.space != nil {
		return nil
	}
	removed, uncleaned := h.Clean(ctx)
	if len(removed) > 0 {
		h.Say("Removed what an earlier run left behind.")
	}
	root, err := workspace.Root()
	if err == nil {
		h.space, err = workspace.New(root)
	}
	if err == nil && uncleaned != nil {
		h.Say("Could not remove all that an earlier run left behind: %v", uncleaned)
	}
	if err != nil {
		return fmt.Errorf("making a folder for the brokers' data: %w; MQBENCH_CACHE chooses another place", err)
	}
	return nil
}

func (h *Host) launch(ctx context.Context, launcher string, spec backends.Launch) (backends.Cluster, error) {
	if launcher == Local {
		return process.Launch(ctx, h.space, spec)
	}
	engine, err := h.containers(ctx)
	if err != nil {
		return nil, err
	}
	return engine.Launch(ctx, spec)
}

func (h *Host) containers(ctx context.Context) (engine *testcontainers.Engine, err error) {
	if h.engine == nil {
		h.engine, err = testcontainers.Open(ctx, testcontainers.Options{
			RunID: h.space.ID, Dir: h.space.Dir, Progress: func(line string) { h.Say("%s", line) },
		})
	}
	return h.engine, err
}

// Close removes all that the run made.
func (h *Host) Close() error {
	if h.space == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), cleanUpLimit)
	defer cancel()
	var err error
	if h.engine != nil {
		err = h.engine.Close(ctx)
	}
	_, left := h.clear(ctx, h.space)
	h.space, h.engine = nil, nil
	return errors.Join(err, left)
}
