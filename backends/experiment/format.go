package experiment

import (
	"fmt"
	"slices"

	"mqbench/backends"
)

// unicodeText has characters of two to four bytes, a combining mark and right-to-left script.
const unicodeText = "Zürich € 東京 🚀 e\u0301 שלום"

var sampleHeaders = []backends.Header{{Name: "trace_id", Value: `a:b\c d`}, {Name: "city", Value: "Zürich €"}}

func everyByte() []byte {
	body := make([]byte, 256)
	for i := range body {
		body[i] = byte(i)
	}
	return body
}

// pass sends one message and returns it as it arrived.
func (b *bench) pass(m backends.Message) arrival {
	b.send(m)
	got := b.read(0, 1)
	if len(got) == 0 {
		b.ok("receiving", fmt.Errorf("the message did not arrive within %s", seconds(b.Patience)))
		return arrival{}
	}
	return got[0]
}

func (b *bench) passBody(what string, body []byte) Finding {
	if got := b.pass(backends.Message{Body: body}); got.body != string(body) {
		return found(false, "%s came back as %.40q", what, got.body)
	}
	return found(true, "%s came back unchanged", what)
}

// BinaryBody looks whether every byte value passes.
func BinaryBody(b *bench) Finding {
	finding := b.passBody("A body of all 256 byte values", everyByte())
	if encoding := b.Capabilities.Encoding; encoding != "" && finding.Outcome == Yes {
		finding.Outcome = Partly
		finding.Evidence += ", but only because the client sends it as " + encoding + ": the broker takes nothing but text"
	}
	return finding
}

// UnicodeBody looks whether text beyond ASCII passes.
func UnicodeBody(b *bench) Finding {
	finding := b.passBody("UTF-8 text with Japanese, Hebrew, an emoji and a combining accent", []byte(unicodeText))
	if encoding := b.Capabilities.Encoding; encoding != "" {
		finding.Evidence += ". It travelled as " + encoding
	}
	return finding
}

// missing returns the sample headers that are not among these.
func missing(got []backends.Header) []backends.Header {
	return slices.DeleteFunc(slices.Clone(sampleHeaders), func(h backends.Header) bool { return slices.Contains(got, h) })
}

func headers(b *bench) Finding {
	got := b.pass(backends.Message{Body: []byte("0"), Headers: sampleHeaders})
	if lost := missing(got.headers); len(lost) > 0 {
		return found(false, "%q did not come back; the message had %.40q", lost, got.headers)
	}
	return found(true, "Two headers, with a colon, a backslash and Unicode in their values, came back unchanged")
}
