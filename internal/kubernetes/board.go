package kubernetes

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"mqbench/internal/pace"
)

const noteFile = "note.json"

// board is a folder where pods leave notes for each other. It needs neither locks nor hard links,
// which some network file systems lack.
type board struct {
	dir  string
	poll time.Duration
}

// post leaves a note unless there is one of that name, and reports whether it did. A note is a
// folder, since a rename onto one that holds a file fails, and so only one pod's can succeed.
func (b board) post(name string, note any) (first bool, err error) {
	text, err := json.Marshal(note)
	if err != nil {
		return false, err
	}
	draft := filepath.Join(b.dir, "."+rand.Text())
	if err := os.MkdirAll(draft, 0o777); err != nil {
		return false, err
	}
	defer os.RemoveAll(draft)
	if err := os.WriteFile(filepath.Join(draft, noteFile), text, 0o666); err != nil {
		return false, err
	}
	err = os.Rename(draft, filepath.Join(b.dir, name))
	if errors.Is(err, fs.ErrExist) {
		return false, nil
	}
	return err == nil, err
}

func (b board) read(name string, note any) error {
	text, err := os.ReadFile(filepath.Join(b.dir, name, noteFile))
	if err != nil {
		return err
	}
	return json.Unmarshal(text, note)
}

// watch polls until done accepts the set of notes. It lists the folder, since NFS may go on
// saying that a name is absent for a minute.
func (b board) watch(ctx context.Context, done func(posted map[string]bool) bool) error {
	for {
		entries, err := os.ReadDir(b.dir)
		if err != nil {
			return err
		}
		posted := map[string]bool{}
		for _, entry := range entries {
			posted[entry.Name()] = true
		}
		if done(posted) {
			return nil
		}
		if err := pace.Sleep(ctx, b.poll); err != nil {
			return err
		}
	}
}

// beat changes the note's pulse until the context ends.
func (b board) beat(ctx context.Context, name string) {
	for pace.Sleep(ctx, 4*b.poll) == nil {
		_ = os.WriteFile(filepath.Join(b.dir, name, "pulse"), []byte(rand.Text()), 0o666) // The next beat tries again.
	}
}

// listen returns a test of whether the note's pulse has stood still for the limit, by this pod's clock.
func (b board) listen(name string, limit time.Duration) (silent func() bool) {
	last, since := "", time.Now()
	return func() bool {
		if pulse, err := os.ReadFile(filepath.Join(b.dir, name, "pulse")); err == nil && string(pulse) != last {
			last, since = string(pulse), time.Now()
		}
		return time.Since(since) > limit
	}
}
