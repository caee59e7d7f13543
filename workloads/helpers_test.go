package workloads

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func writeFile(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func openText(t testing.TB, text string, overrides ...Override) (Suite, error) {
	t.Helper()
	return Open(writeFile(t, filepath.Join(t.TempDir(), "s.yaml"), text), overrides...)
}

// mustOpen also checks that the suite survives being written and read again.
func mustOpen(t testing.TB, text string, overrides ...Override) Suite {
	t.Helper()
	s, err := openText(t, text, overrides...)
	if err != nil {
		t.Fatal(err)
	}
	checkRoundTrip(t, s)
	return s
}

// oneWorkload opens a suite with the given keys in one flow mapping.
func oneWorkload(t testing.TB, keys string, overrides ...Override) Workload {
	t.Helper()
	return mustOpen(t, "workloads: [{"+keys+"}]", overrides...).Workloads[0]
}

func checkRoundTrip(t testing.TB, s Suite) {
	t.Helper()
	again, err := openText(t, s.YAML())
	if err != nil {
		t.Fatalf("%v in\n%s", err, s.YAML())
	}
	same(t, placeless(again), placeless(s))
}

// placeless drops what depends on how and where a suite was written.
func placeless(s Suite) Suite {
	bare := Suite{Name: s.Name, Description: s.Description, Trials: s.Trials, Seed: s.Seed}
	for _, target := range s.Targets {
		target.Where = ""
		bare.Targets = append(bare.Targets, target)
	}
	for _, threshold := range s.Thresholds {
		threshold.Where = ""
		bare.Thresholds = append(bare.Thresholds, threshold)
	}
	for _, w := range s.Workloads {
		w.swept = nil
		bare.Workloads = append(bare.Workloads, w)
	}
	return bare
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// wantError wants each of the parts, which " ... " separates, in the error.
func wantError(t testing.TB, err error, parts string) {
	t.Helper()
	for part := range strings.SplitSeq(parts, " ... ") {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func workloadNames(s Suite) []string {
	var names []string
	for _, w := range s.Workloads {
		names = append(names, w.Name)
	}
	return names
}

func flagged(key, value string) Override { return Override{Key: key, Value: value, Flag: "--" + key} }
