package testcontainers_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mqbench/testcontainers"
)

// TestMain lets the test binary play the parts that need a process of their own.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || strings.HasPrefix(os.Args[1], "-") {
		os.Exit(m.Run())
	}
	var err error
	switch os.Args[1] {
	case "open": // The library reads its settings, and looks for an engine, once in a process.
		_, err = testcontainers.Open(context.Background(), testcontainers.Options{})
	case "shell":
		shell := exec.Command("sh", append([]string{"-ec"}, os.Args[2:]...)...)
		shell.Stdout, shell.Stderr = os.Stdout, os.Stderr
		err = shell.Run()
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func TestDeadDockerHostIsNamedAndNeverPassedOver(t *testing.T) {
	silent := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer silent.Close()
	for _, host := range []string{
		"unix://" + filepath.Join(t.TempDir(), "none.sock"), "tcp://" + silent.Addr().String(), "ssh://" + silent.Addr().String(), "nonsense",
	} {
		t.Setenv("DOCKER_HOST", host)
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		_, err := testcontainers.Open(ctx, testcontainers.Options{})
		cancel()
		wantError(t, err, "no container engine answers at DOCKER_HOST")
		t.Log(err)
	}
}

func TestNoEngineAndBadSettingsGiveOneLine(t *testing.T) {
	for _, socket := range []string{"/var/run/docker.sock", fmt.Sprintf("/run/user/%d/docker.sock", os.Getuid())} {
		if _, err := os.Stat(socket); err == nil {
			t.Skip("this machine has an engine in a usual place")
		}
	}
	for _, setting := range []string{"NOTHING=", "TESTCONTAINERS_SESSION_ID=not allowed"} {
		child := exec.CommandContext(t.Context(), must(os.Executable())(t), "open")
		child.Env = []string{"HOME=" + t.TempDir(), setting}
		output, _ := child.CombinedOutput()
		if !strings.HasPrefix(string(output), "no container engine answers") || strings.Count(string(output), "\n") != 1 {
			t.Errorf("with %s: %s", setting, output)
		}
		t.Logf("%s", output)
	}
}
