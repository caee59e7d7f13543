package reports_test

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"mqbench/reports"
	"mqbench/results"
	"mqbench/results/resultstest"
)

func wantAll(t *testing.T, report string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(report, want) {
			t.Errorf("the report lacks %q", want)
		}
	}
}

func TestEveryFormatManagesEveryScenario(t *testing.T) {
	// Base64 and the page's script may hold these letters; a figure may not.
	nonsense := regexp.MustCompile(`[\s>",=(+-](NaN|Inf|n/a)\b|%!\w\(|<nil>|ZgotmplZ`)
	for name, runs := range scenarios() {
		for _, format := range reports.Formats {
			if found := nonsense.FindString(render(t, format, runs...)); found != "" {
				t.Errorf("%s as %s holds %q", name, format, found)
			}
		}
	}
}

func TestReportsAreReproducible(t *testing.T) {
	for _, format := range reports.Formats {
		if first, second := render(t, format, troubledRun()), render(t, format, troubledRun()); first != second {
			t.Errorf("%s differs from one time to the next", format)
		}
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	err := reports.Write(io.Discard, "pdf", []*results.Run{{}}, reports.Options{})
	if err == nil || !strings.Contains(err.Error(), "markdown") {
		t.Errorf("an unknown format gave %v, which does not list the known ones", err)
	}
	if reports.Write(io.Discard, "html", nil, reports.Options{}) == nil {
		t.Error("no runs gave no error")
	}
}

func TestAnEmulatorIsAlwaysCalledOne(t *testing.T) {
	for _, format := range reports.Formats {
		for _, run := range []*results.Run{troubledRun(), evaluatedRun()} {
			report := render(t, format, run)
			for _, at := range regexp.MustCompile(`\bsqs[ _<",]`).FindAllStringIndex(report, -1) {
				// A CSV row names the backend after the target, and the set-up names the product.
				if around := report[max(0, at[0]-60):min(len(report), at[1]+20)]; !strings.Contains(around, "emulator") {
					t.Errorf("%s: %q", format, around)
				}
			}
		}
	}
}

func TestTroubleIsExplained(t *testing.T) {
	for _, format := range []string{"text", "markdown", "html"} {
		report := strings.Join(strings.Fields(render(t, format, troubledRun())), " ")
		wantAll(t, report, "interrupted, with 21 of 28", "the broker did not start", "reached 600 of 1,000 msg/s",
			"broke its promise", "did not come back", "Some messages never arrived", "it is not installed")
	}
	wantAll(t, render(t, "html", scenarios()["silent"]...), "Nothing was delivered")
	wantAll(t, render(t, "text", scenarios()["brief"]...), "Fewer than 10 messages lie beyond")
}

func TestEverySectionAppearsWhenTheRunHasIt(t *testing.T) {
	for id, run := range map[string]*results.Run{
		"results throughput latency load sweeps classes backlog time cost thresholds trials setup": variedRun(),
		"faults safety": ladderRun(1), "evaluation features": evaluatedRun(),
	} {
		page := render(t, "html", run)
		for id := range strings.FieldsSeq(id) {
			wantAll(t, page, `<section id="`+id+`">`)
		}
	}
	if page := render(t, "html", resultstest.Plan{}.Run()); strings.Contains(page, `id="faults"`) {
		t.Error("a run without faults has a section on them")
	}
}

func TestFeaturesAndEvaluationAreInEveryFormatThatCanHoldThem(t *testing.T) {
	for _, format := range []string{"html", "text", "markdown", "csv", "junit"} {
		report := strings.ToLower(render(t, format, evaluatedRun()))
		wantAll(t, report, "topic patterns", "documented", "99 of 100 arrived", "mode=priority", "meets the needs", "p99 was 81 ms")
	}
}

func TestOverlaidRunsStartWithTheirDifferences(t *testing.T) {
	a, b := resultstest.Quick(1, 1), resultstest.Quick(2, 1)
	b.Machine.CPU = "Other CPU"
	for _, format := range []string{"html", "text", "markdown"} {
		report := render(t, format, a, b)
		if at := strings.Index(report, "Other CPU"); at < 0 || at > strings.Index(report, "was ahead") {
			t.Errorf("%s does not list the difference before the findings", format)
		}
		wantAll(t, report, "kafka (run A)", "sqs (emulator, run B)")
	}
}

func TestTextFitsTheTerminal(t *testing.T) {
	for name, runs := range scenarios() {
		for _, width := range []int{60, 100} {
			var out bytes.Buffer
			if err := reports.Write(&out, "text", runs, reports.Options{Width: width}); err != nil {
				t.Fatal(err)
			}
			for line := range strings.SplitSeq(out.String(), "\n") {
				if utf8.RuneCountInString(line) > width || strings.ContainsFunc(line, isControl) {
					t.Errorf("%s in %d columns: %q", name, width, line)
				}
			}
		}
	}
}

func isControl(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

func TestColourChangesNothingElse(t *testing.T) {
	var out bytes.Buffer
	if err := reports.Write(&out, "text", []*results.Run{troubledRun()}, reports.Options{Color: true}); err != nil {
		t.Fatal(err)
	}
	stripped := regexp.MustCompile("\x1b\\[\\d+m").ReplaceAllString(out.String(), "")
	if stripped == out.String() || stripped != render(t, "text", troubledRun()) {
		t.Error("coloured text is not the plain text with colours added")
	}
}

func TestLongRunsStaySmallAndKeepASpike(t *testing.T) {
	runs := soakRuns()
	page := render(t, "html", runs...)
	if len(page) > 5e6 {
		t.Errorf("five 12-hour runs take %d bytes", len(page))
	}
	spike := runs[0].Trials[0].Series.P99[4*3600]
	wantAll(t, page, "4 h\t"+results.FormatMicros(float64(spike)))
}

func TestManyTrialsStaySmall(t *testing.T) {
	run := ladderRun(7)
	for i := range run.Trials {
		run.Trials[i].Logs = []string{strings.Repeat("a line of a broker's log\n", 1000)}
	}
	if page := render(t, "html", run); len(run.Trials) < 500 || len(page) > 5e6 {
		t.Errorf("%d trials take %d bytes", len(run.Trials), len(page))
	}
}

func BenchmarkFiveLongRuns(b *testing.B) {
	runs := soakRuns()
	for b.Loop() {
		b.ReportMetric(float64(len(render(b, "html", runs...))), "bytes")
	}
}

func TestMicrosecondsAreToldApart(t *testing.T) {
	for _, micros := range []int64{200, 800} {
		run := resultstest.Plan{Repeats: 1, Targets: resultstest.Targets()[:1], Workloads: []resultstest.Workload{resultstest.Fixed(1000)}}.Run()
		h := results.NewHistogram()
		if err := h.RecordValues(micros, 10_000); err != nil {
			t.Fatal(err)
		}
		run.Trials[0].Latency.EndToEnd = results.NewLatency(h, 0)
		for _, format := range []string{"text", "html", "markdown"} {
			if text := render(t, format, run); !strings.Contains(strings.Join(strings.Fields(text), " "), fmt.Sprint(micros, " µs")) {
				t.Errorf("%s does not show %d µs:\n%.2000s", format, micros, text)
			}
		}
	}
}
