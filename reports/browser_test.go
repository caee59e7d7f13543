package reports_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"mqbench/results"
	"mqbench/results/resultstest"
)

// browser is a Chromium tab that records whatever a report must never do.
type browser struct {
	ctx        context.Context
	mutex      sync.Mutex
	complaints []string
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("MQBENCH_TEST_ALL") == "1" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("no chromium on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.WSURLReadTimeout(time.Minute))
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	b := &browser{}
	b.ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(b.observe))
	t.Cleanup(cancel)
	return b
}

func (b *browser) observe(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, "exception: "+event.ExceptionDetails.Text)
	case *runtime.EventConsoleAPICalled:
		b.complaints = append(b.complaints, "console: "+string(event.Type))
	case *log.EventEntryAdded:
		b.complaints = append(b.complaints, "log: "+event.Entry.Text)
	case *network.EventRequestWillBeSent:
		if !strings.HasSuffix(event.Request.URL, "/report.html") && !strings.HasPrefix(event.Request.URL, "data:") {
			b.complaints = append(b.complaints, "request: "+event.Request.URL)
		}
	}
}

func (b *browser) takeComplaints(t *testing.T) []string {
	t.Helper()
	evaluate[bool](t, b, `new Promise(done => setTimeout(done, 50, true))`)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	complaints := b.complaints
	b.complaints = nil
	return complaints
}

func (b *browser) do(t *testing.T, actions ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		t.Fatal(err)
	}
}

func (b *browser) load(t *testing.T, width int64, page string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	b.do(t, chromedp.EmulateViewport(width, 900), chromedp.Navigate("file://"+filepath.ToSlash(path)))
}

// open shows a report, and fails the test if the browser has complained by its end.
func (b *browser) open(t *testing.T, width int64, runs ...*results.Run) {
	t.Helper()
	b.load(t, width, render(t, "html", runs...))
	t.Cleanup(func() {
		for _, complaint := range b.takeComplaints(t) {
			t.Error(complaint)
		}
	})
}

