package page

import (
	"fmt"
	"slices"

	"mqbench/reports/summary"
)

// The style sheet has this many hues, and shades of each with their own dashes.
const (
	hues   = 8
	shades = 4
)

// usualHues lists the backends by hue, so that each looks the same from one report to the next.
var usualHues = []string{"postgres", "rabbitmq", "nats", "stomp", "sqlite", "kafka", "sqs"}

// palette holds the CSS classes that colour each target.
type palette map[*summary.Target]string

// newPalette gives each target a hue of its own if there are enough. If not, a backend's targets
// share its hue and differ in shade and dashes.
func newPalette(targets []*summary.Target) palette {
	colours := palette{}
	var taken [hues]int
	assign := func(target *summary.Target, hue int) {
		colours[target] = fmt.Sprintf("h%d v%d", hue, taken[hue]%shades)
		taken[hue]++
	}
	room := shades
	if len(targets) <= hues {
		room = 1
	}
	for _, target := range targets {
		if hue := slices.Index(usualHues, target.Backend); hue >= 0 && taken[hue] < room {
			assign(target, hue)
		}
	}
	for _, target := range targets {
		if colours[target] == "" {
			assign(target, slices.Index(taken[:], slices.Min(taken[:])))
		}
	}
	return colours
}
