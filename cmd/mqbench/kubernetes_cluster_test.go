package main

import (
	"crypto/tls"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"mqbench/results"
)

// namespace is one test's part of the cluster that scripts/with-kubernetes starts.
type namespace struct {
	*testing.T
	name, dir string
}

// shell runs lines in which kubectl works on the namespace.
func (n namespace) shell(lines string) string {
	n.Helper()
	self := prepare(n.T, n.dir)
	cmd := exec.Command("bash", "-euo", "pipefail", "-c",
		`kubectl() { command kubectl --namespace "$NAMESPACE" "$@"; }; mqbench() { "$MQBENCH" "$@"; }`+"\n"+lines)
	cmd.Dir, cmd.Env = n.dir, append(self.Env, "NAMESPACE="+n.name, "MQBENCH="+self.Path)
	output, err := cmd.CombinedOutput()
	if err != nil {
		state, _ := exec.Command("kubectl", "--namespace", n.name, "get", "pods,events").CombinedOutput()
		n.Fatalf("%s: %v\n%s\n%s", lines, err, output, state)
	}
	return string(output)
}

const restrictedNamespace = `
kubectl create namespace "$NAMESPACE"
kubectl label namespace "$NAMESPACE" pod-security.kubernetes.io/enforce=restricted
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=mq -addext "subjectAltName=IP:$MQBENCH_TEST_NODE" -keyout key.pem -out ca.pem
kubectl create secret generic broker --from-literal PASSWORD='p@ss/w:rd' --from-file ca.pem
mkdir -m 777 volume
kubectl apply -f - <<END
{apiVersion: v1, kind: PersistentVolume, metadata: {name: $NAMESPACE}, spec: {storageClassName: $NAMESPACE,
  accessModes: [ReadWriteMany], capacity: {storage: 5Gi}, hostPath: {path: $PWD/volume}}}
END`

// applyJob starts a broker, and a Job of three shards that load it.
func applyJob(t *testing.T, name, flags string) namespace {
	n := namespace{t, name, t.TempDir()}
	n.shell(restrictedNamespace)
	pair, err := tls.LoadX509KeyPair(filepath.Join(n.dir, "ca.pem"), filepath.Join(n.dir, "key.pem"))
	if err != nil {
		t.Fatal(err)
	}
	broker, err := server.NewServer(&server.Options{
		Host: os.Getenv("MQBENCH_TEST_NODE"), Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: t.TempDir(),
		Username: "bench", Password: "p@ss/w:rd", TLSConfig: &tls.Config{Certificates: []tls.Certificate{pair}}, TLSTimeout: 30,
	})
	if err != nil {
		t.Fatal(err)
	}
	broker.Start()
	t.Cleanup(broker.Shutdown)
	if !broker.ReadyForConnections(time.Minute) {
		t.Fatal("the broker did not start")
	}
	n.shell(fmt.Sprintf(`mqbench kubernetes -b 'nats=tls://bench:${PASSWORD}@%s?tls-ca=/secret/ca.pem' --rate 300 --duration 10s --shards 3 \
		--secret broker --image "$MQBENCH_TEST_IMAGE" --storage-class "$NAMESPACE" --cpu 50m --lead 5s %s | kubectl apply -f -
		kubectl rollout status deploy/mqbench-results --timeout 2m`, broker.Addr(), flags))
	return n
}

// collect follows the manual, and checks how the Job ended.
func (n namespace) collect(condition, logged string) results.Trial {
	n.Helper()
	block := regexp.MustCompile("(?s)## Getting the results\n+```sh\n(.*?)```").FindStringSubmatch(manual(n.T)["../../docs/kubernetes.md"])
	n.shell(strings.ReplaceAll(block[1], "24h", "5m") + "kubectl wait job/mqbench --timeout 1m --for condition=" + condition)
	if log := n.shell("kubectl logs --tail -1 -l app.kubernetes.io/component=shard"); !strings.Contains(strings.Join(strings.Fields(log), " "), logged) {
		n.Errorf("the pods' logs lack %q:\n%s", logged, log)
	}
	n.shell("test -s results/report.html; ! grep -r -e 'p@ss' -e 'p%40ss' results")
	n.shell("kubectl delete job,deployment,configmap -l app.kubernetes.io/instance=mqbench")
	return load(n.T, n.dir, "results").Trials[0]
}

func TestJobsOnKubernetes(t *testing.T) {
	if os.Getenv("MQBENCH_TEST_NODE") == "" {
		t.Skip("`make test-kubernetes` runs this")
	}
	t.Run("passes", func(t *testing.T) {
		trial := applyJob(t, "passes", "--threshold lost==0").collect("Complete", "kept")
		if m := trial.Messages; trial.Verdict != results.Kept || m.Confirmed != 3600 || m.Delivered != 3600 {
			t.Errorf("%s, %+v", trial.Verdict, m)
		}
	})
	t.Run("breaches a threshold", func(t *testing.T) {
		applyJob(t, "breaches", "--threshold 'p50<1us'").collect("Failed", "p50<1us")
	})
	invalid := func(n namespace, logged string) {
		if trial := n.collect("Failed", logged); trial.Status != results.Invalid || trial.Messages.Lost > 0 {
			n.Errorf("%s, %+v", trial.Status, trial.Messages)
		}
	}
	t.Run("a pod does not fit", func(t *testing.T) {
		// Two of them fit on the node.
		share := `$(($(kubectl get node node -o jsonpath='{.status.allocatable.cpu}') * 400))m`
		invalid(applyJob(t, "crowded", "--wait 10s --cpu "+share), "is missing")
	})
	t.Run("a pod is killed", func(t *testing.T) {
		n := applyJob(t, "killed", "")
		n.shell(`timeout 2m sh -c 'until test -d volume/*/*/shard-1; do sleep 1; done'; sleep 8
			kubectl delete pod --now -l batch.kubernetes.io/job-completion-index=1`)
		invalid(n, "shard 1")
	})
}
