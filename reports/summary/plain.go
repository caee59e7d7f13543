package summary

import (
	"strings"
	"unicode"
)

// Plain makes users' text safe for one line of a terminal or a log: it turns line breaks into
// spaces, and drops control characters and those that change the direction of text.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, text)
}
