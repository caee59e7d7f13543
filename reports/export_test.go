package reports_test

import (
	"encoding/csv"
	"encoding/xml"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/HdrHistogram/hdrhistogram-go"
	"golang.org/x/perf/benchfmt"

	"mqbench/results"
	"mqbench/results/resultstest"
)

func TestMarkdownKeepsTextAsText(t *testing.T) {
	markup := regexp.MustCompile(`<script|<img|</pre|(^|[^\\])[\[\]` + "`" + `]|://|@all|^# `)
	cellBorder := regexp.MustCompile(`(^|[^\\])\|`)
	borders := 0
	for line := range strings.SplitSeq(render(t, "markdown", hostileRun()), "\n") {
		if strings.HasPrefix(line, "<details>") { // Markdown's own marks mean nothing in a line of HTML.
			line = strings.NewReplacer("[", "", "]", "", "|", "").Replace(line)
		}
		if strings.ContainsFunc(line, isControl) || !strings.HasPrefix(line, "    ") && markup.MatchString(line) {
			t.Errorf("markup got through: %q", line)
		}
		n := len(cellBorder.FindAllString(line, -1))
		if n > 0 && borders > 0 && n != borders {
			t.Errorf("a row has %d borders where the one before has %d: %q", n, borders, line)
		}
		borders = n
	}
}

func readCSV(t *testing.T, run *results.Run) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(render(t, "csv", run))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestCSVHoldsEachTrialsFigures(t *testing.T) {
	run := troubledRun()
	rows := readCSV(t, run)
	if len(rows) != len(run.Trials)+1 {
		t.Fatalf("%d rows for %d trials", len(rows), len(run.Trials))
	}
	for i, trial := range run.Trials {
		p99, lost := "", ""
		if trial.Messages.Sent > 0 {
			p99, lost = strconv.FormatInt(trial.Latency.EndToEnd.P99, 10), strconv.FormatInt(trial.Messages.Lost, 10)
		}
		for column, want := range map[string]string{"status": string(trial.Status), "subject": trial.Workload, "p99_us": p99, "lost": lost} {
			if got := rows[i+1][slices.Index(rows[0], column)]; got != want {
				t.Errorf("trial %d has %s %q, want %q", i, column, got, want)
			}
		}
	}
	if names := slices.Compact(slices.Sorted(slices.Values(rows[0]))); len(names) != len(rows[0]) {
		t.Errorf("column names repeat: %v", rows[0])
	}
}

func TestCSVHoldsNoFormula(t *testing.T) {
	run := hostileRun()
	for i, label := range []string{"+1", "-1+1", "@SUM(A1)", "\t=1", " =1", "a;=1"} {
		run.Trials[i].Target = label
	}
	formula := regexp.MustCompile(`(^|;)\s*[=+@-]`)
	for _, row := range readCSV(t, run) {
		if i := slices.IndexFunc(row, formula.MatchString); i >= 0 {
			t.Errorf("a spreadsheet would run %q", row[i])
		}
	}
}

