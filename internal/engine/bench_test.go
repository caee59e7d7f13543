package engine_test

import (
	"runtime"
	"runtime/debug"
	"strconv"
	"testing"

	"mqbench/internal/fake"
)

// null keeps no backlog, which would count as the harness's memory, and neither does an earlier benchmark.
func null(depthBytes int) *fake.Broker {
	debug.FreeOSMemory()
	return &fake.Broker{DepthBytes: depthBytes}
}

// BenchmarkEngine measures the harness alone, with the ledger and checksums on.
func BenchmarkEngine(b *testing.B) {
	for _, size := range []string{"100B", "1KiB"} {
		b.Run(size, func(b *testing.B) {
			queues := strconv.Itoa(runtime.GOMAXPROCS(0))
			p := plan(b, null(256<<10), "rate=max", "size="+size, "duration=3s", "warmup=500ms", "queues="+queues)
			for b.Loop() {
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				trial := run(b, p)
				runtime.ReadMemStats(&after)
				b.ReportMetric(trial.Rate.Delivered, "msg/s")
				b.ReportMetric(float64(after.Mallocs-before.Mallocs)/float64(trial.Messages.Delivered), "allocs/msg")
				b.ReportMetric(float64(trial.Harness.PeakRSSBytes>>20), "peak-MiB")
			}
		})
	}
}

// BenchmarkScheduleLag measures how late the pacer is, and the cores that it takes.
func BenchmarkScheduleLag(b *testing.B) {
	for _, rate := range []string{"1000", "10000", "100000"} {
		b.Run(rate, func(b *testing.B) {
			p := plan(b, null(256<<10), "rate="+rate, "size=1KiB", "duration=5s", "warmup=500ms")
			for b.Loop() {
				trial := run(b, p)
				b.ReportMetric(float64(trial.Latency.ScheduleLag.P50), "p50-µs")
				b.ReportMetric(float64(trial.Latency.ScheduleLag.P99), "p99-µs")
				b.ReportMetric(trial.Harness.CPUSeconds/trial.Seconds, "cores")
			}
		})
	}
}

// BenchmarkMemory shows that memory does not follow the number of messages or clients.
func BenchmarkMemory(b *testing.B) {
	for name, settings := range map[string][]string{
		"10M":          {"count=10000000"},
		"100M":         {"count=100000000"},
		"1000-clients": {"count=10000000", "queues=100", "producers=10", "consumers=10"},
	} {
		b.Run(name, func(b *testing.B) {
			p := plan(b, null(1), append(settings, "rate=max", "size=1KiB")...)
			for b.Loop() {
				b.ReportMetric(float64(run(b, p).Harness.PeakRSSBytes>>20), "peak-MiB")
			}
		})
	}
}
