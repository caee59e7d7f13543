package resultstest

import (
	"fmt"
	"math"
	"math/rand/v2"

	"mqbench/results"
)

// model makes one trial.
type model struct {
	target   Target
	workload Workload
	noise    float64
	random   *rand.Rand
}

func (m model) vary(v, spread float64) float64 { return v * math.Exp(spread*m.random.NormFloat64()) }

func (m model) trial() results.Trial {
	t, load := m.outline(), m.workload.Load
	if m.target.Serverless && len(load.Faults) > 0 {
		Abandon(&t, results.Skipped, "there is no broker to strike")
		return t
	}
	size, clients := float64(load.SizeBytes), float64(load.Producers+load.Consumers)
	capacity := m.vary(m.target.Capacity, m.noise) * 9216 / (8192 + size) * 2 * clients / (clients + 2)
	idle := m.vary(float64(m.target.Latency.Microseconds()), m.noise)
	medianAt := func(rate float64) float64 { return idle / (1 - min(rate/capacity, 0.98)) }
	offered := load.Rate
	switch load.Mode {
	case results.ModeMax:
		offered = capacity
	case results.ModeSearch:
		t.Search = search(capacity, medianAt)
		offered = t.Search.Rate
	}
	rate := min(offered, capacity)
	if rate < offered {
		t.Status, t.Reason = results.Invalid, fmt.Sprintf("reached %.0f of %.0f msg/s", rate, offered)
		t.Notes = []results.Note{{Code: "rate-missed", Text: "The rate was not reached.", Remedy: "Lower the rate."}}
	}
	count, median := int64(rate*t.Seconds), medianAt(rate)
	t.Rate = results.Rate{Offered: offered, Confirmed: rate, Delivered: rate, DeliveredBytes: rate * size}
	t.Messages = results.Messages{
		Sent: count, Confirmed: count, Delivered: count, DeliveredBytes: count * int64(size), OrderJudged: !m.target.Emulator,
	}
	t.Latency = results.Latencies{
		EndToEnd: Latency(median, count), Confirm: Latency(0.6*median, count), ScheduleLag: Latency(m.vary(20, m.noise), count),
	}
	for i, name := range m.workload.Classes {
		share := count / int64(len(m.workload.Classes))
		t.Classes = append(t.Classes, results.Class{Name: name, Latency: Latency(median*float64(1+4*i), share)})
	}
	if m.workload.Backlog {
		t.Backlog = &results.Backlog{
			Messages: 1e5, Bytes: 1e5 * int64(size), FillSeconds: 1e5 / capacity, DrainSeconds: 1e5 / (1.5 * capacity),
			DrainRate: 1.5 * capacity, Drained: true, ConfirmWhileDraining: Latency(3*median, count),
		}
	}
	t.Harness = results.Harness{CPUSeconds: 8e-6 * float64(count), PeakRSSBytes: 48 << 20}
	t.Series = m.series(rate, median)
	if !m.target.Serverless {
		m.addCost(&t)
	}
	if len(load.Faults) > 0 {
		m.addFault(&t)
	}
	return t
}

func (m model) outline() results.Trial {
	target, w := m.target, m.workload
	return results.Trial{
		Target: target.Label, Backend: target.Backend, Workload: w.Name, Launcher: "local",
		Durability: target.Durability, Nodes: target.Nodes, Emulator: target.Emulator, Serverless: target.Serverless,
		Status: results.OK, Verdict: results.Kept, Finding: "Every confirmed message arrived.",
		Seconds: float64(w.Seconds), Load: w.Load,
		Broker: results.Broker{Product: target.Backend, Version: "1.0", Confirm: "The broker has stored it."},
		Settings: results.Settings{
			Workload: map[string]string{
				"mode": string(w.Load.Mode), "rate": fmt.Sprint(w.Load.Rate), "size": fmt.Sprint(w.Load.SizeBytes),
				"duration": fmt.Sprintf("%ds", w.Seconds), "batch": "100", "window": "1000",
			},
			Client: map[string]string{"retries": "0"},
			Broker: map[string]string{"sync": fmt.Sprint(target.Durability == "synced")},
			Launch: map[string]string{"network": "loopback"},
		},
	}
}

// tail is the ratio of p99 to the median in Latency.
const tail = 2.5

// Latency returns a log-normal distribution of count samples around a median in microseconds.
func Latency(median float64, count int64) results.Latency {
	const sigma, step = 0.394, 0.05
	h := results.NewHistogram()
	for z := -4.0; h.TotalCount() < count; z += step {
		below := int64(math.Round(float64(count) * math.Erfc(-z/math.Sqrt2) / 2))
		micros := min(int64(math.Ceil(median*math.Exp(sigma*z))), results.MaxLatency.Microseconds())
		if err := h.RecordValues(micros, below-h.TotalCount()); err != nil {
			panic(err)
		}
	}
	return results.NewLatency(h, 0)
}