// junitOutcomes maps "suite/case" to pass, failure, error or skipped, and checks the totals.
func junitOutcomes(t *testing.T, run *results.Run) map[string]string {
	t.Helper()
	var report struct {
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Cases    []struct {
			Class    string                       `xml:"classname,attr"`
			Name     string                       `xml:"name,attr"`
			Children []struct{ XMLName xml.Name } `xml:",any"`
		} `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal([]byte(render(t, "junit", run)), &report); err != nil {
		t.Fatal(err)
	}
	outcomes, counts := map[string]string{}, map[string]int{}
	for _, c := range report.Cases {
		outcome := "pass"
		if len(c.Children) > 0 && c.Children[0].XMLName.Local != "system-out" {
			outcome = c.Children[0].XMLName.Local
		}
		outcomes[c.Class+"/"+c.Name] = outcome
		counts[outcome]++
	}
	if report.Failures != counts["failure"] || report.Errors != counts["error"] {
		t.Errorf("the totals are %d failures and %d errors, and the cases %v", report.Failures, report.Errors, counts)
	}
	return outcomes
}

func TestJUnitMarksEachOutcome(t *testing.T) {
	run := troubledRun()
	run.Thresholds = variedRun().Thresholds
	outcomes := junitOutcomes(t, run)
	for name, want := range map[string]string{
		"latency/postgres, trial 1": "pass", "kill/sqs (emulator), trial 1": "pass", "kill/postgres, trial 1": "failure",
		"latency/stomp, trial 1": "error", "latency/kafka, trial 1": "error", "latency/rabbitmq, trial 1": "error",
		"throughput/nats, trial 1": "error", "run/run is complete": "error", "kill/sqlite, trial 1": "skipped",
		"thresholds/p99<10ms: postgres on jobs": "pass", "thresholds/p99<10ms: sqs (emulator) on jobs": "failure",
		"thresholds/outage<5s: kafka on jobs": "error", "left out/pulsar": "skipped",
	} {
		if outcomes[name] != want {
			t.Errorf("%s is %q, want %s", name, outcomes[name], want)
		}
	}
}

func TestJUnitIsGreenJustWhenTheRunExitsZero(t *testing.T) {
	all := scenarios()
	delete(all, "empty")
	delete(all, "hostile") // No real run has both an evaluation and thresholds.
	unmet := evaluatedRun()
	unmet.Evaluation[2].Meets = false
	all["unmet"] = []*results.Run{unmet}
	for name, runs := range all {
		green := true
		for _, outcome := range junitOutcomes(t, runs[0]) {
			green = green && outcome != "failure" && outcome != "error"
		}
		if code, _ := runs[0].Exit(); green != (code == results.ExitOK) {
			t.Errorf("%s exits %d, and green is %v", name, code, green)
		}
	}
}

func TestBenchstatParsesAndLeavesOutBadTrials(t *testing.T) {
	for _, run := range []*results.Run{troubledRun(), hostileRun()} {
		good := slices.DeleteFunc(slices.Clone(run.Trials), func(t results.Trial) bool {
			return t.Status != results.OK || t.Verdict == results.Broken || t.Verdict == results.Inconclusive
		})
		reader := benchfmt.NewReader(strings.NewReader(render(t, "benchstat", run)), "report")
		for reader.Scan() {
			switch record := reader.Result().(type) {
			case *benchfmt.SyntaxError:
				t.Fatal(record)
			case *benchfmt.Result:
				if _, parts := record.Name.Parts(); len(good) == 0 || len(parts) != 3 {
					t.Fatalf("unexpected result %s", record.Name)
				}
				rate, _ := record.Value("msg/s")
				seconds, timed := record.Value("p99-sec")
				if rate != good[0].Rate.Delivered || timed != (good[0].Load.Mode != results.ModeMax) ||
					timed && int64(seconds*1e6+0.5) != good[0].Latency.EndToEnd.P99 {
					t.Errorf("%s has the rate %v and p99 %v s", record.Name, rate, seconds)
				}
				good = good[1:]
			}
		}
		if len(good) > 0 {
			t.Errorf("%d trials are missing", len(good))
		}
	}
}

func TestHDRLogReadsBack(t *testing.T) {
	run := resultstest.Plan{Targets: []resultstest.Target{{Backend: "nats", Label: "a, b"}}}.Run()
	reader := hdrhistogram.NewHistogramLogReader(strings.NewReader(render(t, "hdr", run)))
	l := run.Trials[0].Latency
	for i, want := range []results.Latency{l.EndToEnd, l.Confirm, l.ScheduleLag} {
		h, err := reader.NextIntervalHistogram()
		if err != nil || h == nil {
			t.Fatalf("interval %d: %v", i, err)
		}
		if h.TotalCount() != want.Count || h.Max() != want.Max || !strings.HasPrefix(h.Tag(), "latency/a_b/1/") {
			t.Errorf("%s has %d samples up to %d", h.Tag(), h.TotalCount(), h.Max())
		}
		if h.StartTimeMs() != run.StartedAt.UnixMilli() || h.EndTimeMs()-h.StartTimeMs() != 10_000 {
			t.Errorf("%s runs from %d to %d", h.Tag(), h.StartTimeMs(), h.EndTimeMs())
		}
	}
}
