package pace

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// alarm is a timerfd read through the runtime's poller. The runtime's own timers wake up to a
// millisecond late, which would be measured as the broker's latency.
type alarm struct {
	fd    int
	file  *os.File
	ticks [8]byte
}

func newAlarm() (*alarm, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("timerfd_create", err)
	}
	return &alarm{fd: fd, file: os.NewFile(uintptr(fd), "timer")}, nil
}

func (a *alarm) wait(d time.Duration) bool {
	if unix.TimerfdSettime(a.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil) != nil {
		return false
	}
	_, err := a.file.Read(a.ticks[:])
	return err == nil
}

func (a *alarm) interrupt() { _ = a.file.SetReadDeadline(time.Unix(1, 0)) }

func (a *alarm) close() { _ = a.file.Close() }
