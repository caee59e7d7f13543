package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"mqbench/backends/internal/link"
)

// Conn is a STOMP session. One goroutine may read while others write or close.
type Conn struct {
	// Server is the CONNECTED frame's server header, which may be empty.
	Server string

	socket   net.Conn
	reader   *Reader
	passcode string
	// silence is how long the server may send nothing, or 0 if it promised no heart-beats.
	silence time.Duration
	// reading is the context of the Next under way.
	reading context.Context

	writing   sync.Mutex
	stopBeats context.CancelFunc
}

// Next waits for a frame, which is valid as the Reader's are. An ERROR frame is returned as a
// *ServerError. If the context ends first, the session stays usable.
func (c *Conn) Next(ctx context.Context) (*Frame, error) {
	if frame, err := c.Buffered(); frame != nil || err != nil {
		return frame, err
	}
	c.reading = ctx
	if ctx.Done() != nil {
		defer context.AfterFunc(ctx, func() { _ = c.socket.SetReadDeadline(time.Now()) })()
	}
	return c.check(c.reader.Next())
}

// Buffered is Next without waiting. It returns nil if no whole frame is at hand.
func (c *Conn) Buffered() (*Frame, error) { return c.check(c.reader.Buffered()) }

func (c *Conn) check(frame *Frame, err error) (*Frame, error) {
	if frame != nil && frame.Is("ERROR") {
		return nil, newServerError(frame, c.passcode)
	}
	return frame, err
}

// Write sends whole frames. It fails after limit, unless that is 0.
func (c *Conn) Write(frames Buffer, limit time.Duration) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.socket.SetWriteDeadline(deadline(limit)); err != nil {
		return err
	}
	_, err := c.socket.Write(frames)
	return err
}

// Close drops the connection at once and tells the server nothing.
func (c *Conn) Close() {
	c.stopBeats()
	link.Drop(c.socket)
}

func (c *Conn) beat(ctx context.Context, every time.Duration) {
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for eol := Buffer("\n"); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			// A broken connection is for the reader to report.
			_ = c.Write(eol, c.silence)
		}
	}
}

func deadline(limit time.Duration) time.Time {
	if limit == 0 {
		return time.Time{}
	}
	return time.Now().Add(limit)
}

// watchedSocket reads until the server has been silent for too long or the caller's context ends.
type watchedSocket struct{ *Conn }

func (s watchedSocket) Read(into []byte) (int, error) {
	until := deadline(s.silence)
	for {
		if err := s.socket.SetReadDeadline(until); err != nil {
			return 0, err
		}
		if err := s.reading.Err(); err != nil {
			return 0, err
		}
		n, err := s.socket.Read(into)
		switch {
		case n > 0:
			return n, nil
		case !errors.Is(err, os.ErrDeadlineExceeded):
			return 0, fmt.Errorf("STOMP connection lost: %w", err)
		case s.silence > 0 && !time.Now().Before(until):
			return 0, fmt.Errorf("no frame or heart-beat from the STOMP server for %s", s.silence)
		}
		// A context cut the read short: this call's, or, late, that of an earlier one.
	}
}