func search(capacity float64, medianAt func(float64) float64) *results.Search {
	s := &results.Search{Percentile: 99, LimitMicros: 100_000, Converged: true}
	for rate, failed := 500.0, math.Inf(1); failed-s.Rate > 0.05*s.Rate && len(s.Points) < 30; {
		median := medianAt(rate)
		point := results.SearchPoint{
			Offered: rate, Delivered: min(rate, capacity), Seconds: 3, P50: int64(median), P99: int64(tail * median),
		}
		if point.Held = rate < capacity && point.P99 <= s.LimitMicros; point.Held {
			s.Rate = rate
		} else {
			failed, point.Reason = rate, "the backlog grew"
		}
		s.Points = append(s.Points, point)
		rate = min(2*rate, (s.Rate+failed)/2)
	}
	return s
}

func (m model) series(rate, median float64) results.Series {
	s := results.Series{StepSeconds: 1}
	for second := range m.workload.Seconds {
		p50 := m.vary(median, 0.05)
		if second > 0 && second == m.workload.SpikeAt {
			p50 *= 500
		}
		p99 := m.vary(tail*p50, 0.1)
		s.Confirmed = append(s.Confirmed, int64(m.vary(rate, 0.01)))
		s.Delivered = append(s.Delivered, int64(m.vary(rate, 0.01)))
		s.Backlog = append(s.Backlog, int64(rate*p50/1e6))
		s.P50, s.P99, s.Max = append(s.P50, int64(p50)), append(s.P99, int64(p99)), append(s.Max, int64(1.6*p99))
	}
	return s
}

func (m model) addCost(t *results.Trial) {
	const memory = 200 << 20
	count := float64(t.Messages.Confirmed)
	cpu, written := m.vary(1e6/m.target.Capacity, m.noise), 2.2*float64(t.Load.SizeBytes)
	t.Cost = &results.Cost{
		CPUSeconds: cpu * count / 1e6, PeakMemoryBytes: int64(m.vary(memory, m.noise)),
		WrittenBytes: int64(written * count), PeakDataBytes: int64(written * count / 2),
		CPUMicrosPerMessage: cpu, WrittenBytesPerMessage: written,
	}
	gauges := map[string][]float64{}
	for range m.workload.Seconds {
		cores := math.Round(m.vary(1000*t.Cost.CPUSeconds/t.Seconds, 0.1)) / 1000
		gauges["broker_cpu_cores"] = append(gauges["broker_cpu_cores"], cores)
		gauges["broker_memory_bytes"] = append(gauges["broker_memory_bytes"], math.Round(m.vary(0.9*memory, 0.01)))
	}
	t.Series.GaugeStepSeconds, t.Series.Gauges = 1, gauges
}

func (m model) addFault(t *results.Trial) {
	const hold = 2
	at, outage, atRisk := m.workload.Seconds/2, m.vary(3, m.noise), int64(hold*t.Rate.Confirmed)
	t.Faults = []results.Fault{{
		Kind: t.Load.Faults[0], AtSeconds: float64(at), HoldSeconds: hold, ForSeconds: 1, AtRisk: atRisk,
		OutageSeconds: outage, ProducerOutageSeconds: 0.9 * outage, ConsumerOutageSeconds: outage,
		ClientTimeoutSeconds: 5, Recovered: true, NormalAfterSeconds: new(outage + 1),
	}}
	t.Harness.Reconnects = 2
	t.Messages.Unknown = 12
	t.Messages.Sent += t.Messages.Unknown
	s := &t.Series
	for i := max(at-hold, 0); i < min(at+int(outage), len(s.Delivered)); i++ {
		s.Delivered[i], s.P50[i], s.P99[i], s.Max[i], s.Backlog[i] = 0, 0, 0, 0, atRisk
		if i >= at {
			s.Confirmed[i] = 0
		}
	}
	if !m.target.Loses {
		return
	}
	t.Messages.Lost = atRisk
	t.Messages.Delivered -= atRisk
	t.Losses = []results.Loss{{
		First: uint64(atRisk), Last: uint64(2*atRisk - 1),
		FirstBeforeFaultSeconds: new(float64(hold)), LastBeforeFaultSeconds: new(0.001),
	}}
	t.Verdict, t.Finding = results.Broken, fmt.Sprintf("Lost %d confirmed messages.", atRisk)
	if t.Durability == "none" {
		t.Verdict = results.NotPromised
	}
}
