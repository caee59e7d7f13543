//go:build unix

package process

import (
	"errors"
	"syscall"
)

// guardianAttributes keep the terminal's Ctrl-C from the broker: mqbench saves first, then stops it.
func guardianAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func brokerAttributes(uid int) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{}
	if uid != 0 {
		attributes.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}
	}
	dieWithParent(attributes)
	return attributes
}

// reapOrphans returns once every process below this one is gone, and has freed its ports and files.
func reapOrphans() {
	for {
		if _, err := syscall.Wait4(-1, nil, 0, nil); err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}
