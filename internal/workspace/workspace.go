// Package workspace gives each run a folder for its brokers' data, and tells live runs from dead ones.
package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const lockName = "lock"

// CacheDir is where installed brokers and running brokers' data live.
func CacheDir() (string, error) {
	if dir := os.Getenv("MQBENCH_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	// Root runs brokers as another user, who cannot enter root's home.
	if os.Geteuid() == 0 {
		return "/var/cache/mqbench", nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder: %w; set MQBENCH_CACHE", err)
	}
	return filepath.Join(dir, "mqbench"), nil
}

// Root is the folder that holds the workspaces.
func Root() (string, error) {
	cache, err := CacheDir()
	return filepath.Join(cache, "runs"), err
}

// Workspace is one run's folder. Its owner holds a lock on it, which the system frees when the
// owner dies.
type Workspace struct {
	// ID is ten of a-z and 0-9.
	ID   string
	Dir  string
	lock *flock.Flock
}

// New makes a workspace under root.
func New(root string) (*Workspace, error) {
	release, err := lockRoot(root)
	if err != nil {
		return nil, err
	}
	defer release()
	id := strings.ToLower(rand.Text()[:10])
	if err := MkdirOpen(filepath.Join(root, id)); err != nil {
		return nil, err
	}
	return claim(root, id)
}

// Abandoned takes over the workspaces under root whose runs are dead. The caller frees what they
// name, then closes them.
func Abandoned(root string) ([]*Workspace, error) {
	release, err := lockRoot(root)
	if err != nil {
		return nil, err
	}
	defer release()
	locks, err := filepath.Glob(filepath.Join(root, "??????????", lockName))
	if err != nil {
		return nil, err
	}
	var dead []*Workspace
	for _, lock := range locks {
		if w, err := claim(root, filepath.Base(filepath.Dir(lock))); err == nil {
			dead = append(dead, w)
		}
	}
	return dead, nil
}

// lockRoot keeps Abandoned from seeing a workspace before its owner has locked it.
func lockRoot(root string) (release func(), err error) {
	if err := MkdirOpen(root); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(root, lockName))
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

func claim(root, id string) (*Workspace, error) {
	w := &Workspace{ID: id, Dir: filepath.Join(root, id)}
	w.lock = flock.New(filepath.Join(w.Dir, lockName))
	locked, err := w.lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("%s belongs to a live run", w.Dir)
	}
	return w, err
}

// Folder makes a new folder in the workspace.
func (w *Workspace) Folder(prefix string) (string, error) {
	dir, err := os.MkdirTemp(w.Dir, prefix)
	if err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o755)
}

// Close removes the workspace.
func (w *Workspace) Close() error {
	return errors.Join(w.lock.Close(), os.RemoveAll(w.Dir))
}

// Keep gives the workspace up without removing it, so that a later clean-up tries again.
func (w *Workspace) Keep() error { return w.lock.Close() }

// MkdirOpen makes a folder and its parents that a broker's user can enter, whatever the umask.
func MkdirOpen(dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if err := MkdirOpen(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return os.Chmod(dir, 0o755)
}
