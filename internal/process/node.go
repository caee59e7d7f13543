package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"

	"mqbench/backends"
	"mqbench/internal/workspace"
)

// nobody runs the brokers of root. PostgreSQL refuses root, and no broker needs it.
const nobody = 65534

// node is one broker process with its folders.
type node struct {
	site    backends.Site
	recipe  backends.Recipe
	logPath string
	// uid is 0 to stay the current user.
	uid int

	mu      sync.Mutex
	current *guardian
}

// guardian is the handle of a running guardian process.
type guardian struct {
	pid     int
	control io.WriteCloser
	// done closes when the guardian and all below it are gone. err is set by then.
	done chan struct{}
	err  error
}

// prepare writes the recipe's files and hands the node's folders to its user.
func (n *node) prepare() error {
	for name, content := range n.recipe.Files {
		path := filepath.Join(n.site.Config, name)
		if err := workspace.MkdirOpen(filepath.Dir(path)); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return err
		}
	}
	for _, dir := range []string{n.site.Config, n.site.Data, n.site.Scratch} {
		if err := errors.Join(workspace.MkdirOpen(dir), os.Chmod(dir, 0o700), n.handOver(dir)); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) handOver(dir string) error {
	if n.uid == 0 {
		return nil
	}
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, n.uid, n.uid))
	})
}

func (n *node) setUp(ctx context.Context) error {
	for _, command := range n.recipe.Setup {
		g, err := n.spawn(command)
		if err != nil {
			return err
		}
		if err := g.wait(ctx); err != nil {
			return err
		}
		if g.err != nil {
			return fmt.Errorf("%s: %w", filepath.Base(command[0]), g.err)
		}
	}
	return nil
}

func (n *node) spawn(command []string) (*guardian, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	programs, err := programsDir()
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(n.logPath, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()

	cmd := exec.Command(self, command...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = n.site.Data, log, log, guardianAttributes()
	cmd.Env = []string{
		"PATH=" + toolsDir(programs) + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + n.site.Data,
		guardVariable + "=" + strconv.Itoa(n.uid),
	}
	for name, value := range n.recipe.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	g := &guardian{done: make(chan struct{})}
	if g.control, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g.pid = cmd.Process.Pid
	go func() {
		g.err = cmd.Wait()
		close(g.done)
	}()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.current = g
	return g, nil
}

// running returns the node's guardian, or nil if the node is down.
func (n *node) running() *guardian {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.current == nil {
		return nil
	}
	select {
	case <-n.current.done:
		return nil
	default:
		return n.current
	}
}

func (n *node) stop(ctx context.Context) error {
	g := n.running()
	if g == nil {
		return nil
	}
	if _, err := g.control.Write([]byte{byte(cmp.Or(n.recipe.StopSignal, syscall.SIGTERM))}); err != nil {
		return err
	}
	return g.wait(ctx)
}

func (n *node) kill(ctx context.Context) error {
	g := n.running()
	if g == nil {
		return nil
	}
	_ = g.control.Close() // Wait closes it too, if the broker has just died.
	return g.wait(ctx)
}

func (g *guardian) wait(ctx context.Context) error {
	select {
	case <-g.done:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("waiting for the process to end: %w", context.Cause(ctx))
	}
}

func (n *node) logTail() string {
	log, err := os.Open(n.logPath)
	if err != nil {
		return ""
	}
	defer func() { _ = log.Close() }()
	size, _ := log.Seek(0, io.SeekEnd)
	tail := make([]byte, min(size, backends.LogBytes))
	read, _ := log.ReadAt(tail, size-int64(len(tail)))
	return string(tail[:read])
}
