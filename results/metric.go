package results

import (
	"math"
	"slices"
	"strconv"
)

// Metric is a figure that thresholds, comparisons and reports read from a trial.
type Metric struct {
	// Name is what a threshold calls it, and Title what a reader does.
	Name, Title    string
	Kind           Kind
	Unit           Unit
	HigherIsBetter bool

	read func(*Trial) (float64, bool)
	// absent says why read may find nothing.
	absent string
	// latency and percentile are set for KindLatency.
	latency    func(*Trial) Latency
	percentile float64
}

// Kind is what a metric is about.
type Kind string

// The kinds of metric.
const (
	KindLatency Kind = "latency"
	KindRate    Kind = "rate"
	KindCount   Kind = "count"
	KindCost    Kind = "cost"
	KindOutage  Kind = "outage"
)

// Unit is the unit of a metric's values.
type Unit string

// The units.
const (
	UnitMicros         Unit = "µs"
	UnitSeconds        Unit = "s"
	UnitPerSecond      Unit = "msg/s"
	UnitBytes          Unit = "B"
	UnitBytesPerSecond Unit = "B/s"
	UnitCount          Unit = ""
)

// Read returns the metric's value in one trial, or false if the trial has none. A latency covers
// the messages that arrived, and an outage that never ended is a lower bound.
func (m Metric) Read(t *Trial) (float64, bool) { return m.read(t) }

// Format gives a value with its unit.
func (m Metric) Format(v float64) string {
	switch m.Unit {
	case UnitMicros:
		return FormatMicros(v)
	case UnitSeconds:
		return FormatSeconds(v)
	case UnitPerSecond:
		return FormatRate(v)
	case UnitBytes:
		return FormatBytes(v)
	case UnitBytesPerSecond:
		return FormatBytes(v) + "/s"
	}
	return FormatNumber(v)
}

// The metrics that code names. Metrics has these and the rest.
var (
	MetricP50        = endToEnd.at(50)
	MetricP90        = endToEnd.at(90)
	MetricP99        = endToEnd.at(99)
	MetricP999       = endToEnd.at(99.9)
	MetricMax        = endToEnd.at(100)
	MetricConfirmP50 = confirm.at(50)
	MetricConfirmP99 = confirm.at(99)
	MetricLagP99     = scheduleLag.at(99)

	MetricRate          = rateMetric("rate", "delivered rate", UnitPerSecond, func(r Rate) float64 { return r.Delivered })
	MetricConfirmedRate = rateMetric("rate.confirmed", "confirmed rate", UnitPerSecond, func(r Rate) float64 { return r.Confirmed })
	MetricOfferedRate   = rateMetric("rate.offered", "offered rate", UnitPerSecond, func(r Rate) float64 { return r.Offered })
	MetricByteRate      = rateMetric("rate.bytes", "delivered bytes", UnitBytesPerSecond, func(r Rate) float64 { return r.DeliveredBytes })
	MetricDrainRate     = Metric{
		Name: "rate.drain", Title: "backlog drain rate", Kind: KindRate, Unit: UnitPerSecond, HigherIsBetter: true,
		read: readDrainRate, absent: "the workload has no backlog",
	}

	MetricCPU     = costMetric("cpu", "broker CPU per message", UnitMicros, func(c *Cost) float64 { return c.CPUMicrosPerMessage })
	MetricMemory  = costMetric("memory", "peak broker memory", UnitBytes, func(c *Cost) float64 { return float64(c.PeakMemoryBytes) })
	MetricWritten = costMetric("written", "bytes written per message", UnitBytes, (*Cost).Written)
	MetricDisk    = costMetric("disk", "peak data on disk", UnitBytes, func(c *Cost) float64 { return float64(c.PeakDataBytes) })

	MetricOutage = Metric{
		Name: "outage", Title: "longest outage", Kind: KindOutage, Unit: UnitSeconds,
		read: readOutage, absent: "no fault was injected",
	}
)

