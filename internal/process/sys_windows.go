package process

import "syscall"

func guardianAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func brokerAttributes(int) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{}
	dieWithParent(attributes)
	return attributes
}

func reapOrphans() {}
