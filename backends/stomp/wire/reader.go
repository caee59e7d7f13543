package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// The limits on a received frame.
const (
	MaxHeadBytes = 1 << 20 // the command and all headers
	MaxBodyBytes = 128 << 20
)

// The buffer starts small, for the sake of a thousand idle clients, and doubles while reads fill it.
const (
	firstBufferBytes = 4 << 10
	busyBufferBytes  = 512 << 10
)

// ErrMalformed marks input that is not STOMP, or that is past a limit. The Reader is then of no use.
var ErrMalformed = errors.New("malformed STOMP frame")

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}

// Reader parses frames in place, without allocating.
//
// The frame that it returns, with its list of headers, is reused by the next call of either method.
// The bytes that a frame points to stay as they are until the next call of Next.
type Reader struct {
	source     io.Reader
	buffer     []byte
	start, end int
	frame      Frame
	// need is how many bytes the frame at start has at least, so a long body is searched only once.
	need int
}

// NewReader reads frames from source.
func NewReader(source io.Reader) *Reader {
	return &Reader{source: source, buffer: make([]byte, firstBufferBytes)}
}

// Next waits for a frame, and skips heart-beats. After an error of the source it may be called again.
func (r *Reader) Next() (*Frame, error) {
	for {
		if frame, err := r.Buffered(); frame != nil || err != nil {
			return frame, err
		}
		if err := r.fill(); err != nil {
			return nil, err
		}
	}
}

// Buffered returns the next frame if all of it has been read, and otherwise nil.
func (r *Reader) Buffered() (*Frame, error) {
	for r.start < r.end && (r.buffer[r.start] == '\n' || r.buffer[r.start] == '\r') {
		r.start++
	}
	data := r.buffer[r.start:r.end]
	if len(data) == 0 || len(data) < r.need {
		return nil, nil
	}
	bodyAt, err := r.parseHead(data[:min(len(data), MaxHeadBytes)])
	if err != nil {
		return nil, err
	}
	if bodyAt == 0 {
		if len(data) >= MaxHeadBytes {
			return nil, malformed("headers of more than %d bytes", MaxHeadBytes)
		}
		return nil, nil
	}
	if r.need, err = r.frameBytes(data, bodyAt); err != nil || r.need > len(data) {
		return nil, err
	}
	last := r.need - 1
	if data[last] != 0 {
		return nil, malformed("the body is longer than its content-length")
	}
	r.frame.Body = data[bodyAt:last:last]
	r.start, r.need = r.start+r.need, 0
	if !r.frame.Is("CONNECTED") && bytes.IndexByte(data[:bodyAt], '\\') >= 0 {
		if err := r.unescapeHeaders(); err != nil {
			return nil, err
		}
	}
	return &r.frame, nil
}

// parseHead returns where the body starts, or 0 if the headers are not all there.
func (r *Reader) parseHead(data []byte) (int, error) {
	r.frame.Headers = r.frame.Headers[:0]
	for at := 0; ; {
		length := bytes.IndexByte(data[at:], '\n')
		if length < 0 {
			return 0, nil
		}
		line := data[at : at+length]
		if length > 0 && line[length-1] == '\r' {
			line = line[:length-1]
		}
		switch colon := bytes.IndexByte(line, ':'); {
		case at == 0:
			if bytes.ContainsFunc(line, func(c rune) bool { return c < 'A' || c > 'Z' }) {
				return 0, malformed("%.32q is not a command", line)
			}
			r.frame.Command = line
		case len(line) == 0:
			return at + length + 1, nil
		case colon < 0:
			return 0, malformed("a header has no colon")
		default:
			r.frame.Headers = append(r.frame.Headers, Header{line[:colon], line[colon+1:]})
		}
		at += length + 1
	}
}

// frameBytes returns the frame's length with its closing NUL, or more than len(data) if unknown.
func (r *Reader) frameBytes(data []byte, bodyAt int) (int, error) {
	var length uint64
	if stated := r.frame.Get("content-length"); stated != nil {
		var ok bool
		if length, ok = Number(stated); !ok {
			return 0, malformed("content-length is %.32q", stated)
		}
	} else {
		searched := max(bodyAt, r.need-1)
		before, _, _ := bytes.Cut(data[searched:], []byte{0})
		length = uint64(searched - bodyAt + len(before))
	}
	if length > MaxBodyBytes {
		return 0, malformed("a body of more than %d bytes", MaxBodyBytes)
	}
	return bodyAt + int(length) + 1, nil
}

func (r *Reader) unescapeHeaders() error {
	for i, header := range r.frame.Headers {
		name, nameOK := unescape(header.Name)
		value, valueOK := unescape(header.Value)
		if !nameOK || !valueOK {
			return malformed("a header has an undefined escape")
		}
		r.frame.Headers[i] = Header{name, value}
	}
	return nil
}

func unescape(text []byte) ([]byte, bool) {
	out := text[:0]
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' {
			if i++; i == len(text) || unescapes[text[i]] == 0 {
				return nil, false
			}
			c = unescapes[text[i]]
		}
		out = append(out, c)
	}
	return out, true
}

// fill moves the unfinished frame to the front and reads once.
func (r *Reader) fill() error {
	rest := r.buffer[r.start:r.end]
	if r.end == len(r.buffer) && (r.start == 0 || len(r.buffer) < busyBufferBytes) {
		r.buffer = make([]byte, max(2*len(r.buffer), r.need))
		copy(r.buffer, rest)
	} else if r.start > 0 {
		copy(r.buffer, rest)
	}
	n, err := r.source.Read(r.buffer[len(rest):])
	r.start, r.end = 0, len(rest)+n
	if n > 0 {
		return nil
	}
	return err
}
