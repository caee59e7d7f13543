package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"mqbench/backends/backendtest"
	"mqbench/internal/brokertest"
	launcher "mqbench/internal/process"
	"mqbench/internal/scratch"
	"mqbench/results"
)

// underWay starts a long run with a cache of its own, and returns once its metrics show deliveries.
func underWay(t *testing.T, args ...string) (run *invocation, cache string) {
	port, reservation, err := launcher.ReservePort()
	if err != nil {
		t.Fatal(err)
	}
	defer reservation.Close()
	cache = brokertest.Workspace(t).Dir
	run = prepare(t, t.TempDir(), append([]string{
		"run", "-b", "nats", "--rate", "200", "--warmup", "0s", "--duration", "10m", "--out", "out", "--metrics", strconv.Itoa(port),
	}, args...)...)
	run.Env = append(run.Env, "MQBENCH_CACHE="+cache)
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = run.Process.Kill() })
	backendtest.Eventually(t, "deliveries", func(context.Context) error {
		response, err := http.Get("http://127.0.0.1:" + strconv.Itoa(port) + "/metrics")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		page, _ := io.ReadAll(response.Body)
		for line := range strings.Lines(string(page)) {
			if strings.HasPrefix(line, "mqbench_delivered_total") && !strings.HasSuffix(line, " 0\n") {
				return nil
			}
		}
		return errors.New(string(page))
	})
	return run, cache
}

// leftovers names the processes, mounts and folders of the runs under a cache.
func leftovers(cache string) (processes, rest []string) {
	all, _ := process.Processes()
	for _, p := range all {
		if dir, _ := p.Cwd(); strings.HasPrefix(dir, cache) {
			processes = append(processes, dir)
		}
	}
	rest, _ = filepath.Glob(filepath.Join(cache, "runs", "*", "*"))
	if mounts, _ := os.ReadFile("/proc/self/mountinfo"); strings.Contains(string(mounts), cache) {
		rest = append(rest, "a mount")
	}
	return processes, rest
}

func withScratchDisk() []string {
	if os.Geteuid() != 0 || scratch.Possible() != nil {
		return nil
	}
	return []string{"--fault", "power-cut@9m"}
}

func TestCtrlCSavesAndCleansUp(t *testing.T) {
	t.Parallel()
	run, cache := underWay(t, append(withScratchDisk(), "--threshold", "p99<1h")...)
	_ = run.Process.Signal(os.Interrupt)
	run.finish(t).expect(t, 130, "interrupted")
	saved := load(t, run.Dir, "out")
	if trial := saved.Trials[0]; trial.Status != results.Interrupted || trial.Messages.Delivered == 0 || saved.Thresholds[0].Outcome == results.Passed {
		t.Errorf("%s, %+v, %+v", trial.Status, trial.Messages, saved.Thresholds)
	}
	if processes, rest := leftovers(cache); len(processes)+len(rest) > 0 {
		t.Errorf("left behind: %v %v", processes, rest)
	}
}

func TestNoBrokerOutlivesASIGKILLAndCleanRemovesTheRest(t *testing.T) {
	t.Parallel()
	run, cache := underWay(t, withScratchDisk()...)
	clean := func() *invocation {
		i := prepare(t, run.Dir, "clean")
		i.Env = append(i.Env, "MQBENCH_CACHE="+cache)
		return i.finish(t)
	}
	clean().expect(t, 0, "Nothing was left")
	if processes, _ := leftovers(cache); len(processes) == 0 {
		t.Fatal("the live run has no broker")
	}

	_ = run.Process.Signal(syscall.SIGKILL)
	run.finish(t)
	backendtest.Eventually(t, "the broker to die", func(context.Context) error {
		if processes, _ := leftovers(cache); len(processes) > 0 {
			return errors.New(processes[0])
		}
		return nil
	})
	load(t, run.Dir, "out")
	clean().expect(t, 0, "Removed")
	if _, rest := leftovers(cache); len(rest) > 0 {
		t.Errorf("left behind: %v", rest)
	}
}

func TestAFullDisk(t *testing.T) {
	t.Parallel()
	if withScratchDisk() == nil {
		brokertest.Missing(t, "needs root and loop devices")
	}
	disk, err := scratch.New(t.Context(), brokertest.Workspace(t), 32<<20, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = disk.Release(context.Background()) })

	i := prepare(t, t.TempDir(), short("-b", "nats")...)
	i.Env = append(i.Env, "MQBENCH_CACHE="+disk.DataDir())
	i.finish(t).expect(t, 1, "is nearly full")

	if err := disk.Fill(); err != nil {
		t.Fatal(err)
	}
	mqbench(t, disk.DataDir(), short("-b", "sqlite")...).expect(t, 1, "no space left")
}
