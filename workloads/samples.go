package workloads

import (
	"os"
	"path/filepath"
	"strings"
)

// The limits on a workload's samples, all of which are held in memory.
const (
	maxSamples     = 10_000
	maxSampleBytes = Size(256 << 20)
)

// findSamples turns files, folders and patterns into files, each with the size of its message.
func findSamples(patterns []string) (files []string, sizes []Size, err error) {
	var total Size
	for _, pattern := range patterns {
		before := len(files)
		for _, path := range candidates(pattern) {
			info, err := os.Stat(path)
			if err != nil {
				return nil, nil, refuse("samples", "%v", err)
			}
			if !info.Mode().IsRegular() {
				continue
			}
			files, sizes = append(files, path), append(sizes, max(Size(info.Size()), MinSize))
			if total += Size(info.Size()); len(files) > maxSamples || total > maxSampleBytes {
				return nil, nil, refuse("samples", "over the limit of %d files or %s in all", maxSamples, maxSampleBytes)
			}
		}
		if len(files) == before {
			return nil, nil, refuse("samples", "found no file at %s", pattern)
		}
	}
	return files, sizes, nil
}

// candidates lists the path itself, a folder's visible entries, or a pattern's matches.
func candidates(pattern string) []string {
	info, err := os.Stat(pattern)
	if err != nil {
		matches, _ := filepath.Glob(pattern) // A malformed pattern matches nothing.
		return matches
	}
	if !info.IsDir() {
		return []string{pattern}
	}
	var paths []string
	entries, _ := os.ReadDir(pattern) // So does a folder that cannot be read.
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(pattern, entry.Name()))
		}
	}
	return paths
}
