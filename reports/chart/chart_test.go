package chart_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mqbench/reports/chart"
)

func plain(v float64) string { return fmt.Sprint(v) }

func TestPointsLandWhereTheAxesSay(t *testing.T) {
	svg := string(chart.Lines{
		X: chart.Axis{Format: plain}, Y: chart.Axis{Format: plain, Log: true},
		Series: []chart.Series{{Points: []chart.Point{{X: 0, Y: 1}, {X: 5, Y: 100}, {X: 6, Y: math.NaN()}, {X: 10, Y: 10000}}}},
		Bands:  []chart.Band{{From: 2, To: 4, Label: "a<b"}},
	}.SVG())
	for _, want := range []string{
		`d="M0 1000l500 -500M1000 0h.01"`, "0\t1\n5\t100\n10\t10000", `d="M200 1000l200 0 0 -1000 -200 0z"`,
		`<text class="y" x="0%" y="50%">100</text>`, `<text class="x" x="40%" y="100%">4</text>`, "a&lt;b",
	} {
		if !strings.Contains(svg, want) {
			t.Errorf("%q is not in\n%s", want, svg)
		}
	}
}

func TestAPointAboveTheCeilingKeepsItsValue(t *testing.T) {
	svg := string(chart.Lines{
		X: chart.Axis{Format: plain}, Y: chart.Axis{Format: plain}, Ceiling: 2,
		Series: []chart.Series{{Points: []chart.Point{{X: 0, Y: 1}, {X: 1, Y: 50}}}},
	}.SVG())
	if !strings.Contains(svg, "1\t50 (off the scale)") || !strings.Contains(svg, `d="M0 500l1000 -500"`) {
		t.Error(svg)
	}
}

// The page's script pairs a line's points with its tips by position.
func TestEveryTipHasItsPointAtAnyScale(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	line, pair := regexp.MustCompile(`(?s)data-tips="(.*?)" d="(.*?)"`), regexp.MustCompile(`-?\d+ -?\d+`)
	for range 2000 {
		scale := math.Pow10(random.IntN(24) - 9)
		value := func() float64 {
			return scale * []float64{0, 1, 1, 2, 5, 0.3, 1000 * random.Float64(), -1}[random.IntN(8)]
		}
		points := make([]chart.Point, 1+random.IntN(5))
		for i := range points {
			points[i] = chart.Point{X: value(), Y: value()}
		}
		svg := string(chart.Lines{
			X: chart.Axis{Format: plain, Log: random.IntN(2) == 0}, Y: chart.Axis{Format: plain, Log: random.IntN(2) == 0},
			Series: []chart.Series{{Points: points}},
		}.SVG())
		if svg == "" {
			continue
		}
		found := line.FindStringSubmatch(svg)
		if found == nil || len(pair.FindAllString(strings.ReplaceAll(found[2], "h.01", ""), -1)) != strings.Count(found[1], "\t") ||
			!strings.Contains(svg, `class="y"`) {
			t.Fatalf("%v is drawn as\n%s", points, svg)
		}
	}
}

func TestDownsampleKeepsASpikeAndAnOutage(t *testing.T) {
	values := slices.Repeat([]int64{100}, 43200)
	values[12345], values[43199] = 9000, 0
	spike, outage := chart.Point{X: 12346, Y: 9000}, chart.Point{X: 43200}
	if points := chart.Extremes(values, 1, 100); len(points) > 100 || !slices.Contains(points, spike) || !slices.Contains(points, outage) {
		t.Errorf("%d extremes: %v", len(points), points)
	}
	if points := chart.Peaks(values, 1, 100); len(points) > 100 || !slices.Contains(points, spike) {
		t.Errorf("%d peaks: %v", len(points), points)
	}
}

func TestABarIsDrawnToScale(t *testing.T) {
	svg := string(chart.Bar{Value: 50, Low: 40, High: 80, Samples: []float64{40, 50, 80}}.SVG(100))
	for _, want := range []string{`"fill" d="M0 500l500 0"`, `"whisker" d="M400 500l400 0`, `M800 500h.01`} {
		if !strings.Contains(svg, want) {
			t.Errorf("%q is not in\n%s", want, svg)
		}
	}
}
