package runner

import (
	"runtime"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/host"
	"github.com/shirou/gopsutil/v4/mem"

	"mqbench/internal/workspace"
	"mqbench/results"
)

// Machine describes this machine. What the system does not tell stays empty.
func Machine() results.Machine {
	m := results.Machine{OS: runtime.GOOS, Arch: runtime.GOARCH, Cores: runtime.NumCPU(), Go: runtime.Version()}
	m.Kernel, _ = host.KernelVersion()
	if cpus, err := cpu.Info(); err == nil && len(cpus) > 0 {
		m.CPU = cpus[0].ModelName
	}
	if memory, err := mem.VirtualMemory(); err == nil {
		m.MemoryBytes = int64(memory.Total)
	}
	if cache, err := workspace.CacheDir(); err == nil {
		m.FileSystem = fileSystem(cache)
	}
	return m
}
