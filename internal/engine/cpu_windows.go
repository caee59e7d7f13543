package engine

import (
	"os"

	"github.com/shirou/gopsutil/v4/process"
)

// ownCPU is in seconds.
func ownCPU() float64 {
	times, err := (&process.Process{Pid: int32(os.Getpid())}).Times()
	if err != nil {
		return 0
	}
	return times.User + times.System
}
