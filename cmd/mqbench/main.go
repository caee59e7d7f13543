// Command mqbench compares message queues on latency, throughput and what they lose under failure.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"mqbench/backends"
	"mqbench/backends/all"
	"mqbench/results"
)

// heapFloor is allocated and never touched. It takes no memory, and spaces out the collections
// that client libraries' garbage would otherwise force many times a second.
const heapFloor = 24 << 20

func main() {
	floor := make([]byte, heapFloor)
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // As it is under nohup.
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	// A second Ctrl-C ends mqbench at once.
	context.AfterFunc(ctx, stop)
	// A reader that has gone away must not cut the saving and cleaning short.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	code := (&app{stdout: os.Stdout, stderr: os.Stderr, backends: all.Backends, args: os.Args[1:]}).execute(ctx)
	runtime.KeepAlive(floor)
	os.Exit(code)
}

// app is what the commands share.
type app struct {
	// Results go to stdout, and progress to stderr.
	stdout, stderr io.Writer
	backends       []backends.Backend
	args           []string
}

// exitError ends mqbench with a code. Any other error is bad input.
type exitError struct {
	code int
	// cause is nil when all has been said.
	cause error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

// incomplete marks an error as something that could not run or finish.
func incomplete(err error) error {
	if err == nil {
		return nil
	}
	return exitError{results.ExitIncomplete, err}
}

func (a *app) execute(ctx context.Context) int {
	root := &cobra.Command{
		Use:   "mqbench",
		Short: "Compare message queues on speed, and on what they lose when things break",
		Example: `  mqbench run                          compare every backend that can run here
  mqbench run durability -b rabbitmq   what each level loses to a kill and a power cut
  mqbench doctor                       what can run here, and how to get the rest`,
		Version: version(), SilenceUsage: true, SilenceErrors: true,
	}
	root.AddCommand(a.runCommand(), a.evaluateCommand(), a.reportCommand(), a.compareCommand(), a.mergeCommand(),
		a.kubernetesCommand(), a.podCommand(),
		a.listCommand(), a.suiteCommand(), a.schemaCommand(), a.doctorCommand(), a.cleanCommand())
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.SetArgs(a.args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return results.ExitOK
	}
	exit := exitError{results.ExitBadInput, err}
	if errors.As(err, &exit); exit.cause != nil {
		fmt.Fprintln(a.stderr, "mqbench:", printable(redactURLs(exit.cause.Error(), a.args)))
	}
	return exit.code
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	return "devel"
}
