// Package scratch makes throwaway file systems that can lose power or fill up: an ext4 image on a
// loop device.
package scratch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"mqbench/backends"
	"mqbench/internal/workspace"
)

// A disk is a folder with these in it.
const (
	folderPrefix = "disk"
	imageName    = "image"
	mountName    = "mnt"
)

// Root runs this binary with the arguments as root, for a user who is not. It is nil for root.
type Root func(ctx context.Context, args ...string) error

// helperArgument makes this binary do one step that needs root, and exit.
const helperArgument = "--scratch-step"

var steps = map[string]func(dir string) error{"mount": mount, "cut": cut, "unmount": unmount}

// The hook is here and not in main, so that test binaries can be the helper too.
func init() {
	if len(os.Args) == 4 && os.Args[1] == helperArgument && steps[os.Args[2]] != nil {
		if err := steps[os.Args[2]](os.Args[3]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
}

// Disk is one scratch file system.
type Disk struct {
	dir  string
	root Root
}

// Possible returns an Unsupported error if this machine cannot make a disk, even as root.
func Possible() error {
	if _, err := os.Stat(loopControl); err != nil {
		return backends.Unsupported("needs Linux with loop devices")
	}
	_, err := mkfs()
	return err
}

func mkfs() (string, error) {
	// An ordinary user's PATH often lacks sbin.
	for _, name := range []string{"mkfs.ext4", "/sbin/mkfs.ext4"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", backends.Unsupported("needs mkfs.ext4, from e2fsprogs")
}

// New makes and mounts a disk in the workspace. Its image takes space only as it is written.
func New(ctx context.Context, space *workspace.Workspace, bytes int64, root Root) (*Disk, error) {
	dir, err := space.Folder(folderPrefix)
	if err != nil {
		return nil, err
	}
	d := &Disk{dir: dir, root: root}
	if err := d.format(ctx, bytes); err != nil {
		return nil, errors.Join(fmt.Errorf("making a scratch disk: %w", err), d.Release(context.WithoutCancel(ctx)))
	}
	return d, nil
}

func (d *Disk) format(ctx context.Context, bytes int64) error {
	program, err := mkfs()
	if err != nil {
		return err
	}
	image := filepath.Join(d.dir, imageName)
	if err := errors.Join(os.WriteFile(image, nil, 0o600), os.Truncate(image, bytes), os.Mkdir(d.mountPoint(), 0o755)); err != nil {
		return err
	}
	owner := "root_owner=" + strconv.Itoa(os.Getuid()) + ":" + strconv.Itoa(os.Getgid())
	// No blocks are reserved for root, so that full means full.
	if output, err := exec.CommandContext(ctx, program, "-q", "-F", "-m", "0", "-b", "4096", "-E", owner, image).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	if err := d.do(ctx, "mount"); err != nil {
		return err
	}
	return workspace.MkdirOpen(d.DataDir())
}

func (d *Disk) mountPoint() string { return filepath.Join(d.dir, mountName) }

// DataDir is an empty folder on the disk.
func (d *Disk) DataDir() string { return filepath.Join(d.mountPoint(), "data") }

func (d *Disk) do(ctx context.Context, step string) error {
	if d.root == nil {
		return steps[step](d.dir)
	}
	return d.root(ctx, helperArgument, step, d.dir)
}

// Cut takes the disk offline and drops all that was not synced. Whoever writes to it is frozen first.
func (d *Disk) Cut(ctx context.Context) error {
	if err := d.do(ctx, "cut"); err != nil {
		return err
	}
	if os.WriteFile(filepath.Join(d.mountPoint(), "after-cut"), nil, 0o600) == nil {
		return errors.New("the disk still takes writes after the cut")
	}
	return nil
}

// Remount brings a disk back after a cut, once nothing uses it.
func (d *Disk) Remount(ctx context.Context) error {
	if err := d.do(ctx, "unmount"); err != nil {
		return err
	}
	return d.do(ctx, "mount")
}

func (d *Disk) filler() string { return filepath.Join(d.mountPoint(), "filler") }

// Fill takes all the space that is free now.
func (d *Disk) Fill() error {
	if info, err := os.Lstat(d.mountPoint()); err != nil || !info.IsDir() || !d.mounted() {
		return errors.New("refusing to fill a disk that is not the scratch disk")
	}
	filler, err := os.OpenFile(d.filler(), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(fill(filler), filler.Close())
}

// Sync writes out all that is waiting for the disk.
func (d *Disk) Sync() error { return Sync(d.mountPoint()) }

// Free gives back what Fill took.
func (d *Disk) Free() error { return os.Remove(d.filler()) }

// Release unmounts the disk, which frees its loop device, and removes it.
func (d *Disk) Release(ctx context.Context) error {
	if d.mounted() {
		if err := d.do(ctx, "unmount"); err != nil {
			return fmt.Errorf("unmounting %s: %w", d.mountPoint(), err)
		}
	}
	return os.RemoveAll(d.dir)
}

// Left finds the disks in the workspace of a dead run.
func Left(space *workspace.Workspace, root Root) []*Disk {
	var disks []*Disk
	names, _ := fs.Glob(os.DirFS(space.Dir), folderPrefix+"*")
	for _, name := range names {
		disks = append(disks, &Disk{dir: filepath.Join(space.Dir, name), root: root})
	}
	return disks
}
