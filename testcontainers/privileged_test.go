package testcontainers_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"mqbench/internal/scratch"
	"mqbench/testcontainers"
)

func shell(t *testing.T, script, dir string) {
	t.Helper()
	if output, err := exec.Command("sh", "-ec", script, dir).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", script, err, output)
	}
}

// share makes a folder a mount of its own, with the given propagation.
func share(t *testing.T, dir, propagation string) {
	shell(t, `mount --bind --make-`+propagation+` "$0" "$0"`, dir)
	t.Cleanup(func() { shell(t, `umount --recursive "$0"`, dir) })
}

func TestHelperIsRootAndSaysWhyItFailed(t *testing.T) {
	needRoot(t)
	r := newRun(t, testcontainers.Options{})
	share(t, r.space.Dir, "shared")
	output, err := r.Privileged(t.Context(), debian, r.space.Dir, "shell", "id -u")
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	if output != "0\n" || err != nil {
		t.Errorf("got %q, %v", output, err)
	}
	_, err = r.Privileged(t.Context(), debian, r.space.Dir, "shell", "echo no luck; exit 1")
	wantError(t, err, "exit status 1", "no luck")
}

func TestHelperIsRefusedWhereItsMountsCouldNotBeSeen(t *testing.T) {
	needRoot(t)
	near, distant := newRun(t, testcontainers.Options{}), newRun(t, testcontainers.Options{Distant: true})
	dir := near.space.Dir
	share(t, dir, "private")
	for _, r := range []run{near, distant} {
		if _, err := r.Privileged(t.Context(), debian, dir, "shell", "true"); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("got %v, want Unsupported", err)
		}
	}
}

func TestHelperCutsThePowerOfAContainer(t *testing.T) {
	if err := scratch.Possible(); err != nil {
		t.Skip(err)
	}
	ctx, r := t.Context(), newRun(t, testcontainers.Options{})
	if os.Geteuid() == 0 {
		share(t, r.space.Dir, "shared")
	}
	disk, err := scratch.New(ctx, r.space, 64<<20, func(ctx context.Context, args ...string) error {
		_, err := r.Privileged(ctx, debian, r.space.Dir, args...)
		return err
	})
	if errors.Is(err, errors.ErrUnsupported) {
		t.Skip(err)
	}
	check(t, err)
	t.Cleanup(func() { check(t, disk.Release(context.Background())) })
	launch := toy(1)
	launch.DataDirs = []string{disk.DataDir()}
	c := r.launch(launch)
	c.expect(0, "write synced kept", "ok")
	check(t, os.WriteFile(filepath.Join(disk.DataDir(), "unsynced"), []byte("doomed"), 0o644))
	c.expect(0, "read unsynced", "doomed")
	if usage := must(c.Usage(ctx))(t); usage.DataBytes == 0 {
		t.Errorf("got %+v, want the size of the data folder", usage)
	}

	check(t, errors.Join(c.Pause(ctx, 0), disk.Cut(ctx), c.Kill(ctx, 0), disk.Remount(ctx), c.Start(ctx, 0)))
	c.expect(0, "read synced", "kept")
	if c.ask(0, "read unsynced") == "doomed" {
		t.Error("a file that was never synced outlived the cut")
	}
}
