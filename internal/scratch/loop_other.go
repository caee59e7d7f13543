//go:build !linux

package scratch

import (
	"errors"
	"os"
)

const loopControl = ""

func mount(string) error    { return errors.ErrUnsupported }
func unmount(string) error  { return errors.ErrUnsupported }
func cut(string) error      { return errors.ErrUnsupported }
func fill(*os.File) error   { return errors.ErrUnsupported }
func (*Disk) mounted() bool { return false }

// Sync does nothing where one file system cannot be synced alone.
func Sync(string) error { return nil }
