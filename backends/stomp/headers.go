package stomp

import (
	"mqbench/backends"
	"mqbench/backends/stomp/wire"
)

// reserved reports whether STOMP or a broker gives a meaning to a name that an application might use.
func reserved[Name string | []byte](name Name) bool {
	switch string(name) {
	case "ack", "destination", "durable", "exclusive", "expiration", "expires", "persistent", "priority",
		"receipt", "redelivered", "subscription", "timestamp", "transaction", "transformation":
		return true
	}
	return false
}

// appendHeaders adds a message's application headers, and leaves out the broker's.
func appendHeaders(headers []backends.Header, frame *wire.Frame) []backends.Header {
	for _, h := range frame.Headers {
		if !reserved(h.Name) && isApplicationName(h.Name) {
			headers = append(headers, backends.Header{Name: string(h.Name), Value: string(h.Value)})
		}
	}
	return headers
}

func isApplicationName(name []byte) bool {
	for _, c := range name {
		if c != '_' && (c < 'a' || c > 'z') && (c < '0' || c > '9') {
			return false
		}
	}
	return true
}
