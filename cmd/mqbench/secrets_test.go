package main

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"mqbench/backends/all"
	"mqbench/reports"
)

// marker stands between all the odd characters, so that any piece of the password gives it away, in
// any quoting.
const marker = "zqmarker"

var (
	password = marker + strings.Join(strings.Split(`@/:,?# &='"\ü<+$;`, ""), marker) + marker
	// spellings has the password as it is, and percent-encoded.
	spellings = []string{password, strings.ReplaceAll(url.QueryEscape(password), "+", "%20")}
)

// discreet runs mqbench in a folder, and checks that no output and no file there has the marker.
type discreet struct {
	*testing.T
	dir string
}

func newDiscreet(t *testing.T) discreet {
	t.Parallel()
	return discreet{t, t.TempDir()}
}

func (d discreet) prepare(args ...string) *invocation {
	i := prepare(d.T, d.dir, args...)
	i.Env = append(i.Env, "PASSWORD="+password)
	return i
}

func (d discreet) run(args ...string) *invocation {
	d.Helper()
	return d.check(d.prepare(args...).finish(d.T))
}

func (d discreet) check(i *invocation) *invocation {
	d.Helper()
	d.search(fmt.Sprintf("the output of %q", i.Args[1:]), i.stdout.String()+i.stderr.String())
	d.must(fs.WalkDir(os.DirFS(d.dir), ".", func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(filepath.Join(d.dir, path)) // A folder has only its name.
		d.search(path, path+string(text))
		return err
	}))
	return i
}

func (d discreet) search(where, text string) {
	d.Helper()
	if at := strings.Index(strings.ToLower(text), marker); at >= 0 {
		d.Errorf("the password is in %s: %.200q", where, text[max(0, at-100):])
	}
}

// input writes a file outside the folder that is searched.
func (d discreet) input(text string) string {
	path := filepath.Join(d.TempDir(), "input.yaml")
	d.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (d discreet) must(err error) {
	d.Helper()
	if err != nil {
		d.Fatal(err)
	}
}

// reportOn writes every format.
func (d discreet) reportOn(run string) {
	for _, format := range reports.Formats {
		d.run("report", run, "--format", format).expect(d.T, 0)
	}
	d.run("compare", run, run)
}

// nats runs a server that takes only this password, and returns its address.
func (d discreet) nats(password string) string {
	s, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: d.TempDir(), Username: "app", Password: password,
	})
	d.must(err)
	s.Start()
	if d.Cleanup(s.Shutdown); !s.ReadyForConnections(time.Minute) {
		d.Fatal("the server did not start")
	}
	return s.Addr().String()
}

// parrot is a server that quotes what it is sent in a STOMP error, and hangs up. The second address
// refuses connections: it is the dialing end of one.
func (d discreet) parrot() (address, refusing string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	d.must(err)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				heard := make([]byte, 4096)
				_ = conn.SetDeadline(time.Now().Add(time.Second))
				n, _ := conn.Read(heard)
				fmt.Fprintf(conn, "ERROR\n\nwrong password in %s\x00", strings.ReplaceAll(string(heard[:n]), "\n", " "))
			}()
		}
	}()
	held, err := net.Dial("tcp", listener.Addr().String())
	d.must(err)
	d.Cleanup(func() { _, _ = listener.Close(), held.Close() })
	return listener.Addr().String(), held.LocalAddr().String()
}

func TestNoOutputOfAGoodRunHasThePassword(t *testing.T) {
	d := newDiscreet(t)
	address, other := d.nats(password), d.nats(password)
	target := func(password, address string) string { return "nats=nats://app:" + password + "@" + address }

	// Two targets of one backend are named by their hosts.
	i := d.prepare("run", "-b", target(spellings[0], address), "-b", target(spellings[1], other),
		"--rate", "max", "--window", "1", "--duration", "1s", "--warmup", "0s", "--metrics", "0", "--out", "flags")
	progress, feed := io.Pipe()
	i.Stderr = io.MultiWriter(&i.stderr, feed)
	scraped := make(chan string)
	go func() { scraped <- scrape(progress) }()
	d.check(i.finish(t)).expect(t, 0, "nats "+address, "nats "+other)
	d.must(feed.Close())
	metrics := <-scraped
	if d.search("the metrics", metrics); !strings.Contains(metrics, "mqbench_") {
		t.Errorf("no metrics were served: %q", metrics)
	}
	d.reportOn("flags")

	suite := d.input(fmt.Sprintf("trials: 1\ntargets: [%q, %q]\nworkloads: [{rate: max, count: 10, warmup: 0s, headers: {a: %q, api_key: %q}}]",
		target("${PASSWORD}", address), target(password, other), "${PASSWORD}", password))
	d.run("run", suite, "--dry-run").expect(t, 0, "2 trials")
	d.run("run", suite, "--out", "suite").expect(t, 0, "kept")
	// A saved suite keeps the variable, and has lost the password that was written out.
	d.run("run", d.input(load(t, d.dir, "suite").Suite.Source), "--out", "saved").expect(t, 1, "kept", "access denied")
	d.run("evaluate", "--rate", "10", "--workload", d.input("workloads: [{duration: 1s, warmup: 0s}]"),
		"-b", target(password, address), "--headroom-time", "0", "--out", "evaluated")
	d.reportOn("evaluated")
}

