package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"mqbench/internal/engine"
	"mqbench/internal/runner"
	"mqbench/results"
)

const (
	barCells = 16
	// plainInterval is how often a log that is no terminal gets a line about a running trial.
	plainInterval = 10 * time.Second
	// logLines is how much of a broker's log a failure shows.
	logLines = 15
)

// progress shows a run while it goes: a bar on a terminal, and plain lines anywhere else.
type progress struct {
	out      io.Writer
	terminal bool

	mu sync.Mutex
	// lengths holds each step's expected time. It is empty when the steps are not known ahead.
	lengths      []time.Duration
	done         int
	step         runner.Step
	state        engine.Progress
	began, shown time.Time
	// failures holds the reasons already shown in full.
	failures map[string]bool
	ticker   *time.Ticker
	stopped  chan struct{}
}

func newProgress(out io.Writer) *progress {
	return &progress{out: out, terminal: columns(out) > 0, failures: map[string]bool{}, stopped: make(chan struct{})}
}

func (p *progress) expect(lengths []time.Duration) { p.lengths = lengths }

func (p *progress) say(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.line(fmt.Sprintf(format, args...))
}

// line prints above the bar. The caller holds the lock.
func (p *progress) line(text string) {
	p.eraseBar()
	fmt.Fprintln(p.out, printable(text))
	p.shown = time.Now()
}

func (p *progress) eraseBar() {
	if p.terminal {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
}

func (p *progress) Begin(step runner.Step) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.step, p.state, p.began = step, engine.Progress{}, time.Now()
	if p.ticker == nil {
		p.ticker = time.NewTicker(250 * time.Millisecond)
		go func() {
			for {
				select {
				case <-p.ticker.C:
					p.draw()
				case <-p.stopped:
					return
				}
			}
		}()
	}
}

func (p *progress) Progress(state engine.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.state = state
}

func (p *progress) End(trial results.Trial) {
	p.mu.Lock()
	defer p.mu.Unlock()
	again := trial.Status == results.Failed && p.failures[trial.Target+trial.Reason]
	if again {
		p.line(p.title() + ": failed, as above")
	} else {
		p.line(p.title() + ": " + outcome(trial))
	}
	if trial.Status == results.Failed && !again {
		p.failures[trial.Target+trial.Reason] = true
		for node, log := range trial.Logs {
			if lines := strings.Split(strings.TrimSpace(log), "\n"); log != "" {
				p.line(fmt.Sprintf("  The end of node %d's log:\n    %s", node, strings.Join(lines[max(0, len(lines)-logLines):], "\n    ")))
			}
		}
	}
	p.done, p.step, p.state = p.done+1, runner.Step{}, engine.Progress{}
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	close(p.stopped)
	p.step = runner.Step{}
	p.eraseBar()
}

func (p *progress) title() string {
	place := fmt.Sprintf("[%d]", p.done+1)
	if len(p.lengths) > 0 {
		place = fmt.Sprintf("[%d/%d]", p.done+1, len(p.lengths))
	}
	label := p.step.Target.Label
	if p.step.Target.Capabilities.Emulator {
		label += " (emulator)"
	}
	return fmt.Sprintf("%s %s, %s", place, label, p.step.Workload.Name)
}

func (p *progress) draw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.step.Target == nil || !p.terminal && time.Since(p.shown) < plainInterval {
		return
	}
	status := []string{cmp.Or(p.state.Phase, "set-up")}
	if p.state.Rate > 0 || p.state.Backlog > 0 {
		status = append(status, results.FormatRate(p.state.Rate))
		if p.state.P99 > 0 {
			status = append(status, "p99 "+results.FormatMicros(float64(p.state.P99.Microseconds())))
		}
		status = append(status, "backlog "+results.FormatCount(p.state.Backlog))
	}
	left, total := p.timeLeft()
	remaining := ""
	if total > 0 {
		remaining = roughly(left) + " left"
	}
	if !p.terminal {
		p.line(strings.TrimSuffix(fmt.Sprintf("%s: %s; %s", p.title(), strings.Join(status, ", "), remaining), "; "))
		return
	}
	text := p.title() + ": " + strings.Join(status, ", ")
	if total > 0 {
		filled := int(barCells * (total - left) / total)
		text = strings.Repeat("█", filled) + strings.Repeat("░", barCells-filled) + " " + remaining + "  " + text
	}
	// A line that wrapped could not be erased.
	cells := []rune(strings.Join(strings.Fields(printable(text)), " "))
	fmt.Fprint(p.out, "\r\x1b[K", string(cells[:min(len(cells), max(0, columns(p.out)-1))]))
}

func (p *progress) timeLeft() (left, total time.Duration) {
	for i, length := range p.lengths {
		if total += length; i > p.done {
			left += length
		} else if i == p.done {
			left += max(length-time.Since(p.began), time.Second)
		}
	}
	return min(left, total), total
}

// outcome sums a trial up in a line.
func outcome(t results.Trial) string {
	if t.Status != results.OK {
		return string(t.Status) + ": " + t.Reason
	}
	if t.Verdict != results.Kept {
		return string(t.Verdict) + ": " + t.Finding
	}
	rate := t.Rate.Delivered
	if t.Load.Consumers == 0 {
		rate = t.Rate.Confirmed
	}
	text := results.FormatRate(rate)
	if t.Backlog != nil {
		return "drained at " + results.FormatRate(t.Backlog.DrainRate)
	}
	if len(t.Faults) > 0 {
		var atRisk int64
		var outage float64
		for _, fault := range t.Faults {
			atRisk, outage = atRisk+fault.AtRisk, max(outage, fault.OutageSeconds)
		}
		return fmt.Sprintf("kept, with %s at risk and an outage of %s", results.FormatCount(atRisk), results.FormatSeconds(outage))
	}
	if t.Load.Mode != results.ModeMax && t.Latency.EndToEnd.Count > 0 {
		text += ", p99 " + results.FormatMicros(float64(t.Latency.EndToEnd.P99))
	}
	return text
}