// Metrics lists every metric. A threshold may also name a percentile that is not listed.
var Metrics = slices.Concat(
	endToEnd.usual(), confirm.usual(), scheduleLag.usual(),
	[]Metric{
		MetricRate, MetricConfirmedRate, MetricOfferedRate, MetricByteRate, MetricDrainRate,
		countMetric("sent", true, func(m Messages) int64 { return m.Sent }),
		countMetric("confirmed", true, func(m Messages) int64 { return m.Confirmed }),
		countMetric("delivered", true, func(m Messages) int64 { return m.Delivered }),
		countMetric("rejected", false, func(m Messages) int64 { return m.Rejected }),
		countMetric("unknown", false, func(m Messages) int64 { return m.Unknown }),
		countMetric("unsent", false, func(m Messages) int64 { return m.Unsent }),
		metricLost,
		countMetric("unseen", false, func(m Messages) int64 { return m.Unseen }),
		countMetric("duplicated", false, func(m Messages) int64 { return m.Duplicated }),
		{
			Name: "reordered", Title: "reordered messages", Kind: KindCount, absent: "the target promises no order here",
			read: func(t *Trial) (float64, bool) { return float64(t.Messages.Reordered), t.Messages.OrderJudged },
		},
		countMetric("corrupt", false, func(m Messages) int64 { return m.Corrupt }),
		countMetric("foreign", false, func(m Messages) int64 { return m.Foreign }),
		countMetric("misrouted", false, func(m Messages) int64 { return m.Misrouted }),
		countMetric("retried", false, func(m Messages) int64 { return m.Retried }),
		countMetric("dead-lettered", false, func(m Messages) int64 { return m.DeadLettered }),
		MetricCPU, MetricMemory, MetricWritten, MetricDisk, MetricOutage,
	},
)

var metricLost = countMetric("lost", false, func(m Messages) int64 { return m.Lost })

// distribution is one of a trial's latencies, from which a metric takes a percentile.
type distribution struct {
	prefix, title string
	of            func(*Trial) Latency
}

var (
	endToEnd    = distribution{"", "latency", func(t *Trial) Latency { return t.Latency.EndToEnd }}
	confirm     = distribution{"confirm.", "confirm latency", func(t *Trial) Latency { return t.Latency.Confirm }}
	scheduleLag = distribution{"lag.", "schedule lag", func(t *Trial) Latency { return t.Latency.ScheduleLag }}
)

func (d distribution) at(percentile float64) Metric {
	name := "p" + strconv.FormatFloat(percentile, 'f', -1, 64)
	if percentile == 100 {
		name = "max"
	}
	return Metric{
		Name: d.prefix + name, Title: name + " " + d.title, Kind: KindLatency, Unit: UnitMicros,
		read:   func(t *Trial) (float64, bool) { return d.of(t).At(percentile) },
		absent: "no message was timed", latency: d.of, percentile: percentile,
	}
}

func (d distribution) usual() []Metric {
	return []Metric{d.at(50), d.at(90), d.at(99), d.at(99.9), d.at(100)}
}

const nothingSent = "no message was sent"

func rateMetric(name, title string, unit Unit, of func(Rate) float64) Metric {
	return Metric{
		Name: name, Title: title, Kind: KindRate, Unit: unit, HigherIsBetter: true, absent: nothingSent,
		read: func(t *Trial) (float64, bool) { return of(t.Rate), t.Messages.Sent > 0 },
	}
}

func countMetric(name string, higherIsBetter bool, of func(Messages) int64) Metric {
	return Metric{
		Name: name, Title: name + " messages", Kind: KindCount, HigherIsBetter: higherIsBetter, absent: nothingSent,
		read: func(t *Trial) (float64, bool) { return float64(of(t.Messages)), t.Messages.Sent > 0 },
	}
}

// Written is the bytes written for each message, or NaN where they were not counted.
func (c *Cost) Written() float64 {
	if c.WritesUncounted {
		return math.NaN()
	}
	return c.WrittenBytesPerMessage
}

func costMetric(name, title string, unit Unit, of func(*Cost) float64) Metric {
	return Metric{
		Name: name, Title: title, Kind: KindCost, Unit: unit, absent: "the broker's cost was not measured",
		read: func(t *Trial) (float64, bool) {
			if t.Cost == nil || t.Messages.Confirmed == 0 {
				return 0, false
			}
			return of(t.Cost), !math.IsNaN(of(t.Cost))
		},
	}
}

func readDrainRate(t *Trial) (float64, bool) {
	if t.Backlog == nil {
		return 0, false
	}
	return t.Backlog.DrainRate, true
}

func readOutage(t *Trial) (longest float64, ok bool) {
	for _, fault := range t.Faults {
		longest = math.Max(longest, fault.OutageSeconds)
	}
	return longest, len(t.Faults) > 0
}
