package process

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptOrphans keeps processes that daemonise below the guardian.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// dieWithParent covers the guardian being killed too.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
