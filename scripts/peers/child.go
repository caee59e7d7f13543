//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// child is a process of either side, whose output is read line by line.
type child struct {
	cmd    *exec.Cmd
	input  io.Writer
	lines  chan string
	exited chan struct{}
	peak   atomic.Uint64
	// recent has the last lines read, to explain a failure.
	recent []string
}

func start(env []string, command ...string) (*child, error) {
	c := &child{cmd: exec.Command(command[0], command[1:]...), lines: make(chan string, 1<<12), exited: make(chan struct{})}
	c.cmd.Env = append(os.Environ(), env...)
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c.cmd.Stderr = c.cmd.Stdout
	if c.input, err = c.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := c.cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w; scripts/install-brokers and scripts/install-peers install the peers", err)
	}
	go func() {
		for scanner := bufio.NewScanner(output); scanner.Scan(); {
			c.lines <- scanner.Text()
		}
		_ = c.cmd.Wait() // ProcessState has the outcome.
		close(c.exited)
		close(c.lines)
	}()
	go c.watchMemory()
	return c, nil
}

// watchMemory polls, because the peak that the kernel reports at exit includes the parent's.
func (c *child) watchMemory() {
	for tick := time.Tick(100 * time.Millisecond); ; {
		select {
		case <-c.exited:
			return
		case <-tick:
		}
		if proc, err := procfs.NewProc(c.cmd.Process.Pid); err == nil {
			status, _ := proc.NewStatus() // It reads as zero once the process has exited.
			c.peak.Store(max(c.peak.Load(), status.VmHWM))
		}
	}
}

// cpu is all that the process has used, to the microsecond.
func (c *child) cpu() time.Duration {
	var used unix.Timespec
	// This is the clock that clock_getcpuclockid(3) names.
	if unix.ClockGettime(int32(^c.cmd.Process.Pid<<3|2), &used) == nil {
		return time.Duration(used.Nano())
	}
	<-c.exited
	return c.cmd.ProcessState.UserTime() + c.cmd.ProcessState.SystemTime()
}

var errExited = errors.New("it exited")

// await reads up to a line that matches, and returns the numbers that the pattern's groups caught.
func (c *child) await(ctx context.Context, pattern string) ([]float64, error) {
	wanted := regexp.MustCompile(pattern)
	for {
		line, err := c.next(ctx)
		if err != nil {
			return nil, fmt.Errorf("waiting for %q: %w, after\n%s", pattern, err, strings.Join(c.recent, "\n"))
		}
		if match := wanted.FindStringSubmatch(line); match != nil {
			return numbers(match[1:]), nil
		}
	}
}

func (c *child) next(ctx context.Context) (string, error) {
	select {
	case line, open := <-c.lines:
		if !open {
			return "", errExited
		}
		c.recent = append(c.recent[max(0, len(c.recent)-15):], line)
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// numbers gives 0 for a group that caught none.
func numbers(groups []string) []float64 {
	values := make([]float64, len(groups))
	for i, text := range groups {
		values[i], _ = strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	}
	return values
}

// finish waits for the process to end well.
func (c *child) finish(ctx context.Context) error {
	for {
		_, err := c.next(ctx)
		if errors.Is(err, errExited) && c.cmd.ProcessState.Success() {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s failed: %w, after\n%s", c.cmd.Path, err, strings.Join(c.recent, "\n"))
		}
	}
}

func (c *child) stop() {
	_ = c.cmd.Process.Kill() // It may have exited.
	for range c.lines {
	}
}

// mark is the state of a peer's processes when so many messages had been delivered.
type mark struct {
	at        time.Time
	delivered float64
	cpu       time.Duration
	peakBytes uint64
}

func markAt(delivered float64, children ...*child) mark {
	m := mark{at: time.Now(), delivered: delivered}
	for _, c := range children {
		m.cpu, m.peakBytes = m.cpu+c.cpu(), m.peakBytes+c.peak.Load()
	}
	return m
}

// since measures the span between two marks.
func (m mark) since(first mark) turn {
	messages := m.delivered - first.delivered
	return turn{
		rate:      messages / m.at.Sub(first.at).Seconds(),
		cpuMicros: float64((m.cpu - first.cpu).Microseconds()) / messages, peakBytes: float64(m.peakBytes),
	}
}
