package main

import (
	"io"
	"os"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/term"

	"mqbench/reports"
	"mqbench/workloads"
)

var urlPattern = regexp.MustCompile(`[a-zA-Z][a-zA-Z0-9+]*://\S+`)

// redactURLs hides the credentials of URLs that a message quotes from the command line.
func redactURLs(text string) string {
	return urlPattern.ReplaceAllStringFunc(text, workloads.RedactURL)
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
