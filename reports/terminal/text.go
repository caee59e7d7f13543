package terminal

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"mqbench/reports/summary"
)

const (
	reset = "\x1b[0m"
	bold  = "\x1b[1m"
	faint = "\x1b[2m"
)

var toneStyles = map[summary.Tone]string{
	summary.Good: "\x1b[32m", summary.Warn: "\x1b[33m", summary.Bad: "\x1b[31m", summary.Muted: faint,
}

// text is one line of characters, each with its style, so that it can be measured and wrapped.
type text []character

type character struct {
	r     rune
	style string
}

// styled is the only way to make a text, and lets no control character in.
func styled(s, style string) text {
	var t text
	for _, r := range summary.Plain(s) {
		t = append(t, character{r, style})
	}
	return t
}

func spaces(n int) text { return styled(strings.Repeat(" ", max(n, 0)), "") }

func (c character) width() int {
	if unicode.In(c.r, unicode.Mn, unicode.Cf) {
		return 0
	}
	if kind := width.LookupRune(c.r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

func (t text) width() int {
	total := 0
	for _, c := range t {
		total += c.width()
	}
	return total
}

func (t text) trimmed() text {
	for len(t) > 0 && t[len(t)-1].r == ' ' {
		t = t[:len(t)-1]
	}
	return t
}

// wrap breaks at spaces, and inside a word only if the word is longer than a line.
func (t text) wrap(limit int) []text {
	var lines []text
	for len(t) > 0 {
		end, used, space := 0, 0, 0
		for ; end < len(t); end++ {
			if t[end].r == ' ' {
				space = end
			}
			if used += t[end].width(); used > limit && end > 0 {
				break
			}
		}
		if end < len(t) && space > 0 {
			end = space
		}
		lines, t = append(lines, slices.Clip(t[:end].trimmed())), t[end:]
		for len(t) > 0 && t[0].r == ' ' {
			t = t[1:]
		}
	}
	return lines
}
