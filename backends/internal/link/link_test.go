package link

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mqbench/backends"
)

var syntax = Syntax{Plain: "mq", Secure: "mqs", PlainPort: "1234", SecurePort: "1235", Parameters: []string{"k"}}

func TestParseURL(t *testing.T) {
	u, err := syntax.Parse("MQ://us%40er:a@b/c?d,e%25@one,two:5,[::1]/a%2Fb?k=v")
	if err != nil {
		t.Fatal(err)
	}
	password, _ := u.User.Password()
	got := fmt.Sprintln(u.TLS, u.User.Username(), password, u.Addresses, u.Path, u.Parameters)
	if want := "<nil> us@er a@b/c?d,e% [one:1234 two:5 [::1]:1234] a/b map[k:v]\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBadURLsAreRefusedWithoutBeingQuoted(t *testing.T) {
	for _, raw := range []string{
		"secret", "other://u:secret@host", "mq://u:secret", "mq://u:secret%@host", "mq://u:secret@", "mq://u:secret@a,,b",
		"mq://u:secret@host:65536", "mq://host/secret%", "mq://u:secret@a,mq://u:secret@b",
		"mq://host?password=secret", "mq://u:secret@host?tls-name=a", "mqs://u:secret@host?tls-ca=", "mqs://u:secret@host?tls-ca=link_test.go",
		"mqs://host?tls-key=secret", "mqs://host?tls-cert=link_test.go&tls-key=secret", "mqs://host?insecure=true",
		"mqs://u:secret@host?tls-ca=/home/me@example/ca.pem",
	} {
		if _, err := syntax.Parse(raw); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", raw, err)
		}
	}
}

func TestDialMovesOnFromFailedNodes(t *testing.T) {
	nodes := &Nodes{Addresses: []string{"a", "b", "c"}}
	tried := func(outcome func(node int) error) (order []int) {
		_, _ = Dial(t.Context(), nodes, "queue", func(_ context.Context, node int) (int, error) {
			order = append(order, node)
			return node, outcome(node)
		})
		return order
	}
	up := func(int) error { return nil }
	first := tried(up)[0]
	second, third := (first+1)%3, (first+2)%3
	expect := func(what string, got []int, want ...int) {
		if !slices.Equal(got, want) {
			t.Errorf("%s: tried %v, want %v", what, got, want)
		}
	}
	expect("denied", tried(func(int) error { return backends.ErrDenied }), first)
	expect("all down", tried(func(int) error { return errors.New("down") }), first, second, third)
	nodes.Avoid("queue", first)
	nodes.Avoid("queue", first)
	expect("after two clients of one node broke", tried(up), second)
}

type ranges []string

func (r *ranges) Settle(first uint64, n int, err error) { *r = append(*r, fmt.Sprint(first, n, err)) }

func TestConfirmsMakeRanges(t *testing.T) {
	var got ranges
	c := Confirms{Sink: &got}
	for _, seq := range []uint64{5, 6, 7, 8, 9, 11, 10} {
		if seq == 7 {
			c.Add(seq, backends.ErrRejected)
		} else {
			c.Add(seq, nil)
		}
	}
	c.Flush()
	c.Flush()
	if want := (ranges{"5 2 <nil>", "7 1 rejected", "8 2 <nil>", "11 1 <nil>", "10 1 <nil>"}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
