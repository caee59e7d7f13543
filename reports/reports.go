// Package reports turns saved results into what people and other tools read.
package reports

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"mqbench/reports/export"
	"mqbench/reports/page"
	"mqbench/reports/summary"
	"mqbench/reports/terminal"
	"mqbench/results"
)

// Formats lists the formats that Write knows.
var Formats = []string{"html", "text", "markdown", "csv", "junit", "benchstat", "hdr"}

// Options apply to the text format.
type Options struct {
	// Color allows ANSI colours.
	Color bool
	// Width is the terminal's, in columns. Zero means 100.
	Width int
	// Answer keeps only the verdict of an evaluation, and the settings to adopt.
	Answer bool
}

// Write writes a report on one run, or on several overlaid.
func Write(w io.Writer, format string, runs []*results.Run, options Options) error {
	write, known := map[string]func(io.Writer, *summary.Summary) error{
		"html": page.Write,
		"text": func(w io.Writer, s *summary.Summary) error {
			if options.Answer {
				s = s.Answer()
			}
			return terminal.Write(w, s, options.Width, options.Color)
		},
		"markdown":  export.Markdown,
		"csv":       export.CSV,
		"junit":     export.JUnit,
		"benchstat": export.Benchstat,
		"hdr":       export.HDR,
	}[format]
	if !known {
		return fmt.Errorf("unknown format %q: choose one of %s", format, strings.Join(Formats, ", "))
	}
	if len(runs) == 0 {
		return errors.New("no run to report on")
	}
	buffered := bufio.NewWriter(w)
	if err := write(buffered, summary.New(runs)); err != nil {
		return err
	}
	return buffered.Flush()
}