// scrape reads the metrics at each line of progress, once that has given their address.
func scrape(progress io.Reader) (all string) {
	address := ""
	for lines := bufio.NewScanner(progress); lines.Scan(); {
		if given, ok := strings.CutPrefix(lines.Text(), "Metrics: "); ok {
			address = given
		}
		if answer, err := http.Get(address); err == nil {
			text, _ := io.ReadAll(answer.Body)
			all, _ = all+string(text), answer.Body.Close()
		}
	}
	return all
}

func TestNoFailureShowsThePassword(t *testing.T) {
	d := newDiscreet(t)
	parrot, refusing := d.parrot()
	wrong := "nats=nats://app:" + password + "@" + d.nats("another")
	targets := []string{"-b", wrong, "-b", "postgres=postgres://app@" + d.nats("") + "/?password=" + spellings[1] + "&connect_timeout=1"}
	for _, backend := range all.Backends {
		if len(backend.Schemes) == 0 {
			continue
		}
		start := backend.Name + "=" + backend.Schemes[0] + "://app:"
		targets = append(targets, "-b", start+spellings[1]+"@"+refusing, "-b", start+spellings[1]+"@"+parrot)
		// Some backends take the raw password, and some refuse it.
		d.run("run", "-b", start+password+"@"+refusing, "--out", backend.Name)
		for _, malformed := range []string{marker, password + "@", marker + "%@" + refusing, marker + "@" + refusing + ":x"} {
			d.run("run", "-b", start+malformed, "--dry-run")
		}
		d.run("run", "-b", start+marker+"%@"+refusing).expect(t, 2, "URL")
	}
	d.run(append([]string{"run", "--out", "all"}, targets...)...).expect(t, 1, "access denied", "refused", "wrong password in")
	d.reportOn("all")
	d.run(append([]string{"run", "features", "--dry-run"}, targets...)...).expect(t, 0)
	d.run(append([]string{"run", "features", "--out", "features"}, targets...)...).expect(t, 1)
	d.reportOn("features")
	d.run("evaluate", "--rate", "10", "-b", wrong, "--dry-run").expect(t, 0)
	d.run("evaluate", "--rate", "10", "--features", "headers", "-b", wrong, "--out", "evaluated").expect(t, 1, "access denied")
}

func TestAURLInTheWrongPlaceKeepsItsPassword(t *testing.T) {
	d := newDiscreet(t)
	for _, spelling := range spellings {
		misplaced := "amqp://app:" + spelling + "@127.0.0.1/"
		for _, line := range []string{
			"", "run", "run -b", "run -b kafka=", "run -b kafka,", "run -x", "run --url=", "run --rate", "run --nodes", "run --launcher", "run --set",
			"run --set kafka.client=", "run --fault", "run --threshold", "run -b sqlite --metrics", "run quick",
			"evaluate", "evaluate --rate", "evaluate --features", "report", "compare .", "merge --out merged .", "suite", "list", "doctor",
		} {
			args := strings.Fields(line)
			if strings.HasSuffix(line, "=") || strings.HasSuffix(line, ",") || strings.HasSuffix(line, "-x") {
				args[len(args)-1] += misplaced
			} else {
				args = append(args, misplaced)
			}
			d.run(args...).expect(t, 2)
		}
		for _, text := range []string{"%q", "targets: [%q]", "targets: [{backend: %q}]", "targets: [{url: [%q]}]", "%q: 1", "trials: %q", "targets: [%s"} {
			d.run("run", d.input(fmt.Sprintf(text, misplaced)), "--dry-run").expect(t, 2)
		}
	}
}
