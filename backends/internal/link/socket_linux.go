//go:build !race

package link

import (
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"unsafe"
)

// directConn reads and writes without telling the Go scheduler, which is safe on a socket that never
// blocks. Told of each call, the scheduler wakes its monitor thread and hands the work to another,
// which took a third of a client's CPU. The race detector needs the standard calls.
type directConn struct {
	net.Conn
	raw     syscall.RawConn
	in, out transfer
}

// transfer is one direction's call. Its state is kept here so that a call allocates nothing.
type transfer struct {
	mu      sync.Mutex
	trap    uintptr
	attempt func(fd uintptr) (finished bool)
	rest    []byte
	errno   syscall.Errno
}

func direct(conn net.Conn) (net.Conn, error) {
	raw, err := conn.(syscall.Conn).SyscallConn()
	c := &directConn{Conn: conn, raw: raw}
	c.in.trap, c.in.attempt = syscall.SYS_READ, c.in.call
	c.out.trap, c.out.attempt = syscall.SYS_WRITE, c.out.call
	return c, err
}

func (c *directConn) Read(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	n, err := c.in.move("read", c.raw.Read, p)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (c *directConn) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	return c.out.move("write", c.raw.Write, p)
}

func (t *transfer) move(name string, whenReady func(func(uintptr) bool) error, p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rest, t.errno = p, 0
	err := whenReady(t.attempt)
	if err == nil && t.errno != 0 {
		err = &net.OpError{Op: name, Net: "tcp", Err: os.NewSyscallError(name, t.errno)}
	}
	n := len(p) - len(t.rest)
	t.rest = nil
	return n, err
}

// call reports false when it must wait for the socket.
func (t *transfer) call(fd uintptr) bool {
	for {
		n, _, errno := syscall.RawSyscall(t.trap, fd, uintptr(unsafe.Pointer(&t.rest[0])), uintptr(len(t.rest)))
		switch errno {
		case syscall.EINTR:
		case syscall.EAGAIN:
			return false
		case 0:
			if t.rest = t.rest[n:]; t.trap == syscall.SYS_READ || len(t.rest) == 0 {
				return true
			}
		default:
			t.errno = errno
			return true
		}
	}
}
