package stomp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"mqbench/backends"
	"mqbench/backends/backendtest"
	"mqbench/backends/stomp/wire"
)

// peer is the server's side of a connection, for what no real broker does on demand.
type peer struct {
	net.Conn
	*wire.Reader
}

// until reads up to a frame with the command, and returns its receipt header.
func (p peer) until(command string) string {
	for {
		frame, err := p.Next()
		if err != nil {
			return ""
		}
		if frame.Is(command) {
			return string(frame.Get("receipt"))
		}
	}
}

func (p peer) say(frames ...string) { _, _ = io.WriteString(p, strings.Join(frames, "\x00")+"\x00") }

func receipt(id string) string { return "RECEIPT\nreceipt-id:" + id + "\n\n" }

// fake serves one connection: it answers CONNECT with the frame, and then runs the script.
func fake(t *testing.T, answer string, script func(peer)) backends.Broker {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		context.AfterFunc(t.Context(), func() { _ = conn.Close() })
		p := peer{conn, wire.NewReader(conn)}
		p.until("CONNECT")
		p.say(answer)
		script(p)
	}()
	return external(t, "stomp://user:hunter2@"+listener.Addr().String())
}

const connected = "CONNECTED\nversion:1.2\n\n"

// outcomes lists each confirmed sequence number, then the error that broke the producer.
type outcomes chan string

func (o outcomes) Settle(first uint64, n int, err error) {
	for i := range uint64(n) {
		o <- fmt.Sprint(first+i, err)
	}
	if n == 0 {
		o <- err.Error()
	}
}

func sendThree(t *testing.T, b backends.Broker, timeout time.Duration, want ...string) {
	t.Helper()
	tuning, got := backendtest.Tuning, make(outcomes, 10)
	tuning.Timeout = timeout
	producer, err := b.Producer(t.Context(), backendtest.NewQueue(), tuning, got)
	must(t, err)
	must(t, producer.Send(t.Context(), []backends.Message{{Seq: 1}, {Seq: 2}, {Seq: 3}}))
	for _, outcome := range want {
		select {
		case said := <-got:
			if !strings.Contains(said, outcome) {
				t.Errorf("got %q, want %q", said, outcome)
			}
		case <-time.After(time.Minute):
			t.Fatalf("no outcome, want %q", outcome)
		}
	}
	if must(t, producer.Close()); len(got) > 0 {
		t.Errorf("one outcome too many: %s", <-got)
	}
}

func TestAReceiptConfirmsOnlyItsOwnMessageAndOnlyOnce(t *testing.T) {
	b := fake(t, connected, func(p peer) {
		first, _, third := p.until("SEND"), p.until("SEND"), p.until("SEND")
		p.say(receipt(third), receipt(first), receipt(first))
	})
	sendThree(t, b, time.Minute, "3 <nil>", "1 <nil>", "nothing asked for")
}

func TestAFailedCommitConfirmsNothing(t *testing.T) {
	b := fake(t, "CONNECTED\nversion:1.2\nserver:ActiveMQ/6\n\n", func(p peer) {
		p.say("ERROR\nmessage:disk full\nreceipt-id:" + p.until("COMMIT") + "\n\n")
	})
	sendThree(t, b, time.Minute, "disk full")
}

func TestHeartBeatsGoBothWays(t *testing.T) {
	const beats = 5
	b := fake(t, "CONNECTED\nversion:1.2\nheart-beat:1,1\n\n", func(p peer) {
		// It echoes beats for longer than the timeout, confirms one message and falls silent.
		for chunk, n := make([]byte, 4096), 0; n < beats; {
			size, err := p.Read(chunk)
			if err != nil {
				return
			}
			if bytes.HasSuffix(chunk[:size], []byte("\n")) {
				n++
				_, _ = io.WriteString(p, "\n")
			}
		}
		p.say(receipt("1"))
	})
	sendThree(t, b, 1500*time.Millisecond, "1 <nil>", "no frame or heart-beat")
}

func TestMessagesAheadOfAnAckReceiptAreKept(t *testing.T) {
	message := func(body string) string { return "MESSAGE\nack:" + body + "\n\n" + body }
	b := fake(t, connected, func(p peer) {
		p.say(message("a"), receipt(p.until("SUBSCRIBE")), message("b"))
		for _, next := range []string{"c", "d", "e"} {
			p.say(message(next), receipt(p.until("ACK")))
		}
	})
	tuning := backendtest.Tuning
	tuning.AckBatch = 1
	consumer, err := b.Consumer(t.Context(), backendtest.NewQueue(), 0, tuning)
	must(t, err)
	defer consumer.Abort()
	var bodies []string
	for into := make([]backends.Delivery, 1); len(bodies) < 3; bodies = append(bodies, string(into[0].Body)) {
		_, err := consumer.Receive(t.Context(), into)
		must(t, errors.Join(err, consumer.Ack(t.Context(), []backends.Handle{into[0].Handle})))
	}
	if !slices.Equal(bodies, []string{"a", "b", "c"}) {
		t.Errorf("got %q", bodies)
	}
}

func TestRefusedHandshakes(t *testing.T) {
	for answer, want := range map[string]string{
		"ERROR\nmessage:bad password\n\npasscode:hunter2": "access denied",
		"CONNECTED\nversion:1.1\n\n":                      "does not speak STOMP 1.2",
		"HTTP/1.1 400 Bad Request\n":                      "not a command",
	} {
		err := fake(t, answer, func(peer) {}).Create(t.Context(), backendtest.NewQueue())
		if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "hunter2") {
			t.Errorf("%q gave %v, want %q and no password", answer, err, want)
		}
	}
}

func TestABackslashInThePassword(t *testing.T) {
	// One server undoes escapes in CONNECT, and one follows the specification.
	for _, accepted := range []string{`passcode:a\\b`, `passcode:a\b`} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				answer := "ERROR\nmessage:wrong password\n\n"
				if request, _ := bufio.NewReader(conn).ReadString(0); strings.Contains(request, accepted) {
					answer = connected
				}
				peer{Conn: conn}.say(answer)
				_ = conn.Close()
			}
		}()
		s, err := parseURL("stomp://user:a%5Cb@" + listener.Addr().String())
		must(t, err)
		session, err := s.dial(t.Context(), time.Minute)
		must(t, err)
		session.Close()
	}
}
