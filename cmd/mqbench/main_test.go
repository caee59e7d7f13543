package main

import (
	"bytes"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mqbench/backends"
	"mqbench/backends/nats"
	"mqbench/internal/brokertest"
	"mqbench/results"
)

const asCommand = "MQBENCH_TEST_AS_COMMAND"

// TestMain lets the tests run this binary as mqbench itself.
func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

// invocation is one run of mqbench in a folder of its own.
type invocation struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
	code           int
}

func prepare(t *testing.T, dir string, args ...string) *invocation {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	i := &invocation{Cmd: exec.Command(self, args...)}
	i.Dir, i.Stdout, i.Stderr = dir, &i.stdout, &i.stderr
	// No engine answers here, whatever the machine has.
	i.Env = append(os.Environ(), asCommand+"=1", "AWS_EC2_METADATA_DISABLED=true", "DOCKER_HOST=unix://"+filepath.Join(dir, "none"))
	return i
}

func (i *invocation) finish(t *testing.T) *invocation {
	t.Helper()
	if i.Process == nil {
		if err := i.Start(); err != nil {
			t.Fatal(err)
		}
	}
	_ = i.Wait()
	i.code = i.ProcessState.ExitCode()
	return i
}

func mqbench(t *testing.T, dir string, args ...string) *invocation {
	t.Helper()
	return prepare(t, dir, args...).finish(t)
}

// expect checks the exit code, and that the output has each part.
func (i *invocation) expect(t *testing.T, code int, parts ...string) *invocation {
	t.Helper()
	output := i.stdout.String() + i.stderr.String()
	if i.code != code {
		t.Errorf("%v: exit code %d, want %d\n%s", i.Args[1:], i.code, code, output)
	}
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), part) {
			t.Errorf("%v: the output lacks %q\n%s", i.Args[1:], part, output)
		}
	}
	return i
}

func load(t *testing.T, path ...string) *results.Run {
	t.Helper()
	run, err := results.LoadRun(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// short is a workload that a busy machine can still keep up with.
func short(args ...string) []string {
	return append([]string{"run", "--rate", "max", "--count", "200", "--warmup", "0s", "--out", "out"}, args...)
}

func TestBadInputGivesOneLineAndStartsNothing(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"run nats":                                   "write -b nats",
		"run --rat 5":                                "unknown flag",
		"run --duration 10":                          "--duration",
		"run --rate -5":                              "--rate",
		"run --size 10":                              "--size",
		"run --trials 0":                             "--trials",
		"run --nodes 2":                              "--nodes",
		"run --durability fsync":                     "none, written, synced",
		"run -b kafak":                               "the nearest is kafka",
		"run -b amqp://u:hunter2@host":               "needs its backend's name",
		"run -b kafka=amqp://u:hunter2@host":         "must start with kafka://",
		"run -b sqlite=file://x":                     "takes no URL",
		"run -b kafka --set compression2=lz4":        "the nearest is compression",
		"run -b kafka --set compression=rar":         "want one of",
		"run -b nats --set version=2":                "needs --launcher container",
		"run --fault kil@5s":                         "kill",
		"run --fault kill@20s":                       "--fault",
		"run --prefetch 10 --ack-batch 50":           "prefetch",
		"run --threshold p98.x<50ms":                 "--threshold",
		"run quik":                                   "the nearest is quick",
		"run amqp://u:hunter2@host":                  "no such file",
		"report nowhere":                             "nowhere",
		"compare one":                                "2 arg",
		"suite nothing":                              "quick",
		"run -b nats --metrics localhost:not-a-port": "--metrics",
	} {
		dir := t.TempDir()
		i := mqbench(t, dir, strings.Fields(line)...).expect(t, 2, want)
		made, _ := os.ReadDir(dir)
		if text := i.stderr.String(); strings.Count(text, "\n") != 1 || strings.Contains(text, "hunter2") || i.stdout.Len()+len(made) > 0 {
			t.Errorf("%s: made %v, and said %q", line, made, text)
		}
	}
}

func TestWithNothingButGoTheEmbeddedBackendsRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	i := prepare(t, dir, "run", "--rate", "max", "--count", "200", "--warmup", "0s", "--dry-run")
	i.Env = append(i.Env, "MQBENCH_CACHE="+dir, "PATH=")
	i.finish(t).expect(t, 0, "nats synced local", "sqlite synced local", "kafka is left out", "make brokers")

	i = prepare(t, dir, short("-b", "kafka,sqlite")...)
	i.Env = append(i.Env, "MQBENCH_CACHE="+brokertest.Workspace(t).Dir, "PATH=")
	i.finish(t).expect(t, 1, "make brokers")
	if trials := load(t, dir, "out").Trials; trials[0].Status != results.Failed || trials[1].Status != results.OK {
		t.Errorf("one failing target stopped the other: %s, %s", trials[0].Status, trials[1].Status)
	}
}

