package workloads

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

var update = flag.Bool("update", false, "rewrite docs/suite.schema.json")

func readDoc(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "docs", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func schemaValidator(t *testing.T) func(text string) error {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(Schema()))
	compiler := jsonschema.NewCompiler()
	if err == nil {
		err = compiler.AddResource("suite.json", document)
	}
	if err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("suite.json")
	return func(text string) error {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			return err
		}
		return schema.Validate(value)
	}
}

func TestPublishedSchemaIsCurrent(t *testing.T) {
	if *update {
		writeFile(t, filepath.Join("..", "docs", "suite.schema.json"), string(Schema()))
	}
	if readDoc(t, "suite.schema.json") != string(Schema()) {
		t.Error("run: go test ./workloads -run Schema -update")
	}
}

func TestSchemaRefusesMistakes(t *testing.T) {
	validate := schemaValidator(t)
	same(t, validate(sweptSuite), nil)
	for _, text := range []string{
		"trails: 1", "trials: 0", "defaults: {duration: 10}", "workloads: [{client: {bach: 1}}]", "targets: [{durability: safe}]",
		"workloads: [{sweep: {rat: [1]}}]", "workloads: [{faults: [kill]}]", "workloads: [{classes: [{name: a}]}]",
	} {
		if validate(text) == nil {
			t.Errorf("the schema takes %s", text)
		}
	}
}

func TestBuiltins(t *testing.T) {
	validate, doc := schemaValidator(t), readDoc(t, "suites.md")
	files, _ := suiteFiles.ReadDir("suites")
	same(t, len(Builtins()), len(files))
	for _, builtin := range Builtins() {
		s, err := Open(builtin.Name)
		if err != nil {
			t.Fatal(err)
		}
		same(t, []string{s.Name, s.Description}, []string{builtin.Name, builtin.Description})
		same(t, []error{validate(builtin.Source), validate(s.YAML())}, []error{nil, nil})
		checkRoundTrip(t, s)
		if !strings.Contains(doc, "| `"+builtin.Name+"` |") {
			t.Errorf("docs/suites.md lacks the suite %s", builtin.Name)
		}
	}
}

func TestDocumentedExamplesOpen(t *testing.T) {
	validate, dir := schemaValidator(t), t.TempDir()
	t.Setenv("RABBITMQ_PASSWORD", "example")
	writeFile(t, filepath.Join(dir, "samples", "order.json"), "{}")
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(readDoc(t, "suites.md"), -1)
	if len(examples) == 0 {
		t.Fatal("found no example")
	}
	for _, example := range examples {
		s, err := Open(writeFile(t, filepath.Join(dir, "example.yaml"), example[1]))
		if err != nil {
			t.Fatalf("%v in\n%s", err, example[1])
		}
		same(t, validate(example[1]), nil)
		checkRoundTrip(t, s)
	}
}

func TestEveryKeyIsDocumented(t *testing.T) {
	doc := readDoc(t, "suites.md")
	for _, value := range []any{suiteFile{}, Target{}, Threshold{}, Workload{}, Step{}, WeightedSize{}, Class{}, Fault{}, ombFile{}} {
		for _, key := range keysOf(reflect.TypeOf(value)) {
			if !strings.Contains(doc, "`"+key+"`") {
				t.Errorf("docs/suites.md lacks the key %s of %T", key, value)
			}
		}
	}
}
