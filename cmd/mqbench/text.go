package main

import (
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/term"

	"mqbench/reports"
	"mqbench/workloads"
)

var urlPattern = regexp.MustCompile(`[a-zA-Z][a-zA-Z0-9+]*://\S+`)

// redactURLs hides the credentials of URLs that a message quotes from the command line. Only the
// arguments can say where one ends, since a password may hold spaces, and a message only its start.
func redactURLs(text string, args []string) string {
	for _, arg := range args {
		if place := urlPattern.FindStringIndex(arg); place != nil {
			text = redactQuotes(text, arg[place[0]:])
		}
	}
	return urlPattern.ReplaceAllStringFunc(text, workloads.RedactURL)
}

// redactQuotes finds a URL or its start in any letter case, as it is or with Go's escapes.
func redactQuotes(text, address string) string {
	hidden, escaped := workloads.RedactURL(address), strconv.Quote(address)
	harmless, escaped := sharedLength(address, hidden), escaped[1:len(escaped)-1]
	var out strings.Builder
	for text != "" {
		switch n := max(sharedLength(text, address), sharedLength(text, escaped)); {
		case n <= harmless || hidden == address || strings.HasPrefix(text, hidden):
			out.WriteByte(text[0])
			text = text[1:]
		case n < len(address):
			out.WriteString(address[:harmless] + "...")
			text = text[n:]
		default:
			out.WriteString(hidden)
			text = text[n:]
		}
	}
	return out.String()
}

func sharedLength(a, b string) (n int) {
	for n < min(len(a), len(b)) && strings.EqualFold(a[n:n+1], b[n:n+1]) {
		n++
	}
	return n
}

// printable keeps users' and brokers' text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// columns returns a terminal's width, or 0 for anything else.
func columns(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return max(width, 0)
}

func textOptions(w io.Writer) reports.Options {
	width := columns(w)
	return reports.Options{Width: width, Color: width > 0 && os.Getenv("NO_COLOR") == ""}
}
