package results_test

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"mqbench/results"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// undocumented lists the JSON fields that are not named under the heading of the object that holds them.
func undocumented(doc string) (fields []string) {
	seen := map[reflect.Type]bool{reflect.TypeFor[time.Time](): true}
	var visit func(t reflect.Type, path string)
	visit = func(t reflect.Type, path string) {
		for ; t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer; t = t.Elem() {
			if t.Kind() == reflect.Slice {
				path += "[]"
			}
		}
		if t.Kind() != reflect.Struct || seen[t] {
			return
		}
		seen[t] = true
		heading, prefix := "# `"+path+"`", path+"."
		if path == "" {
			heading, prefix = "# The run", ""
		}
		_, section, _ := strings.Cut(doc, heading)
		section, _, _ = strings.Cut(section, "\n#")
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if !strings.Contains(section, "`"+name+"`") {
				fields = append(fields, prefix+name)
			}
			visit(field.Type, prefix+name)
		}
	}
	visit(reflect.TypeFor[results.Run](), "")
	return fields
}

func TestEveryFieldIsDocumented(t *testing.T) {
	doc := read(t, "../docs/results.md")
	if fields := undocumented(doc); len(fields) > 0 {
		t.Errorf("docs/results.md lacks %v", fields)
	}
	if fields := undocumented(strings.ReplaceAll(doc, "`at_risk`", "")); len(fields) == 0 {
		t.Error("a missing field went unnoticed")
	}
}

func TestEveryMetricIsDocumented(t *testing.T) {
	doc := read(t, "../docs/ci.md")
	for _, metric := range results.Metrics {
		if !strings.Contains(doc, "`"+metric.Name+"`") {
			t.Errorf("docs/ci.md lacks %s", metric.Name)
		}
	}
}

// leaves maps the path of each value in a JSON text to the value.
func leaves(t *testing.T, text string) map[string]any {
	t.Helper()
	var root any
	if err := json.Unmarshal([]byte(text), &root); err != nil {
		t.Fatal(err)
	}
	found := map[string]any{}
	var visit func(v any, path string)
	visit = func(v any, path string) {
		switch v := v.(type) {
		case map[string]any:
			for name, inner := range v {
				visit(inner, path+"."+name)
			}
		case []any:
			for i, inner := range v {
				visit(inner, fmt.Sprintf("%s[%d]", path, i))
			}
		default:
			found[path] = v
		}
	}
	visit(root, "")
	return found
}

// Every later release must open this file and keep all that it says.
func TestVersion1LosesNoField(t *testing.T) {
	run, err := results.LoadRun("testdata/v1")
	if err != nil {
		t.Fatal(err)
	}
	_, text := save(t, run)
	kept := leaves(t, text)
	for path, want := range leaves(t, read(t, "testdata/v1/results.json")) {
		if got := kept[path]; got != want && path != ".format_version" {
			t.Errorf("%s was %v, and is now %v", path, want, got)
		}
	}
}
