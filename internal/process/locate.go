package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"mqbench/backends"
	"mqbench/internal/workspace"
)

// Locate finds a broker's home: in the cache, or else where the system's packages put it.
func Locate(install backends.Install) (string, error) {
	if install.Embedded {
		return os.Executable()
	}
	programs, err := programsDir()
	if err != nil {
		return "", err
	}
	homes := []string{filepath.Join(programs, install.Name)}
	for _, pattern := range install.SystemHomes {
		matches, _ := filepath.Glob(pattern)
		slices.Reverse(matches) // The newest version first.
		homes = append(homes, matches...)
	}
	found := slices.IndexFunc(homes, func(home string) bool {
		proof, _ := filepath.Glob(filepath.Join(home, install.Proof))
		return len(proof) > 0
	})
	if found < 0 {
		return "", fmt.Errorf("%s is not installed", install.Name)
	}
	for _, tool := range install.Tools {
		if !hasTool(programs, tool) {
			return "", fmt.Errorf("%s needs %s, which is not on the PATH", install.Name, tool)
		}
	}
	return homes[found], nil
}

func programsDir() (string, error) {
	cache, err := workspace.CacheDir()
	return filepath.Join(cache, "programs"), err
}

// toolsDir holds the Java that scripts/install-brokers adds where the system has none that will do.
func toolsDir(programs string) string { return filepath.Join(programs, "java", "bin") }

func hasTool(programs, tool string) bool {
	_, inCache := exec.LookPath(filepath.Join(toolsDir(programs), tool))
	_, onPath := exec.LookPath(tool)
	return inCache == nil || onPath == nil
}
