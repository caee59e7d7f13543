// Package meter reads what a broker uses from /proc and its data folder, so that both launchers
// count alike.
package meter

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"mqbench/backends"
)

// clockTick is the unit of CPU time in /proc on every architecture that Go supports.
const clockTick = 10 * time.Millisecond

// Processes adds up one node's processes, parents first. It counts exited processes through their
// parents' counters, and shared memory once. Memory leaves out the page cache.
func Processes(procs []procfs.Proc) backends.Usage {
	var usage backends.Usage
	var shared uint64
	for _, proc := range procs {
		// A process that exits now reads as zero, and its parent has its counters next time.
		stat, _ := proc.Stat()
		status, _ := proc.NewStatus()
		io, _ := proc.IO()
		usage.CPU += time.Duration(int(stat.UTime+stat.STime)+stat.CUTime+stat.CSTime) * clockTick
		usage.WrittenBytes += int64(io.WriteBytes)
		usage.MemoryBytes += int64(status.RssAnon)
		shared = max(shared, status.RssShmem)
	}
	usage.MemoryBytes += int64(shared)
	return usage
}

// MachineWritten is what this machine has sent to its disks, and has yet to send. It is 0 if the
// system does not tell.
func MachineWritten() int64 {
	stats, _ := os.ReadFile("/proc/vmstat")
	page := int64(os.Getpagesize())
	units := map[string]int64{"pgpgout": 1024, "nr_dirty": page}
	var total int64
	for line := range strings.Lines(string(stats)) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), " "); units[name] > 0 {
			count, _ := strconv.ParseInt(value, 10, 64)
			total += count * units[name]
		}
	}
	return total
}

// FolderBytes is the disk space that a folder's contents take.
func FolderBytes(dir string) int64 {
	var total int64
	// Brokers delete files all the time, so errors are expected.
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				total += diskBytes(info)
			}
		}
		return nil
	})
	return total
}