func TestARunIsSavedReportedAndNeverOverwritten(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	mqbench(t, dir, short("-b", "nats,sqlite", "--threshold", "lost==0")...).expect(t, 0, "kept", filepath.Join("out", reportName))
	run := load(t, dir, "out")
	for _, trial := range run.Trials {
		if trial.Messages.Delivered != 200 || trial.Latency.EndToEnd.P50 == 0 || trial.Broker.Version == "" {
			t.Errorf("%s: %+v", trial.Target, trial.Messages)
		}
	}
	for _, format := range []string{"html", "text", "markdown", "csv", "junit", "benchstat", "hdr"} {
		mqbench(t, dir, "report", "out", "--format", format).expect(t, 0, "nats")
	}
	mqbench(t, dir, short("-b", "sqlite")...).expect(t, 2, "never overwrites")
	mqbench(t, dir, "report", "out", "--out", filepath.Join("out", resultsName)).expect(t, 2, "never overwrites")
	mqbench(t, dir, "compare", "out", "out").expect(t, 1, "trials")
	if load(t, dir, "out").ID != run.ID {
		t.Error("the run was overwritten")
	}

	// The saved suite gives the same plan again.
	if err := os.WriteFile(filepath.Join(dir, "again.yaml"), []byte(run.Suite.Source), 0o600); err != nil {
		t.Fatal(err)
	}
	mqbench(t, dir, "run", "again.yaml", "--dry-run").expect(t, 0, "2 trials", "200 messages", "lost==0")
}

func TestGates(t *testing.T) {
	t.Parallel()
	mqbench(t, t.TempDir(), short("-b", "sqlite", "--threshold", "p50<1us")...).expect(t, 3, "p50<1us")
	skipped := []string{"run", "-b", "sqlite", "--fault", "kill@1s"}
	mqbench(t, t.TempDir(), skipped...).expect(t, 0, "skipped")
	mqbench(t, t.TempDir(), append(skipped, "--threshold", "lost==0")...).expect(t, 1, "has no data")
}

func TestNoEngineIsOneClearMessage(t *testing.T) {
	t.Parallel()
	if i := mqbench(t, t.TempDir(), "run", "--launcher", "container").expect(t, 1, "DOCKER_HOST"); strings.Count(i.stderr.String(), "\n") != 1 {
		t.Error(i.stderr.String())
	}
}

func TestExternalBrokers(t *testing.T) {
	t.Parallel()
	endpoint := brokertest.Start(t, nats.Backend, backends.Target{}).Endpoint
	url := func(password, address string) string {
		return "nats=nats://" + backends.User + ":" + password + "@" + address
	}
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	if err := errors.Join(err, closed.Close()); err != nil {
		t.Fatal(err)
	}
	mqbench(t, t.TempDir(), "run", "-b", url("x", "127.0.0.1:1"), "--dry-run").expect(t, 0, "100 msg/s", "10s", "1 trial")
	mqbench(t, t.TempDir(), "run", "-b", url("x", "127.0.0.1:1"), "--fault", "kill@1s").expect(t, 0, "only to brokers that mqbench started")

	for _, c := range []struct {
		password, address, want string
		code                    int
	}{
		{endpoint.Password, endpoint.Addresses[0], "kept", 0},
		{"wrong-marker", endpoint.Addresses[0], "access denied", 1},
		{"other-marker", closed.Addr().String(), "refused", 1},
	} {
		dir := t.TempDir()
		i := mqbench(t, dir, short("-b", url(c.password, c.address))...).expect(t, c.code, c.want)
		saved, _ := os.ReadFile(filepath.Join(dir, "out", resultsName))
		page, _ := os.ReadFile(filepath.Join(dir, "out", reportName))
		if len(page) == 0 || strings.Contains(i.stdout.String()+i.stderr.String()+string(saved)+string(page), c.password) {
			t.Errorf("the password is in an output, or there is no report: %s", c.want)
		}
	}
}

func TestEveryBuiltInSuiteCanBePrintedAndPlanned(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	mqbench(t, dir, "list").expect(t, 0, "durability", "--set compression=none")
	mqbench(t, dir, "schema").expect(t, 0, "$schema")
	mqbench(t, dir, "doctor").expect(t, 0, "sqlite ready")
	names, _ := completeSuites(nil, nil, "")
	for _, entry := range names {
		name, _, _ := strings.Cut(entry, "\t")
		mqbench(t, dir, "run", name, "-b", "postgres", "--dry-run").expect(t, 0, "postgres")
	}
	if err := os.WriteFile(filepath.Join(dir, "mine.yaml"), mqbench(t, dir, "suite").stdout.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	mqbench(t, dir, "run", "mine.yaml", "-b", "nats", "--dry-run").expect(t, 0, "3 trials")
}
