package engine

import (
	"context"
	"maps"
	"os"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/process"

	"mqbench/backends"
	"mqbench/internal/pace"
	"mqbench/results"
	"mqbench/workloads"
)

// sampler watches what the harness and the broker use, from the start of the measured window.
type sampler struct {
	t *trial
	// first and last are the samples at the two ends of the window.
	first, last sample
	peak        sample
	step        time.Duration
	gauges      map[string][]float64
	steps       int
}

type sample struct {
	at         time.Duration
	harnessCPU float64
	harnessRSS int64
	machineCPU float64
	// watched says that broker is filled in.
	watched bool
	broker  backends.Usage
}

func (s *sampler) run(ctx context.Context) {
	t := s.t
	// Long trials keep to about a thousand samples.
	s.step, s.gauges = max(time.Second, (t.Workload.Length()/1000).Round(time.Second)), map[string][]float64{}
	if pace.Until(ctx, func() bool { return t.windowStart.get() != workloads.Forever }) != nil ||
		pace.Sleep(ctx, t.windowStart.get()-t.now()) != nil {
		return
	}
	s.first = s.take()
	s.last, s.peak = s.first, s.first
	previous := s.first
	for stopped := false; !stopped; {
		stepEnd, windowEnd := t.windowStart.get()+time.Duration(s.steps+1)*s.step, t.windowEnd.get()
		inWindow := s.last.at < windowEnd
		wake := stepEnd
		if inWindow {
			wake = min(wake, windowEnd)
		}
		stopped = pace.Sleep(ctx, wake-t.now()) != nil
		now := s.take()
		if inWindow {
			s.last = now
			s.peak.harnessRSS = max(s.peak.harnessRSS, now.harnessRSS)
			s.peak.broker.MemoryBytes = max(s.peak.broker.MemoryBytes, now.broker.MemoryBytes)
			s.peak.broker.DataBytes = max(s.peak.broker.DataBytes, now.broker.DataBytes)
		}
		if now.at >= stepEnd {
			s.addGauges(ctx, previous, now)
			previous = now
		}
	}
}

func (s *sampler) take() sample {
	now := sample{harnessCPU: ownCPU()}
	self := process.Process{Pid: int32(os.Getpid())}
	if memory, err := self.MemoryInfo(); err == nil {
		now.harnessRSS = int64(memory.RSS)
	}
	if times, err := cpu.Times(false); err == nil && len(times) > 0 {
		now.machineCPU = times[0].User + times[0].Nice + times[0].System + times[0].Steal
	}
	if s.t.Usage != nil {
		// The last sample is taken after the trial's context has ended.
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		usage, err := s.t.Usage(ctx)
		now.broker, now.watched = usage, err == nil
	}
	now.at = s.t.now() // An old container engine takes up to a second to answer.
	return now
}

func (s *sampler) addGauges(ctx context.Context, before, now sample) {
	values := map[string]float64{}
	if before.watched && now.watched {
		seconds := (now.at - before.at).Seconds()
		values["broker_cpu_cores"] = float64(int((now.broker.CPU-before.broker.CPU).Seconds()/seconds*100)) / 100
		if !now.broker.WritesUncounted {
			values["broker_written_bytes"] = float64(int(float64(now.broker.WrittenSince(before.broker)) / seconds))
		}
		values["broker_memory_bytes"] = float64(now.broker.MemoryBytes)
		values["broker_data_bytes"] = float64(now.broker.DataBytes)
	}
	if gauger, ok := s.t.Broker.(backends.Gauger); ok {
		ctx, cancel := context.WithTimeout(ctx, s.step/2)
		defer cancel()
		own, _ := gauger.Gauges(ctx, s.t.queues[0].Queue) // A broker that is down keeps its last values.
		maps.Copy(values, own)
	}
	for name := range values {
		if s.gauges[name] == nil {
			s.gauges[name] = make([]float64, s.steps)
		}
	}
	for name, column := range s.gauges {
		value, read := values[name]
		if !read {
			value = column[len(column)-1]
		}
		s.gauges[name] = append(column, value)
	}
	s.steps++
}

func (s *sampler) harness() results.Harness {
	return results.Harness{
		CPUSeconds: s.last.harnessCPU - s.first.harnessCPU, PeakRSSBytes: s.peak.harnessRSS,
		Reconnects: s.t.meter.reconnects.Load(),
	}
}

// othersCPU is the CPU time that other programs, or other virtual machines, took during the window.
// It is 0 where the broker's own share is not known.
func (s *sampler) othersCPU() float64 {
	if s.t.Target.URL != "" || s.t.Usage != nil && (!s.first.watched || !s.last.watched) {
		return 0
	}
	broker := (s.last.broker.CPU - s.first.broker.CPU).Seconds()
	return s.last.machineCPU - s.first.machineCPU - s.harness().CPUSeconds - broker
}

func (s *sampler) cost() *results.Cost {
	messages := float64(s.t.meter.confirmedInWindow.Load())
	if !s.first.watched || !s.last.watched || messages == 0 {
		return nil
	}
	cpu, written := s.last.broker.CPU-s.first.broker.CPU, s.last.broker.WrittenSince(s.first.broker)
	return &results.Cost{
		CPUSeconds: cpu.Seconds(), WrittenBytes: written, WritesUncounted: s.last.broker.WritesUncounted,
		PeakMemoryBytes: s.peak.broker.MemoryBytes, PeakDataBytes: s.peak.broker.DataBytes,
		CPUMicrosPerMessage: float64(cpu.Microseconds()) / messages, WrittenBytesPerMessage: float64(written) / messages,
	}
}
