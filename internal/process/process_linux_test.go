package process

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"mqbench/backends"
	"mqbench/internal/workspace"
)

// launchScript runs a shell script as a broker, and waits until it has printed "up".
func launchScript(t *testing.T, recipe backends.Recipe) (*cluster, error) {
	root, _ := workspace.Root()
	space, err := workspace.New(root)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = space.Close() })
	launched, err := Launch(t.Context(), space, backends.Launch{Nodes: 1, Program: backends.Program{
		Install: backends.Install{Name: "sh", SystemHomes: []string{"/bin"}, Proof: "sh"},
		Recipe:  func(backends.Site) backends.Recipe { return recipe },
	}})
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(time.Minute); !strings.Contains(launched.Log(t.Context(), 0), "up"); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the script did not start")
		}
	}
	return launched.(*cluster), nil
}

func shell(script string) []string { return []string{"sh", "-c", script} }

func TestAKillReachesProcessesThatDetached(t *testing.T) {
	c, err := launchScript(t, backends.Recipe{Command: shell(`(setsid sleep 600 &); sleep 600 & echo "up as $(id -u)"; wait`)})
	if err != nil {
		t.Fatal(err)
	}
	tree := descendants(c.nodes[0].running().pid)
	if len(tree) != 3 || strings.Contains(c.Log(t.Context(), 0), "as 0\n") {
		t.Errorf("%d processes, and the log says %q", len(tree), c.Log(t.Context(), 0))
	}
	if err := c.Pause(t.Context(), 0); err != nil {
		t.Error(err)
	}
	if err := c.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, p := range tree {
		if alive, _ := process.PidExists(p.Pid); alive {
			t.Errorf("process %d survived", p.Pid)
		}
	}
	if _, err := os.Stat(c.dir); err == nil {
		t.Error("the data stayed")
	}
}

func TestAFailedSetUpShowsItsLog(t *testing.T) {
	_, err := launchScript(t, backends.Recipe{Setup: [][]string{shell("echo no such locale; exit 3")}})
	if err == nil || !strings.Contains(err.Error(), "no such locale") {
		t.Errorf("got %v", err)
	}
}
