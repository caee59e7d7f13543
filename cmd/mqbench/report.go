package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"mqbench/reports"
	"mqbench/results"
)

// formatOfExtension chooses the format of --out FILE when none is given.
var formatOfExtension = map[string]string{
	".html": "html", ".htm": "html", ".md": "markdown", ".csv": "csv", ".xml": "junit", ".hlog": "hdr", ".txt": "text", "": "text",
}

func (a *app) reportCommand() *cobra.Command {
	var format, out string
	cmd := &cobra.Command{
		Use:   "report RUN...",
		Short: "Report on a saved run, or overlay several",
		Example: `  mqbench report mqbench-runs/RUN --format markdown
  mqbench report before after --out both.html`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			runs, err := loadRuns(paths)
			if err != nil {
				return err
			}
			if _, err := results.LoadRun(out); out != "" && err == nil {
				return fmt.Errorf("%s is a run, which mqbench never overwrites: give --out a file for the report", out)
			}
			if format = cmp.Or(format, formatOfExtension[strings.ToLower(filepath.Ext(out))]); format == "" {
				return fmt.Errorf("no format goes by the name %s: give --format, one of %s", out, strings.Join(reports.Formats, ", "))
			}
			if out == "" {
				return incomplete(reports.Write(a.stdout, format, runs, textOptions(a.stdout)))
			}
			return incomplete(writeReport(out, format, runs))
		},
	}
	addChoice(cmd, &format, "format", "the format (default: by the name of --out, else text)", reports.Formats...)
	cmd.Flags().StringVar(&out, "out", "", "the `FILE` to write (default: standard output)")
	return cmd
}

func loadRuns(paths []string) ([]*results.Run, error) {
	runs := make([]*results.Run, len(paths))
	for i, path := range paths {
		var err error
		if runs[i], err = results.LoadRun(path); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

func writeReport(path, format string, runs []*results.Run) error {
	var report bytes.Buffer
	if err := reports.Write(&report, format, runs, reports.Options{}); err != nil {
		return err
	}
	return os.WriteFile(path, report.Bytes(), 0o666)
}
