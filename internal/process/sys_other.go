//go:build !linux

package process

import "syscall"

func adoptOrphans() {}

func dieWithParent(*syscall.SysProcAttr) {}
