package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// readAll describes each frame, and returns the error that ended the input.
func readAll(source io.Reader) ([]string, error) {
	var frames []string
	for reader := NewReader(source); ; {
		frame, err := reader.Next()
		if err != nil {
			return frames, err
		}
		frames = append(frames, fmt.Sprintf("%s %q %q", frame.Command, frame.Headers, frame.Body))
	}
}

var wellFormed = map[string]string{
	"RECEIPT\nreceipt-id:7\n\n\x00":                        `RECEIPT [{"receipt-id" "7"}] ""`,
	"\n\r\nMESSAGE\r\na: b \r\n\r\ntext\x00\n":             `MESSAGE [{"a" " b "}] "text"`,
	"MESSAGE\ncontent-length:3\n\n\x00\n\x00\x00":          `MESSAGE [{"content-length" "3"}] "\x00\n\x00"`,
	"MESSAGE\ncontent-length:1\ncontent-length:9\n\nx\x00": `MESSAGE [{"content-length" "1"} {"content-length" "9"}] "x"`,
	"MESSAGE\n" + `a\cb:\r\n\\c:` + "\nempty:\n\n\x00":     `MESSAGE [{"a:b" "\r\n\\c:"} {"empty" ""}] ""`,
	"CONNECTED\n" + `server:not\tescaped\c` + "\n\n\x00":   `CONNECTED [{"server" "not\\tescaped\\c"}] ""`,
}

var illFormed = []string{
	"HTTP/1.1 400 Bad Request\r\n",
	"MESSAGE\nno colon\n\n\x00",
	"MESSAGE\na:\\t\n\n\x00",
	"MESSAGE\na:b\\\n\n\x00",
	"MESSAGE\ncontent-length:1\n\nxy\x00",
	"MESSAGE\ncontent-length:-1\n\n\x00",
	"MESSAGE\ncontent-length:\n\n\x00",
	"MESSAGE\ncontent-length:18446744073709551617\n\nx\x00",
	fmt.Sprintf("MESSAGE\ncontent-length:%d\n\n", MaxBodyBytes+1),
}

func TestWellFormedFrames(t *testing.T) {
	for input, want := range wellFormed {
		got, err := readAll(strings.NewReader(input + input))
		if !errors.Is(err, io.EOF) || !slices.Equal(got, []string{want, want}) {
			t.Errorf("%q twice gave %s and %v, want %s", input, got, err, want)
		}
	}
}

func TestIllFormedFrames(t *testing.T) {
	for _, input := range append(illFormed, "MESSAGE\na:"+strings.Repeat("x", MaxHeadBytes)) {
		if got, err := readAll(strings.NewReader(input)); len(got) > 0 || !errors.Is(err, ErrMalformed) {
			t.Errorf("%.60q gave %.60s and %v", input, got, err)
		}
	}
}

// repeated is an endless stream of the same bytes.
type repeated struct {
	data []byte
	at   int
}

func (r *repeated) Read(into []byte) (int, error) {
	n := copy(into, r.data[r.at:])
	r.at = (r.at + n) % len(r.data)
	return n, nil
}

func TestLargeBodiesAreWhole(t *testing.T) {
	body := bytes.Repeat([]byte("0123456789"), 300_000)
	counted, uncounted := Buffer{}.Start("MESSAGE").Body(body), fmt.Appendf(nil, "MESSAGE\n\n%s\x00", body)
	reader := NewReader(&repeated{data: slices.Concat(uncounted, counted)})
	for range 4 {
		if frame, err := reader.Next(); err != nil || !bytes.Equal(frame.Body, body) {
			t.Fatalf("the body changed, or %v", err)
		}
	}
}

func TestFramesCostNoAllocation(t *testing.T) {
	body := make([]byte, 1000)
	encode := func(b Buffer) Buffer { return b.Start("MESSAGE").Header("ack", "ID:1").Number("n", 7).Body(body) }
	out := encode(nil)
	reader := NewReader(&repeated{data: bytes.Repeat(out, 100)})
	allocations := testing.AllocsPerRun(1, func() {
		for range 10_000 {
			out = encode(out[:0])
			if frame, err := reader.Next(); err != nil || string(frame.Get("ack")) != "ID:1" {
				t.Fatal(frame, err)
			}
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations for 10,000 frames", allocations)
	}
}

// FuzzReader checks that any input parses the same however it is cut up, and that what is encoded
// comes back unchanged.
func FuzzReader(f *testing.F) {
	for input := range wellFormed {
		f.Add([]byte(input), "a:b\\\r\n")
	}
	for _, input := range illFormed {
		f.Add([]byte(input), "")
	}
	f.Fuzz(func(t *testing.T, input []byte, text string) {
		if len(input)+len(text) > 2*firstBufferBytes {
			t.Skip("too slow a byte at a time")
		}
		whole, wholeErr := readAll(bytes.NewReader(input))
		cut, cutErr := readAll(iotest.OneByteReader(bytes.NewReader(input)))
		if !slices.Equal(whole, cut) || wholeErr.Error() != cutErr.Error() {
			t.Fatalf("whole: %s, %v; a byte at a time: %s, %v", whole, wholeErr, cut, cutErr)
		}
		frame, err := NewReader(bytes.NewReader(Buffer{}.Start("SEND").Header("x"+text, text).Body(input))).Next()
		if err != nil || string(frame.Get("x"+text)) != text || !bytes.Equal(frame.Body, input) {
			t.Fatalf("came back as %q, %v", frame, err)
		}
	})
}
