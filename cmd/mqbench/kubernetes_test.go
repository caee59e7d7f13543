package main

import (
	"archive/tar"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"mqbench/backends"
	"mqbench/backends/nats"
	"mqbench/internal/brokertest"
	"mqbench/internal/kubernetes"
	"mqbench/results"
	"mqbench/workloads"
)

func writeFiles(t *testing.T, files map[string]string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// manifests holds printed objects by kind.
type manifests map[string][]any

func parseManifests(t *testing.T, i *invocation) manifests {
	t.Helper()
	all := manifests{}
	for decoder := yaml.NewDecoder(bytes.NewReader(i.expect(t, 0).stdout.Bytes())); ; {
		var object map[string]any
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return all
		} else if err != nil {
			t.Fatal(err)
		}
		kind := object["kind"].(string)
		all[kind] = append(all[kind], object)
	}
}

// dig follows a path of keys, taking the first item of any list.
func dig(value any, path string) any {
	for key := range strings.SplitSeq(path, ".") {
		if list, ok := value.([]any); ok {
			value = list[0]
		}
		object, _ := value.(map[string]any)
		value = object[key]
	}
	return value
}

// mountInput makes the folder that a pod would see.
func (m manifests) mountInput(t *testing.T) string {
	t.Helper()
	files := map[string]string{}
	for _, configMap := range m["ConfigMap"] {
		if applied, _ := json.Marshal(configMap); len(applied) >= 256<<10 {
			t.Errorf("a ConfigMap of %d bytes is too large for kubectl apply", len(applied))
		}
		texts, _ := dig(configMap, "data").(map[string]any)
		for name, text := range texts {
			files[name] = text.(string)
		}
		binaries, _ := dig(configMap, "binaryData").(map[string]any)
		for name, encoded := range binaries {
			content, _ := base64.StdEncoding.DecodeString(encoded.(string))
			files[name] = string(content)
		}
	}
	return writeFiles(t, files)
}

func TestKubernetesRefusesBeforeItPrints(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, map[string]string{
		"password.yaml": "targets: ['nats=nats://u:hunter2@mq']",
		"header.yaml":   "targets: ['nats=nats://mq']\ndefaults: {headers: {authorization: hunter2}}",
		"name.yaml":     "name: ${UNSET}\ntargets: ['nats=nats://mq']",
		"large.yaml":    "targets: ['nats=nats://mq']\ndefaults: {samples: [large.bin]}",
		"large.bin":     strings.Repeat("x", kubernetes.MaxSampleBytes+1),
	})
	for line, want := range map[string]string{
		"-b nats=nats://mq --shards 0":                              "--shards",
		"-b nats=nats://mq --image $(HOME)":                         "--image",
		"-b nats=nats://mq --name a:b":                              "--name",
		"-b nats=nats://mq --secret a,b":                            "--secret",
		"-b nats=nats://mq --memory 512m":                           "--memory",
		"-b nats=nats://mq --rate search":                           "cannot be sharded",
		"-b nats=nats://mq --fault kill@1s":                         "cannot be sharded",
		"-b postgres=postgres://db/app --durability none --nodes 3": "no trial would run",
		"-b nats --rate 5":                                          "give nats a URL",
		"features -b nats=nats://mq":                                "cannot be sharded",
		"-b nats=nats://u:hunter2@mq":                               "write ${NAME} in its place",
		"-b nats=nats://hunter2@mq":                                 "write ${NAME} in its place",
		"-b postgres=postgres://db/app?password=hunter2":            "write ${NAME} in its place",
		"-b nats=nats://${UNSET}:hunter2@mq --secret one":           "write ${NAME} in its place",
		"password.yaml":                                             "write ${NAME} in its place",
		"-b nats=nats://u:${UNSET}@mq":                              "--secret",
		"header.yaml":                                               "the header authorization",
		"-b nats=tls://mq?tls-ca=large.bin":                         "tls-ca=/secret/KEY",
		"-b nats=tls://mq?tls-ca=/secret/ca.pem":                    "the pods need ca.pem",
		"-b nats=tls://u:hunter2@mq?tls-ca=/secret/a --secret s":    "write ${NAME} in its place",
		"-b nats=tls://mq?tls-ca=/secret/a -b nats=tls://mq":        "differ only",
		"name.yaml --secret one":                                    "UNSET is not set",
		"large.yaml":                                                "large.bin",
	} {
		i := mqbench(t, dir, strings.Fields("kubernetes --shards 2 --image mqbench:1 "+line)...).expect(t, 2, want)
		if text := i.stderr.String(); strings.Count(text, "\n") != 1 || strings.Contains(text, "hunter2") || i.stdout.Len() > 0 {
			t.Errorf("%s: printed %d bytes, and said %q", line, i.stdout.Len(), text)
		}
	}
}

