package export

import (
	"fmt"
	"io"
	"net/url"
	"strings"

	"mqbench/reports/summary"
	"mqbench/results"
)

// benchUnit is a metric as benchstat knows it, and the factor that converts it.
type benchUnit struct {
	metric results.Metric
	name   string
	factor float64
}

var benchUnits = []benchUnit{
	{results.MetricRate, "msg/s", 1},
	{results.MetricP50, "p50-ns", 1000},
	{results.MetricP99, "p99-ns", 1000},
	{results.MetricP999, "p999-ns", 1000},
	{results.MetricConfirmP99, "confirm-p99-ns", 1000},
	{results.MetricDrainRate, "drain-msg/s", 1},
	{results.MetricCPU, "broker-cpu-ns/msg", 1000},
	{results.MetricWritten, "written-B/msg", 1},
	{results.MetricOutage, "outage-sec", 1},
}

// Benchstat writes a line for each good trial in Go's benchmark format. Names carry the target and
// its promise as keys, so that `benchstat -col /target` compares targets and `-col run` runs.
func Benchstat(w io.Writer, s *summary.Summary) error {
	var out strings.Builder
	for _, unit := range benchUnits {
		fmt.Fprintf(&out, "Unit %s better=%s\n", unit.name, map[bool]string{true: "higher", false: "lower"}[unit.metric.HigherIsBetter])
	}
	var run *summary.Run
	for _, t := range s.Trials {
		target := t.Result.Target
		if target.Run != run {
			run = target.Run
			fmt.Fprintf(&out, "\ngoos: %s\ngoarch: %s\ncpu: %s\n",
				summary.Plain(run.Machine.OS), summary.Plain(run.Machine.Arch), summary.Plain(run.Machine.CPU))
			if run.Name != "" {
				fmt.Fprintf(&out, "run: %s\n", strings.TrimPrefix(run.Name, "run "))
			}
		}
		name := fmt.Sprintf("Queue/workload=%s/target=%s/promise=%s", token(t.Workload), token(target.NameInRun()), token(target.Promise.String()))
		if t.Status != results.OK || t.Verdict == results.Broken || t.Verdict == results.Inconclusive {
			fmt.Fprintf(&out, "# %s is left out: %s\n", name, summary.Badge(t.Status, t.Verdict).Text)
			continue
		}
		fmt.Fprintf(&out, "Benchmark%s\t%d", name, max(t.Latency.EndToEnd.Count, 1))
		for _, unit := range benchUnits {
			if value, ok := unit.metric.Read(t.Trial); ok && (unit.metric.Kind != results.KindLatency || t.Load.Mode != results.ModeMax) {
				fmt.Fprintf(&out, "\t%s %s", exact(value*unit.factor), unit.name)
			}
		}
		out.WriteString("\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// token makes text one word of a name or a tag.
func token(text string) string {
	plain := strings.NewReplacer(" ", "_", "(", "", ")", "", ",", "", "/", ":").Replace(strings.TrimSpace(text))
	return url.PathEscape(plain)
}
