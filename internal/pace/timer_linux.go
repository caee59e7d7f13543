package pace

import (
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// alarm is a timerfd read through the runtime's poller. The runtime's own timers wake up to a
// millisecond late, which would be measured as the broker's latency.
type alarm struct {
	file *os.File
	raw  syscall.RawConn
	// step is advance, bound once so that a wait allocates nothing.
	step func(fd uintptr) bool
	// toSet is the time to sleep, until the timer has been given it.
	toSet time.Duration
	err   error
	ticks uint64
}

func newAlarm() (a *alarm, err error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("timerfd_create", err)
	}
	a = &alarm{file: os.NewFile(uintptr(fd), "timer")}
	a.step = a.advance
	a.raw, err = a.file.SyscallConn()
	return a, err
}

func (a *alarm) wait(d time.Duration) bool {
	a.toSet = d
	return a.raw.Read(a.step) == nil && a.err == nil
}

// advance sets the timer, and later reports whether it has fired. The read is raw, since an ordinary
// one would wake the scheduler's monitor thread.
func (a *alarm) advance(fd uintptr) bool {
	if a.toSet > 0 {
		a.err = unix.TimerfdSettime(int(fd), 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(a.toSet))}, nil)
		a.toSet = 0
		return a.err != nil
	}
	_, _, errno := unix.RawSyscall(unix.SYS_READ, fd, uintptr(unsafe.Pointer(&a.ticks)), unsafe.Sizeof(a.ticks))
	return errno != unix.EAGAIN
}

func (a *alarm) interrupt() { _ = a.file.SetReadDeadline(time.Unix(1, 0)) }

func (a *alarm) close() { _ = a.file.Close() }
