package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"mqbench/internal/kubernetes"
	"mqbench/results"
)

const clusterPassword = "hunter2 $(HOME)/@#"

// tenant is one test's namespace on the cluster of scripts/with-kubernetes, with a volume, a broker
// that wants TLS and a password, and the Secret for it.
type tenant struct {
	*testing.T
	namespace, dir string
	broker         *server.Server
}

func newTenant(t *testing.T, namespace string) tenant {
	node := os.Getenv("MQBENCH_TEST_NODE")
	if node == "" {
		t.Skip("`make test-kubernetes` runs this")
	}
	certificate := selfSigned(t, node)
	broker, err := server.NewServer(&server.Options{
		Host: node, Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: t.TempDir(), Username: "bench", Password: clusterPassword,
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{certificate}}, TLSTimeout: 10,
	})
	if err != nil {
		t.Fatal(err)
	}
	broker.Start()
	t.Cleanup(broker.Shutdown)
	if !broker.ReadyForConnections(time.Minute) {
		t.Fatal("the broker did not start")
	}
	n := tenant{t, namespace, writeFiles(t, map[string]string{
		"secret/PASSWORD": clusterPassword,
		"secret/ca.pem":   string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})),
		"bodies/small":    strings.Repeat("\x00\xff", 50),
		"bodies/large":    strings.Repeat("x", kubernetes.MaxSampleBytes),
		"bodies/medium":   strings.Repeat("y", 20<<10),
		"suite.yaml": fmt.Sprintf(`{description: %+q, targets: ['nats=tls://bench:${PASSWORD}@%s?tls-ca=/secret/ca.pem'],
			defaults: {rate: 60, duration: 5s, warmup: 1s, drain: 5s}, workloads: [{name: real, samples: [bodies]}]}`,
			strings.ReplaceAll(awkwardText, "${", "$${"), broker.Addr()),
	}), broker}
	n.sh(`kubectl create namespace $namespace
		kubectl label namespace $namespace pod-security.kubernetes.io/enforce=restricted
		kubectl create secret generic broker --from-file secret
		mkdir -m 777 volume
		echo "{apiVersion: v1, kind: PersistentVolume, metadata: {name: $namespace}, spec: {storageClassName: $namespace,
			accessModes: [ReadWriteMany], capacity: {storage: 5Gi}, hostPath: {path: $PWD/volume}}}" | sed '1i ---' | kubectl apply -f -`)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(n.sh(`kubectl get pods,jobs,events; kubectl logs -l job-name=mqbench --prefix --tail 60 || true`))
		}
		n.sh(`kubectl delete job,deployment,configmap -l app.kubernetes.io/instance=mqbench --cascade=foreground`)
	})
	return n
}

func selfSigned(t *testing.T, address string) tls.Certificate {
	public, private, _ := ed25519.GenerateKey(nil) // It cannot fail.
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.ParseIP(address)}}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: private}
}

