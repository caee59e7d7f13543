package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyDeadRunsAreAbandoned(t *testing.T) {
	root := t.TempDir()
	live, liveErr := New(root)
	dead, deadErr := New(root)
	if err := errors.Join(liveErr, deadErr, dead.Keep(), os.Mkdir(filepath.Join(root, "not-my-dir"), 0o755)); err != nil {
		t.Fatal(err)
	}
	defer live.Close()
	found, err := Abandoned(root)
	if err != nil || len(found) != 1 || found[0].Dir != dead.Dir {
		t.Fatalf("found %v, %v", found, err)
	}
	if again, _ := Abandoned(root); len(again) != 0 {
		t.Error("two cleaners took the same workspace")
	}
	if err := found[0].Close(); err != nil {
		t.Error(err)
	}
}
