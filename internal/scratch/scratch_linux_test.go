package scratch

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mqbench/internal/brokertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDisk(t *testing.T) *Disk {
	if os.Geteuid() != 0 || Possible() != nil {
		brokertest.Missing(t, "needs root, loop devices and mkfs.ext4")
	}
	disk, err := New(t.Context(), brokertest.Workspace(t), 64<<20, nil)
	must(t, err)
	t.Cleanup(func() { must(t, disk.Release(t.Context())) })
	return disk
}

func TestACutDropsExactlyWhatWasNotSynced(t *testing.T) {
	disk := newDisk(t)
	path := filepath.Join(disk.DataDir(), "log")
	file, err := os.Create(path)
	must(t, err)
	_, err = file.WriteString("synced")
	must(t, errors.Join(err, disk.Sync()))
	_, err = file.WriteString(" and only written")
	must(t, errors.Join(err, disk.Cut(t.Context())))
	_ = file.Close()
	must(t, disk.Remount(t.Context()))
	if content, err := os.ReadFile(path); string(content) != "synced" {
		t.Errorf("after the cut the file holds %q, %v", content, err)
	}
}

// Both file systems here are scratch disks, so a guard that failed would harm nothing.
func TestTheCutRefusesAnotherDisk(t *testing.T) {
	other := newDisk(t)
	for name, image := range map[string]string{"a plain folder": "", "a link to the other disk": other.mountPoint()} {
		dir, err := os.MkdirTemp(other.DataDir(), "")
		must(t, errors.Join(err, os.WriteFile(filepath.Join(dir, imageName), nil, 0o600)))
		if image == "" {
			must(t, os.Mkdir(filepath.Join(dir, mountName), 0o755))
		} else {
			must(t, os.Symlink(image, filepath.Join(dir, mountName)))
		}
		if err := cut(dir); err == nil || !strings.Contains(err.Error(), "refusing") {
			t.Errorf("%s: got %v", name, err)
		}
		if err := (&Disk{dir: dir}).Fill(); err == nil {
			t.Errorf("%s was filled", name)
		}
	}
	must(t, os.WriteFile(filepath.Join(other.DataDir(), "still-alive"), []byte("yes"), 0o600))
}

// This only checks: it never reaches the ioctl.
func TestTheGuardRefusesAFileSystemThatIsNoLoopDevice(t *testing.T) {
	dir := t.TempDir()
	must(t, errors.Join(os.Mkdir(filepath.Join(dir, mountName), 0o755), os.WriteFile(filepath.Join(dir, imageName), nil, 0o600)))
	if _, err := openOwn(dir); err == nil {
		t.Error("an ordinary folder passed for a scratch disk")
	}
}

func TestFillAndFree(t *testing.T) {
	disk := newDisk(t)
	write := func() error { return os.WriteFile(filepath.Join(disk.DataDir(), "log"), make([]byte, 64<<10), 0o600) }
	must(t, disk.Fill())
	if err := write(); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("writing to a full disk: %v", err)
	}
	must(t, disk.Free())
	must(t, write())
}

func TestReleaseFreesTheMountAndTheLoopDevice(t *testing.T) {
	disk := newDisk(t)
	must(t, disk.Cut(t.Context()))
	must(t, disk.Release(t.Context()))
	files, _ := filepath.Glob("/sys/block/loop*/loop/backing_file")
	for _, path := range append(files, "/proc/self/mountinfo") {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), disk.dir) {
			t.Errorf("%s still names the disk", path)
		}
	}
}