func (n tenant) sh(script string) string {
	n.Helper()
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", `kubectl() { timeout 300 kubectl -n $namespace "$@"; }`+"\n"+script)
	cmd.Dir, cmd.Env = n.dir, append(os.Environ(), "namespace="+n.namespace)
	output, err := cmd.CombinedOutput()
	if err != nil {
		n.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func (n tenant) print(flags string) {
	n.Helper()
	printed := mqbench(n.T, n.dir, strings.Fields(fmt.Sprintf("kubernetes suite.yaml --image %s --secret broker --storage-class %s --lead 8s --cpu 100m %s",
		os.Getenv("MQBENCH_TEST_IMAGE"), n.namespace, flags))...).expect(n.T, 0)
	if err := os.WriteFile(filepath.Join(n.dir, "job.yaml"), printed.stdout.Bytes(), 0o600); err != nil {
		n.Fatal(err)
	}
}

// collect copies the results out with the very commands of the manual, and checks how the Job ended.
func (n tenant) collect(condition string) *results.Run {
	n.Helper()
	manual, err := os.ReadFile("../../docs/kubernetes.md")
	if err != nil {
		n.Fatal(err)
	}
	_, commands, _ := strings.Cut(string(manual), "## Getting the results")
	_, commands, _ = strings.Cut(commands, "```sh\n")
	commands, _, _ = strings.Cut(commands, "```")
	log := n.sh("rm -rf results\n" + commands + "test -s results/report.html; kubectl wait job/mqbench --for condition=" + condition)
	n.Log(log)
	if leaks := n.sh(`kubectl logs -l job-name=mqbench --tail -1 >logs; grep -rl hunter2 job.yaml logs results || true`); leaks != "" {
		n.Errorf("the password is in %s", leaks)
	}
	return load(n.T, n.dir, "results")
}

func (n tenant) expectExits(want string) {
	n.Helper()
	if got := n.sh(`kubectl get pods -l job-name=mqbench --sort-by .metadata.name -o jsonpath='{..terminated.exitCode}'`); got != want {
		n.Errorf("the pods exited with %q, want %q", got, want)
	}
}

func (n tenant) expectLogged(want string) {
	n.Helper()
	if log := n.sh("cat logs"); !strings.Contains(strings.Join(strings.Fields(log), " "), want) {
		n.Errorf("the pods' logs lack %q:\n%s", want, log)
	}
}

func (n tenant) expectInvalid(run *results.Run, reason string) {
	n.Helper()
	if trial := run.Trials[0]; trial.Status != results.Invalid || trial.Messages.Lost > 0 || !strings.Contains(trial.Reason, reason) {
		n.Errorf("%s, %q, %+v", trial.Status, trial.Reason, trial.Messages)
	}
}

func TestClusterRunsAJobAndThenAnother(t *testing.T) {
	n := newTenant(t, "twice")
	n.print("--shards 3 --threshold lost==0")
	n.sh(`kubectl apply -f job.yaml`)
	first := n.collect("Complete")
	n.expectExits("0 0 0")
	n.expectLogged("kept")
	trial := first.Trials[0]
	if m := trial.Messages; trial.Verdict != results.Kept || m.Confirmed != 360 || m.Delivered != 360 || m.Foreign > 0 || first.Suite.Description != awkwardText {
		t.Errorf("%+v, %q", m, first.Suite.Description)
	}
	if state, err := n.broker.Jsz(nil); err != nil || state.Streams > 0 {
		t.Errorf("a queue is left: %+v, %v", state, err)
	}

	n.print("--shards 3 --threshold p50<1us")
	if refusal := n.sh(`! kubectl apply -f job.yaml`); !strings.Contains(refusal, "immutable") {
		t.Errorf("another suite was applied over the old Job: %s", refusal)
	}
	n.sh(`kubectl delete job mqbench --cascade=foreground; kubectl apply -f job.yaml`)
	if second := n.collect("Failed"); second.ID == first.ID || load(t, n.dir, "volume", runsFolder, first.ID).ID != first.ID {
		t.Error("the second run took the place of the first")
	}
	n.expectExits("3 3 3")
	n.expectLogged("p50<1us")
}

func TestClusterWithRoomForOnlyOnePod(t *testing.T) {
	n := newTenant(t, "crowded")
	var cores int
	if _, err := fmt.Sscan(n.sh(`kubectl get node node -o jsonpath='{.status.allocatable.cpu}'`), &cores); err != nil {
		t.Fatal(err)
	}
	n.print(fmt.Sprintf("--shards 2 --wait 3s --cpu %dm", cores*600))
	n.sh(`kubectl apply -f job.yaml`)
	n.expectInvalid(n.collect("Failed"), "missing")
	n.expectExits("1 1")
	n.expectLogged("is missing")
}

func TestClusterDoesNotReplaceAKilledPod(t *testing.T) {
	n := newTenant(t, "killed")
	n.print("--shards 2 --duration 15s")
	n.sh(`kubectl apply -f job.yaml`)
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		if state, err := n.broker.Jsz(nil); err == nil && state.Bytes > 0 {
			break
		} else if time.Now().After(deadline) {
			t.Fatal("no load came")
		}
	}
	n.sh(`kubectl get pods -l batch.kubernetes.io/job-completion-index=0 -o jsonpath='{..containerStatuses[0].containerID}' |
		sed 's|.*/||' | xargs ctr --namespace k8s.io tasks kill --signal KILL`)
	n.expectInvalid(n.collect("Failed"), "0")
	n.expectExits("137 1")
	n.expectLogged("shard 0")
}
