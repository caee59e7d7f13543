//go:build unix

package meter

import (
	"io/fs"
	"syscall"
)

// diskBytes leaves out the holes in sparse files.
func diskBytes(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Blocks * 512 }
