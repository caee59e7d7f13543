package testcontainers_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/testcontainers"
)

func TestCleanRemovesOneRunAndNoOther(t *testing.T) {
	t.Parallel()
	dead, live := newRun(t, testcontainers.Options{}), newRun(t, testcontainers.Options{})
	check(t, dead.launch(toy(2)).Pause(t.Context(), 1))
	survivor := live.launch(toy(1))
	made, others := dead.parts(), live.parts()

	removed := must(testcontainers.Clean(t.Context(), dead.space.Dir))(t)
	slices.Sort(removed)
	if len(made) != 6 || !slices.Equal(removed, made) || len(dead.parts()) > 0 {
		t.Errorf("removed %v of %v, and left %v", removed, made, dead.parts())
	}
	if !slices.Equal(live.parts(), others) {
		t.Errorf("the other run has %v left of %v", live.parts(), others)
	}
	survivor.expect(0, "read setups", "once")
}

func TestCloseRemovesClustersThatAreStillOpen(t *testing.T) {
	t.Parallel()
	r := newRun(t, testcontainers.Options{})
	must(r.Launch(t.Context(), toy(1)))(t)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	check(t, r.Close(ended))
}

func TestCloseOfAnUnusedEngineTouchesNoFile(t *testing.T) {
	r := newRun(t, testcontainers.Options{})
	other := filepath.Join(r.space.Dir, "engine.json")
	check(t, os.WriteFile(other, []byte("someone else's"), 0o600))
	check(t, r.Close(t.Context()))
	must(os.Stat(other))(t)
}

func TestCleanNeedsNoEngineForARunThatUsedNone(t *testing.T) {
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "none.sock"))
	if removed, err := testcontainers.Clean(t.Context(), t.TempDir()); removed != nil || err != nil {
		t.Errorf("got %v, %v", removed, err)
	}
}

func TestCleanKeepsTheNoteUntilItHasDoneItsWork(t *testing.T) {
	dir := t.TempDir()
	note, host := filepath.Join(dir, "engine.json"), "unix://"+filepath.ToSlash(dir)+"/none.sock"
	for text, want := range map[string]string{
		`{"host": "` + host + `", "owner": "x"}`: "gone for good",
		`{"host": "` + host + `"}`:               "damaged",
	} {
		check(t, os.WriteFile(note, []byte(text), 0o600))
		_, err := testcontainers.Clean(t.Context(), dir)
		wantError(t, err, want)
		must(os.Stat(note))(t)
	}
}

func TestFailedLaunchSaysWhyAndLeavesNothing(t *testing.T) {
	t.Parallel()
	r := newRun(t, testcontainers.Options{})
	_, err := r.Launch(t.Context(), withRecipe(toy(3), func(recipe *backends.Recipe) {
		recipe.Setup = [][]string{{"sh", "-c", `echo "cannot use $PASSWORD" >&2; exit 3`}}
	}))
	wantError(t, err, "sh: exit status 3", "cannot use xxxxx")
}

func TestBrokerThatCannotStartSaysWhyInItsLog(t *testing.T) {
	t.Parallel()
	c := newRun(t, testcontainers.Options{}).launch(withRecipe(toy(1), func(recipe *backends.Recipe) {
		recipe.Command = []string{"/absent/broker"}
	}))
	eventually(t, "the node to end and name the cause", func() bool {
		return !c.Running(t.Context(), 0) && strings.Contains(c.Log(t.Context(), 0), "/absent/broker")
	})
}

func TestCancelledLaunchLeavesNothing(t *testing.T) {
	t.Parallel()
	r := newRun(t, testcontainers.Options{})
	endless := withRecipe(toy(2), func(recipe *backends.Recipe) { recipe.Setup = [][]string{{"sleep", "600"}} })
	for after := 5 * time.Millisecond; after < 3*time.Second; after *= 3 {
		ctx, cancel := context.WithTimeout(t.Context(), after)
		_, err := r.Launch(ctx, endless)
		cancel()
		if left := r.parts(); !errors.Is(err, context.DeadlineExceeded) || len(left) > 0 {
			t.Errorf("cancelled after %s: got %v, and %v is left", after, err, left)
		}
	}
}
