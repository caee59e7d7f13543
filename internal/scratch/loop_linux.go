package scratch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

const (
	loopControl = "/dev/loop-control"
	loopMajor   = 7
	// shutDown is EXT4_IOC_SHUTDOWN. With noLogFlush it writes neither data nor the journal.
	shutDown   = 0x8004587d
	noLogFlush = 2
)

func mount(dir string) error {
	image, err := os.OpenFile(filepath.Join(dir, imageName), os.O_RDWR|unix.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer func() { _ = image.Close() }()
	device, err := attach(image)
	if err != nil {
		return fmt.Errorf("attaching a loop device: %w", err)
	}
	defer func() { _ = device.Close() }()
	return os.NewSyscallError("mount",
		unix.Mount(device.Name(), filepath.Join(dir, mountName), "ext4", unix.MS_NOSUID|unix.MS_NODEV, "noinit_itable"))
}

// attach returns a loop device that the kernel frees by itself once it is neither open nor mounted.
func attach(image *os.File) (*os.File, error) {
	control, err := os.OpenFile(loopControl, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = control.Close() }()
	config := unix.LoopConfig{Fd: uint32(image.Fd()), Info: unix.LoopInfo64{Flags: unix.LO_FLAGS_AUTOCLEAR}}
	// Another program may take a free device first.
	for range 20 {
		number, err := unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)
		if err != nil {
			return nil, err
		}
		device, err := os.OpenFile("/dev/loop"+strconv.Itoa(number), os.O_RDWR, 0)
		if err != nil {
			return nil, err
		}
		if err = unix.IoctlLoopConfigure(int(device.Fd()), &config); err == nil {
			return device, nil
		}
		if _ = device.Close(); !errors.Is(err, unix.EBUSY) {
			return nil, err
		}
	}
	return nil, unix.EBUSY
}

func unmount(dir string) (err error) {
	// A killed container or a look at the data's size can hold the mount for a moment.
	for range 100 {
		if err = unix.Unmount(filepath.Join(dir, mountName), unix.UMOUNT_NOFOLLOW); !errors.Is(err, unix.EBUSY) {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return os.NewSyscallError("unmount", err)
}

func (d *Disk) mounted() bool {
	mounted, err := mountinfo.Mounted(d.mountPoint())
	// A disk that was cut answers with errors.
	return mounted || err != nil && !errors.Is(err, os.ErrNotExist)
}

// cut would take any other ext4 or XFS file system offline too, so it uses the very descriptor
// that openOwn has checked.
func cut(dir string) error {
	root, err := openOwn(dir)
	if err != nil {
		return fmt.Errorf("refusing to cut the power: %w", err)
	}
	defer func() { _ = root.Close() }()
	return os.NewSyscallError("shutdown", unix.IoctlSetPointerInt(int(root.Fd()), shutDown, noLogFlush))
}

// openOwn opens the disk's mount point, and proves from the descriptor that it is on a loop device
// backed by the disk's own image.
func openOwn(dir string) (*os.File, error) {
	root, err := os.OpenFile(filepath.Join(dir, mountName), os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err := backedBy(root, filepath.Join(dir, imageName)); err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return root, nil
}

func backedBy(root *os.File, imagePath string) error {
	var mounted, image unix.Stat_t
	if err := errors.Join(unix.Fstat(int(root.Fd()), &mounted), unix.Lstat(imagePath, &image)); err != nil {
		return err
	}
	if unix.Major(mounted.Dev) != loopMajor {
		return fmt.Errorf("%s is not on a loop device", root.Name())
	}
	device, err := os.Open("/dev/loop" + strconv.Itoa(int(unix.Minor(mounted.Dev))))
	if err != nil {
		return err
	}
	defer func() { _ = device.Close() }()
	var node unix.Stat_t
	status, err := unix.IoctlLoopGetStatus64(int(device.Fd()))
	if err := errors.Join(err, unix.Fstat(int(device.Fd()), &node)); err != nil {
		return err
	}
	if node.Rdev != mounted.Dev || status.Device != image.Dev || status.Inode != image.Ino {
		return fmt.Errorf("%s is on a loop device that this run did not make", root.Name())
	}
	return nil
}

// fill allocates without writing, so it takes no space from the file system that holds the image.
func fill(filler *os.File) error {
	for piece := int64(1 << 30); piece >= 4096; {
		info, err := filler.Stat()
		if err != nil {
			return err
		}
		if err = unix.Fallocate(int(filler.Fd()), 0, info.Size(), piece); errors.Is(err, unix.ENOSPC) {
			piece /= 8
		} else if err != nil && !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("fallocate", err)
		}
	}
	return nil
}

// Sync writes out all that is waiting for the file system that holds dir.
func Sync(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(unix.Syncfs(int(folder.Fd())), folder.Close())
}
