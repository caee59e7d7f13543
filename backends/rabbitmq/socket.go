package rabbitmq

import (
	"bufio"
	"net"
	"sync"
	"time"
)

const socketBufferBytes = 64 << 10

// socket cuts the system calls of the client library, which writes each message by itself and reads
// 4 KiB at a time. It also keeps the deadlines: given a net.Conn, the library would wake a goroutine
// for every frame to do so.
type socket struct {
	timed *timedConn
	in    *bufio.Reader

	mu     sync.Mutex
	out    *bufio.Writer
	corked bool
}

func newSocket(conn net.Conn, timeout time.Duration) *socket {
	timed := &timedConn{conn: conn, timeout: timeout}
	return &socket{
		timed: timed, in: bufio.NewReaderSize(timed, socketBufferBytes), out: bufio.NewWriterSize(timed, socketBufferBytes),
	}
}

func (s *socket) Read(p []byte) (int, error) { return s.in.Read(p) }

func (s *socket) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, err := s.out.Write(p)
	if err == nil && !s.corked {
		err = s.out.Flush()
	}
	return n, err
}

func (s *socket) Close() error { return s.timed.conn.Close() }

// cork gathers writes until uncork.
func (s *socket) cork() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.corked = true
}

func (s *socket) uncork() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.corked = false
	return s.out.Flush()
}

// timedConn fails a read or write that takes longer than the timeout.
type timedConn struct {
	conn    net.Conn
	timeout time.Duration
}

func (c *timedConn) Read(p []byte) (int, error) {
	if err := c.conn.SetReadDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.conn.Read(p)
}

func (c *timedConn) Write(p []byte) (int, error) {
	if err := c.conn.SetWriteDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.conn.Write(p)
}