func TestTheJobIsIndexedAndOnlyNamesItsSecret(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, map[string]string{"suite.yaml": "targets: [{backend: postgres, url: '${DATABASE}'}, 'nats=nats://u:${PASSWORD}@mq']"})
	i := prepare(t, dir, strings.Fields("kubernetes suite.yaml --shards 3 --image mqbench:1 --name no --secret 123 --claim mine --cpu 2 "+
		"-b postgres,nats -b kafka=${KAFKA} -b rabbitmq=amqps://${USER_NAME}:${PASSWORD}@mq?tls-ca=/secret/ca.pem&tls-name=a")...)
	i.Env = append(i.Env, "PASSWORD=hunter2/@")
	all := parseManifests(t, i.finish(t).expect(t, 0, "must hold: DATABASE, KAFKA, PASSWORD, USER_NAME, ca.pem", "url: nats://u:${PASSWORD}@mq",
		"url: ${DATABASE}", "url: ${KAFKA}", "url: amqps://${USER_NAME}:${PASSWORD}@mq?tls-ca=/secret/ca.pem&tls-name=a"))
	if kinds := slices.Sorted(maps.Keys(all)); strings.Contains(i.stdout.String(), "hunter2") || !slices.Equal(kinds, []string{"ConfigMap", "Deployment", "Job"}) {
		t.Errorf("the password is there, or the kinds %v are wrong:\n%s", kinds, &i.stdout)
	}
	const pod = "spec.template.spec."
	for path, want := range map[string]any{
		"metadata.name": "no", "spec.completionMode": "Indexed", "spec.completions": 3, "spec.parallelism": 3, "spec.backoffLimitPerIndex": 0,
		pod + "restartPolicy":                         "Never",
		pod + "securityContext.runAsNonRoot":          true,
		pod + "topologySpreadConstraints.topologyKey": "kubernetes.io/hostname",
		pod + "containers.resources.requests.cpu":     "2",
		pod + "containers.envFrom.secretRef.name":     "123",
	} {
		if got := dig(all["Job"], path); got != want {
			t.Errorf("%s is %#v, want %#v", path, got, want)
		}
	}
}

const awkwardText = "$(HOME) ${HOME} 'a' \"b\"\n---\nkind: Secret # {{.}} \u0085\u2028é"

func TestThePodsGetTheSameSuiteAndSamples(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, map[string]string{
		"mine.yaml": fmt.Sprintf(`{targets: ['nats=nats://mq'], thresholds: [{rule: lost==0, workloads: [bodies]}], workloads: [
			{name: plain, headers: {note: %+q}}, {name: bodies, sweep: {samples: [[small], [large]]}}]}`, strings.ReplaceAll(awkwardText, "${", "$${")),
		"small/b [1]": "\x00\xff", "small/a": "first",
		"large/a": strings.Repeat("a", kubernetes.MaxSampleBytes), "large/b": strings.Repeat("b", kubernetes.MaxSampleBytes),
	})
	input := parseManifests(t, mqbench(t, dir, strings.Fields("kubernetes mine.yaml --shards 2 --image mqbench:1 --rate 70")...)).mountInput(t)
	open := func(path string, overrides ...workloads.Override) (facts []any) {
		suite, err := workloads.OpenSharded(path, 2, overrides...)
		if err != nil {
			t.Fatal(err)
		}
		for _, w := range suite.Workloads {
			facts = append(facts, w.Name, w.Settings(), w.Headers)
			for _, sample := range w.Samples {
				content, _ := os.ReadFile(sample)
				facts = append(facts, string(content))
			}
		}
		return append(facts, suite.Name, suite.Thresholds[0].Workloads)
	}
	got, want := open(filepath.Join(input, kubernetes.SuiteName)), open(filepath.Join(dir, "mine.yaml"), workloads.Override{Key: "rate", Value: "70"})
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the pods get\n%.200q, want\n%.200q", got, want)
	}
}

func TestPodsAsPlainProcesses(t *testing.T) {
	t.Parallel()
	endpoint := brokertest.Start(t, nats.Backend, backends.Target{}).Endpoint
	dir := writeFiles(t, map[string]string{"short.yaml": fmt.Sprintf(`{targets: ['nats=nats://%s:${PASSWORD}@%s'], thresholds: [p50<1us],
		defaults: {rate: 20, duration: 1s, warmup: 0s, drain: 1s, client: {lease: 1s}}}`, backends.User, endpoint.Addresses[0])})
	all := parseManifests(t, mqbench(t, dir, strings.Fields("kubernetes short.yaml --shards 2 --image mqbench:1 --secret broker --lead 2s")...))
	input, volume := all.mountInput(t), t.TempDir()
	runJob := func(id, password string) (pods []*invocation) {
		for _, index := range []string{"1", "0"} {
			var args []string
			for _, arg := range dig(all["Job"], "spec.template.spec.containers.args").([]any) {
				args = append(args, strings.NewReplacer("$(JOB_COMPLETION_INDEX)", index, "$(MQBENCH_RUN_ID)", id).Replace(arg.(string)))
			}
			pod := prepare(t, t.TempDir(), append(args, "--input", input, "--volume", volume)...)
			pod.Env = append(pod.Env, "PASSWORD="+password)
			if err := pod.Start(); err != nil {
				t.Fatal(err)
			}
			pods = append(pods, pod)
		}
		for _, pod := range pods {
			pod.finish(t)
		}
		return pods
	}
	for _, pod := range runJob("no-key", "") {
		pod.expect(t, results.ExitIncomplete, "PASSWORD is empty", "no shard left results")
	}
	// The threshold fails the merge, or a busy machine does.
	pods := runJob("gated", endpoint.Password)
	code, _ := load(t, volume, runsFolder, "gated").Exit()
	for _, pod := range pods {
		pod.expect(t, max(code, 1), "p50<1us")
	}
	if first, second := load(t, volume, runsFolder, "gated", "shard-0").Shard, load(t, volume, runsFolder, "gated", "shard-1").Shard; first.Plan != second.Plan {
		t.Errorf("the shards ran different plans: %+v, %+v", first, second)
	}

	var names []string
	archive := tar.NewReader(&mqbench(t, volume, "pod", "results", "gated", "--volume", ".").expect(t, 0).stdout)
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		names = append(names, header.Name)
	}
	if !slices.Contains(names, reportName) || !slices.Contains(names, "shard-1/"+resultsName) {
		t.Errorf("the archive holds %v", names)
	}
	mqbench(t, volume, "pod", "results", "other", "--volume", ".").expect(t, 1, "other")
}
