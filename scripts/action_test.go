//go:build unix

package scripts_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// standIn takes mqbench's place: it records its arguments and exits as it is told to.
const standIn = `#!/bin/sh
printf '[%s]' "$@" >>calls
echo "output of $1"
case $1 in
  run) mkdir out && touch out/results.json; exit "${RUN:-0}" ;;
  compare) exit "${COMPARE:-0}" ;;
esac
exit "${REPORT:-0}"
`

// gate runs action-gate, and returns its exit code and a reader of the files that it left.
func gate(t *testing.T, env ...string) (int, func(name string) string) {
	t.Helper()
	script, err := filepath.Abs("action-gate")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "mqbench"), []byte(standIn), 0o755); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), script)
	command.Dir = dir
	command.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "MQBENCH=./mqbench", "GITHUB_OUTPUT=outputs", "GITHUB_STEP_SUMMARY=summary",
		"INPUT_SUITE=", "INPUT_BACKENDS=", "INPUT_THRESHOLDS=", "INPUT_TRIALS=", "INPUT_ARGUMENTS=",
		"INPUT_BASELINE=.", "INPUT_TOLERANCE=10%", "INPUT_ALLOW_DIFFERENT=false", "INPUT_OUT=out",
	}, env...)
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return command.ProcessState.ExitCode(), func(name string) string {
		content, _ := os.ReadFile(filepath.Join(dir, name))
		return string(content)
	}
}

func TestActionPassesInputsAsText(t *testing.T) {
	_, read := gate(t, "INPUT_SUITE=my suite.yaml", "INPUT_BACKENDS=nats\n\n  sqlite  \n", "INPUT_TRIALS=5",
		"INPUT_THRESHOLDS=p99<50ms\nrate >= 10k", "INPUT_ARGUMENTS=--set=a=$(echo b) * \\n", "INPUT_BASELINE=")
	want := `[run][--out=out][--backend=nats][--backend=sqlite][--threshold=p99<50ms][--threshold=rate >= 10k][--trials=5]` +
		`[--set=a=$(echo b) * \n][--][my suite.yaml][report][--format=markdown][--][out]`
	if got := read("calls"); got != want {
		t.Errorf("mqbench was given\n%s, want\n%s", got, want)
	}
}

func TestActionExitsWithTheGravestCodeAndStillReports(t *testing.T) {
	const both = "output of compare\n\noutput of report\n"
	for env, want := range map[string]struct {
		code    int
		summary string
	}{
		"RUN=0":                     {0, both},
		"RUN=3":                     {3, both},
		"RUN=1 COMPARE=3":           {3, both},
		"RUN=130 COMPARE=3":         {130, both},
		"RUN=137":                   {1, both},
		"COMPARE=1":                 {1, both},
		"COMPARE=2":                 {2, both},
		"REPORT=1":                  {1, both},
		"RUN=2":                     {2, ""},
		"RUN=1 INPUT_OUT=elsewhere": {1, ""},
		"INPUT_BASELINE=absent":     {2, ""},
		"INPUT_ALLOW_DIFFERENT=yes": {2, ""},
	} {
		code, read := gate(t, strings.Fields(env)...)
		if code != want.code || read("summary") != want.summary || read("outputs") != fmt.Sprintf("exit-code=%d\n", code) {
			t.Errorf("%s: exit %d, summary %q, outputs %q; want %v", env, code, read("summary"), read("outputs"), want)
		}
	}
}
