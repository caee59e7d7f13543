package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// manual maps each page's path to its text.
func manual(t *testing.T) map[string]string {
	top, _ := filepath.Glob("../../*.md")
	docs, _ := filepath.Glob("../../docs/*.md")
	backends, _ := filepath.Glob("../../docs/*/*.md")
	pages := map[string]string{}
	for _, path := range slices.Concat(top, docs, backends) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return pages
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	t.Parallel()
	pages := manual(t)
	for path, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(text, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			anchors := []string{""}
			for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(pages[target], -1) {
				anchors = append(anchors, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
			}
			if _, err := os.Stat(target); err != nil || !slices.Contains(anchors, link[2]) {
				t.Errorf("%s: %s leads nowhere", path, link[0])
			}
		}
	}
}

// examples gives the files and variables that the manual's commands take for granted. A run is only
// planned, since most take minutes or name a server.
const examples = `
mqbench() {
  case "$1 $*" in *--dry-run*) ;; run* | evaluate*) set -- "$@" --dry-run ;; esac
  "$MQBENCH" "$@" >/dev/null
  # A comparison of single trials, and a merge of late shards, can settle nothing.
  case "$1 $?" in *\ 0 | compare\ 1 | merge\ 1) ;; *) exit 1 ;; esac
}
kubectl() { cat >/dev/null; }
export AMQP_URL=amqp://127.0.0.1:1 KAFKA_URL=kafka://127.0.0.1:1 POSTGRES_PASSWORD=x MQ_PASSWORD=x
I=0 START=2020-01-01T00:00:00Z GITHUB_STEP_SUMMARY=summary
set -o pipefail
`

func TestEveryCommandInTheManualWorks(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	mqbench(t, dir, short("-b", "sqlite")...).expect(t, 0)
	for _, name := range []string{"RUN", "RUN_A", "RUN_B", "baseline", "new", "run"} {
		must(os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(dir, "out"))))
	}
	for _, i := range []string{"0", "1", "2", "3"} {
		mqbench(t, dir, "run", "-b", "kafka=kafka://127.0.0.1:1", "--shard", i+"/4", "--run-id", "a", "--start-at", "2020-01-01T00:00:00Z", "--out", "shard-"+i)
	}
	must(os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("../../docs")))
	must(os.WriteFile(filepath.Join(dir, "suite.yaml"), mqbench(t, dir, "suite").stdout.Bytes(), 0o600))

	command := regexp.MustCompile(`(?m)^ *(?:- |\$ )?(mqbench (?:run|evaluate|report|compare|merge|kubernetes|suite|list|doctor|schema|completion)\b(?:.*\\\n)*.*)`)
	try := func(line string) error {
		i := prepare(t, dir)
		shell := exec.Command("bash", "-c", examples+line)
		shell.Dir, shell.Env = dir, append(i.Env, "MQBENCH="+i.Path)
		output, err := shell.CombinedOutput()
		if err != nil {
			t.Logf("%s", output)
		}
		return err
	}
	tried := 0
	for path, text := range manual(t) {
		for _, found := range command.FindAllStringSubmatch(text, -1) {
			if synopsis := strings.Contains(found[1], "[--"); !synopsis {
				if tried++; try(found[1]) != nil {
					t.Errorf("%s: %s failed", path, found[1])
				}
			}
		}
		// The suites page has a test of its own, and workflows are not mqbench's to read.
		for _, found := range regexp.MustCompile("(?s)```yaml\n((targets|thresholds|rate):.*?)```").FindAllStringSubmatch(text, -1) {
			must(os.WriteFile(filepath.Join(dir, "example.yaml"), []byte(found[1]), 0o600))
			line := map[string]string{"targets": "mqbench run example.yaml", "rate": "mqbench evaluate example.yaml",
				"thresholds": "printf 'workloads: [{name: latency}]' >>example.yaml; mqbench run example.yaml"}[found[2]]
			if filepath.Base(path) != "suites.md" && try(line) != nil {
				t.Errorf("%s: this does not open:\n%s", path, found[1])
			}
		}
	}
	if tried < 20 || try("mqbench run --rat 5") == nil {
		t.Errorf("only %d commands were found, or a bad one passes", tried)
	}
}
