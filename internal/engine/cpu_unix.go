//go:build unix

package engine

import "syscall"

// ownCPU is in seconds. /proc would give it only to the nearest 10 ms.
func ownCPU() float64 {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // It fails only on bad arguments.
	return float64(used.Utime.Nano()+used.Stime.Nano()) / 1e9
}
