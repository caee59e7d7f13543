package main

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"mqbench/internal/engine"
)

// liveMetrics describe the running trial. Their counters start again with each one.
var liveMetrics = []struct {
	name, help string
	kind       prometheus.ValueType
	read       func(engine.Progress) float64
}{
	{"confirmed_total", "Messages confirmed since warm-up.", prometheus.CounterValue,
		func(p engine.Progress) float64 { return float64(p.Confirmed) }},
	{"delivered_total", "Distinct messages delivered since warm-up.", prometheus.CounterValue,
		func(p engine.Progress) float64 { return float64(p.Delivered) }},
	{"delivered_per_second", "The delivery rate of the last moment.", prometheus.GaugeValue,
		func(p engine.Progress) float64 { return p.Rate }},
	{"backlog_messages", "Messages confirmed and not yet delivered.", prometheus.GaugeValue,
		func(p engine.Progress) float64 { return float64(p.Backlog) }},
	{"latency_p99_seconds", "End-to-end p99 latency of the last step of the timeline.", prometheus.GaugeValue,
		func(p engine.Progress) float64 { return p.P99.Seconds() }},
}

// serveMetrics listens on loopback unless the address names a host.
func (p *progress) serveMetrics(address string) (stop func(), err error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("--metrics: %w", err)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, fmt.Errorf("--metrics: %w", err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(p, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	server := &http.Server{Handler: promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), ReadHeaderTimeout: 5 * time.Second}
	go func() { _ = server.Serve(listener) }() // It ends when stop closes the server.
	p.say("Metrics: http://%s/metrics", listener.Addr())
	return func() { _ = server.Close() }, nil
}

// Describe implements prometheus.Collector. The metrics come and go with the trials.
func (p *progress) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (p *progress) Collect(metrics chan<- prometheus.Metric) {
	p.mu.Lock()
	step, state, done := p.step, p.state, p.done
	p.mu.Unlock()
	add := func(name, help string, labels prometheus.Labels, kind prometheus.ValueType, value float64) {
		if metric, err := prometheus.NewConstMetric(prometheus.NewDesc("mqbench_"+name, help, nil, labels), kind, value); err == nil {
			metrics <- metric
		}
	}
	add("trials_total", "Trials that have ended.", nil, prometheus.CounterValue, float64(done))
	if step.Target == nil {
		return
	}
	labels := prometheus.Labels{
		"target": step.Target.Label, "workload": step.Workload.Name, "emulator": fmt.Sprint(step.Target.Capabilities.Emulator),
	}
	for _, metric := range liveMetrics {
		add(metric.name, metric.help, labels, metric.kind, metric.read(state))
	}
}