func evaluate[T any](t *testing.T, b *browser, expression string) T {
	t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// centre scrolls to an element and returns where it is.
func (b *browser) centre(t *testing.T, selector string) (x, y float64) {
	t.Helper()
	at := evaluate[[]float64](t, b, fmt.Sprintf(`(async () => {
		const element = document.querySelector(%q);
		element.scrollIntoView({block: "center"});
		await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
		const box = element.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})()`, selector))
	return at[0], at[1]
}

func (b *browser) click(t *testing.T, selector string) {
	t.Helper()
	x, y := b.centre(t, selector)
	b.do(t, chromedp.MouseClickXY(x, y))
}

func (b *browser) hover(t *testing.T, selector string) string {
	t.Helper()
	x, y := b.centre(t, selector)
	b.do(t, chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
	return evaluate[string](t, b, `tip.hidden ? "" : tip.textContent`)
}

func (b *browser) visible(t *testing.T, selector string) int {
	t.Helper()
	return evaluate[int](t, b, fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).length`, selector))
}

func TestInChromium(t *testing.T) {
	b := startBrowser(t)
	for name, test := range map[string]func(*testing.T, *browser){
		"the checks can fail": checksCanFail, "hover": hoverShowsValues, "toggles": togglesHideSeries,
		"sorting": sortingKeepsPromisesApart, "links": verdictsOpenTheirTrial, "hostile labels": hostileLabelsStayText,
		"phone": pagesFitAPhone, "dark and print": themesFollowTheMedium, "scripts off": chartsNeedNoScript,
	} {
		t.Run(name, func(t *testing.T) { test(t, b) })
	}
}

func checksCanFail(t *testing.T, b *browser) {
	b.load(t, 1200, `<img src="missing.png"><script>console.error(1); throw 2</script>`)
	wantAll(t, strings.Join(b.takeComplaints(t), "\n"), "request: ", "console: ", "exception: ", "log: ")
}

func hoverShowsValues(t *testing.T, b *browser) {
	run := resultstest.Quick(1, 1)
	b.open(t, 1200, run)
	tip := b.hover(t, "#latency .chart")
	percentile := evaluate[float64](t, b, `Number(tip.firstChild.textContent.slice(1))`)
	value, _ := trialOf(run, "kafka", "latency").Latency.EndToEnd.At(percentile)
	wantAll(t, tip, "kafka"+results.FormatMicros(value), "sqs (emulator)")
	if tip := b.hover(t, "#latency h2"); tip != "" {
		t.Errorf("the values stay after the pointer has left: %q", tip)
	}
}

func togglesHideSeries(t *testing.T, b *browser) {
	const line, button = `#latency div.part .line[data-name=kafka]`, `#latency .legend [value=kafka]`
	b.open(t, 1200, resultstest.Quick(1, 1))
	b.click(t, button)
	if b.visible(t, line) != 0 || strings.Contains(b.hover(t, "#latency .chart"), "kafka") {
		t.Error("the series is still shown")
	}
	if b.click(t, button); b.visible(t, line) != 2 {
		t.Error("the series did not come back")
	}
}

func sortingKeepsPromisesApart(t *testing.T, b *browser) {
	b.open(t, 1200, resultstest.Quick(1, 1))
	const heading = "#results .part:nth-of-type(2) thead th:nth-child(5) button"
	for _, want := range [][]string{
		{"stomp", "postgres", "rabbitmq", "kafka", "nats", "sqlite", "sqs (emulator)"},
		{"kafka", "rabbitmq", "postgres", "stomp", "nats", "sqlite", "sqs (emulator)"},
	} {
		b.click(t, heading)
		got := evaluate[[]string](t, b, `[...document.querySelectorAll("#results .part:nth-of-type(2) [scope=row]")].map(e => e.textContent)`)
		if !slices.Equal(got, want) {
			t.Errorf("sorted by rate, the rows are %v", got)
		}
	}
}

func verdictsOpenTheirTrial(t *testing.T, b *browser) {
	b.open(t, 1200, troubledRun())
	b.click(t, "#results .part:nth-of-type(3) a.bad")
	wantAll(t, evaluate[string](t, b, `document.querySelector(":target").innerText`), "Lost 41 confirmed messages.", "Consumers out")
	if b.visible(t, ":target .band.fault") == 0 || b.visible(t, ":target .band.hold") == 0 {
		t.Error("the trial's timeline does not shade the fault and the hold")
	}
}

func hostileLabelsStayText(t *testing.T, b *browser) {
	b.open(t, 1200, hostileRun())
	wantAll(t, b.hover(t, "#latency .chart"), "<script>alert(1)</script>")
	b.click(t, "#latency .legend button")
	if b.visible(t, "#latency div.part .line") != 2 {
		t.Error("a series with a hostile name cannot be hidden")
	}
	if n := evaluate[int](t, b, `document.querySelectorAll("script, img, [onerror], a:not([href^='#'])").length`); n != 1 {
		t.Errorf("the page has %d scripts, images and outside links, want its own script alone", n)
	}
}

func pagesFitAPhone(t *testing.T, b *browser) {
	for name, runs := range scenarios() {
		b.open(t, 390, runs...)
		overflow := evaluate[int](t, b, `
			document.querySelectorAll("section:not(#trials) details, #trials details:first-of-type").forEach(d => d.open = true);
			document.documentElement.scrollWidth - innerWidth`)
		// A hostile tick label is text that cannot wrap.
		if overflow > 0 && name != "hostile" {
			t.Errorf("%s is %d px too wide", name, overflow)
		}
	}
}

func themesFollowTheMedium(t *testing.T, b *browser) {
	b.open(t, 1200, resultstest.Quick(1, 1))
	white := func(media, scheme string) bool {
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Media: media, Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		}); err != nil {
			t.Fatal(err)
		}
		return evaluate[string](t, b, `getComputedStyle(document.body).backgroundColor`) == "rgb(255, 255, 255)"
	}
	if dark, printed, light := white("screen", "dark"), white("print", "dark"), white("screen", "light"); dark || !printed || !light {
		t.Errorf("the page is white in the dark: %v, in print: %v, in the light: %v", dark, printed, light)
	}
}

func chartsNeedNoScript(t *testing.T, b *browser) {
	page, _, _ := strings.Cut(render(t, "html", ladderRun(1)), "<script>")
	b.load(t, 1200, page)
	colours := evaluate[int](t, b, `new Set([...document.querySelector("#latency .chart").querySelectorAll(".line")]
		.filter(line => line.getBoundingClientRect().width > 100).map(line => getComputedStyle(line).stroke)).size`)
	if colours != 19 || b.visible(t, "#latency .chart text") < 8 {
		t.Errorf("19 targets are drawn in %d colours, or the axes have no labels", colours)
	}
}
