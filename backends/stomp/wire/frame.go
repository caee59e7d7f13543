// Package wire is a STOMP 1.2 client: frames, their parser, and a connection with heart-beats.
package wire

import "strconv"

// Frame is one received frame. It points into its Reader's buffer.
type Frame struct {
	Command []byte
	Headers []Header
	Body    []byte
}

// Header is one header of a received frame, unescaped.
type Header struct{ Name, Value []byte }

// Is reports whether the frame has this command.
func (f *Frame) Is(command string) bool { return string(f.Command) == command }

// Get returns a header's value, or nil. Of repeated headers the first counts.
func (f *Frame) Get(name string) []byte {
	for _, header := range f.Headers {
		if string(header.Name) == name {
			return header.Value
		}
	}
	return nil
}

// Buffer builds frames to send: Start, any headers, then End or Body.
type Buffer []byte

// Start begins a frame.
func (b Buffer) Start(command string) Buffer { return append(append(b, command...), '\n') }

// Header adds a header.
func (b Buffer) Header(name, value string) Buffer {
	return append(escape(append(escape(b, name), ':'), value), '\n')
}

// Bytes adds a header whose value was received.
func (b Buffer) Bytes(name string, value []byte) Buffer {
	return append(escape(append(escape(b, name), ':'), value), '\n')
}

// Number adds a header with a decimal value.
func (b Buffer) Number(name string, value uint64) Buffer {
	return append(strconv.AppendUint(append(escape(b, name), ':'), value, 10), '\n')
}

// End completes a frame that has no body.
func (b Buffer) End() Buffer { return append(b, '\n', 0) }

// Body completes a frame with a body of any bytes.
func (b Buffer) Body(body []byte) Buffer {
	return b.Number("content-length", uint64(len(body))).Text(body)
}

// Text completes a frame with a body that has no NUL, and gives no content-length.
func (b Buffer) Text(body []byte) Buffer { return append(append(append(b, '\n'), body...), 0) }

// escapes maps a byte to what follows the backslash that stands for it, and unescapes back.
var (
	escapes   = [256]byte{'\r': 'r', '\n': 'n', ':': 'c', '\\': '\\'}
	unescapes = [256]byte{'r': '\r', 'n': '\n', 'c': ':', '\\': '\\'}
)

func escape[Text string | []byte](b Buffer, text Text) Buffer {
	plain := 0
	for i := range len(text) {
		if code := escapes[text[i]]; code != 0 {
			b = append(append(b, text[plain:i]...), '\\', code)
			plain = i + 1
		}
	}
	return append(b, text[plain:]...)
}

// Number reads a header value of decimal digits.
func Number(value []byte) (n uint64, ok bool) {
	const mostDigits = 19 // so that it cannot overflow
	for _, digit := range value {
		if digit < '0' || digit > '9' {
			return 0, false
		}
		n = n*10 + uint64(digit-'0')
	}
	return n, len(value) > 0 && len(value) <= mostDigits
}
