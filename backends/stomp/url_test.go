package stomp

import (
	"fmt"
	"strings"
	"testing"
)

func TestURLs(t *testing.T) {
	for raw, want := range map[string]string{
		"stomp://mq":                          "[mq:61613]   / false",
		"stomp+ssl://mq/":                     "[mq:61614]   / true",
		"stomp://u:p%40%2F:,x@a:1,[::1]:2/v1": "[a:1 [::1]:2] u p@/:,x v1 false",
		"stomp://u:p@w@a/%2Fv":                "[a:61613] u p@w /v false",
	} {
		s, err := parseURL(raw)
		must(t, err)
		c := s.config
		if got := fmt.Sprintf("%v %s %s %s %t", s.nodes.Addresses, c.Login, c.Passcode, c.VirtualHost, c.TLS != nil); got != want {
			t.Errorf("%s gave %q, want %q", raw, got, want)
		}
	}
}

func TestBadURLsAreRefusedWithoutTheirPassword(t *testing.T) {
	for _, raw := range []string{
		"amqp://u:secret@mq", "stomp://u:secret@", "stomp://u:secret@a,,b", "stomp://u:secret@mq:port",
		"stomp://u:secret%zz@mq", "stomp://mq?passcode=secret", "stomp://u:secret%0Ahost:x@mq",
	} {
		if _, err := parseURL(raw); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave %v", raw, err)
		}
	}
}
