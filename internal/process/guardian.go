package process

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
)

// guardVariable turns this binary into a guardian. Its value is the user to run the command as,
// or empty.
const guardVariable = "MQBENCH_GUARD_AS"

// The hook is here and not in main, so that test binaries are guardians too.
func init() {
	if user, ok := os.LookupEnv(guardVariable); ok {
		os.Exit(guard(user, os.Args[1:]))
	}
}

// guard runs a command and kills all that descends from it when it exits or when standard input
// closes, as it does however mqbench dies. Each byte of input is a signal for the command.
func guard(user string, command []string) int {
	runtime.LockOSThread() // The parent-death signal follows the thread that started the child.
	_ = os.Unsetenv(guardVariable)
	adoptOrphans()

	child := exec.Command(command[0], command[1:]...)
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	uid, _ := strconv.Atoi(user)
	child.SysProcAttr = brokerAttributes(uid)
	if err := child.Start(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	go func() {
		for signal := []byte{0}; ; {
			if _, err := os.Stdin.Read(signal); err != nil {
				killDescendants(os.Getpid())
				return
			}
			_ = child.Process.Signal(syscall.Signal(signal[0]))
		}
	}()
	_ = child.Wait()
	killDescendants(os.Getpid())
	reapOrphans()
	return child.ProcessState.ExitCode()
}
