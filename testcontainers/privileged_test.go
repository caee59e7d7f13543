package testcontainers_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"mqbench/testcontainers"
)

func shell(t *testing.T, script, dir string) {
	t.Helper()
	if output, err := exec.Command("sh", "-ec", script, dir).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", script, err, output)
	}
}

// ownMount makes a folder that is a mount of its own, with the given propagation.
func ownMount(t *testing.T, r run, propagation string) string {
	dir := must(r.space.Folder("m"))(t)
	shell(t, `mount --bind --make-`+propagation+` "$0" "$0"`, dir)
	t.Cleanup(func() { shell(t, `umount --recursive "$0"`, dir) })
	return dir
}

func TestHelperMountsALoopFileSystemThatABrokerUses(t *testing.T) {
	needRoot(t)
	ctx, r := t.Context(), newRun(t, testcontainers.Options{})
	dir := ownMount(t, r, "shared")
	shell(t, `cd "$0"; truncate -s 32M disk; mkfs.ext4 -q disk; mkdir mounted`, dir)
	helper := func(script string) string {
		output, err := r.Privileged(ctx, debian, dir, "shell", `cd "$0"; `+script, dir)
		if errors.Is(err, errors.ErrUnsupported) {
			t.Skip(err)
		}
		check(t, err)
		return output
	}
	if output := helper(`mount -o loop disk mounted; mkdir mounted/data; id -u`); output != "0\n" {
		t.Errorf("the helper wrote %q", output)
	}
	launch := toy(1)
	launch.DataDirs = []string{filepath.Join(dir, "mounted", "data")}
	c, note := r.launch(launch), filepath.Join(launch.DataDirs[0], "note")
	c.expect(0, "write note kept", "ok")
	if usage := must(c.Usage(ctx))(t); usage.DataBytes == 0 || string(must(os.ReadFile(note))(t)) != "kept" {
		t.Errorf("the broker's data is not in its folder: %+v", usage)
	}

	check(t, c.Kill(ctx, 0))
	helper(`umount mounted`)
	if _, err := os.Stat(note); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the file system is still mounted here: %v", err)
	}
	eventually(t, "the loop device to be free", func() bool {
		return len(must(exec.Command("losetup", "--associated", filepath.Join(dir, "disk")).Output())(t)) == 0
	})
	helper(`mount -o loop disk mounted`)
	check(t, c.Start(ctx, 0))
	c.expect(0, "read note", "kept")

	_, err := r.Privileged(ctx, debian, dir, "shell", "echo no luck; exit 1")
	wantError(t, err, "exit status 1", "no luck")
}

func TestHelperIsRefusedWhereItsMountsCouldNotBeSeen(t *testing.T) {
	needRoot(t)
	near, distant := newRun(t, testcontainers.Options{}), newRun(t, testcontainers.Options{Distant: true})
	dir := ownMount(t, near, "private")
	for _, r := range []run{near, distant} {
		if _, err := r.Privileged(t.Context(), debian, dir, "shell", "true"); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("got %v, want Unsupported", err)
		}
	}
}
