package wire

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"time"

	"mqbench/backends/internal/link"
)

// Config says how to open a session.
type Config struct {
	// TLS is nil for plain TCP.
	TLS             *tls.Config
	VirtualHost     string
	Login, Passcode string
	// Timeout bounds the opening, and is how long either side may be silent afterwards.
	Timeout time.Duration
}

// beatsPerTimeout leaves room for a heart-beat to be late or lost.
const beatsPerTimeout = 3

// Check reports what a CONNECT frame cannot carry, since its headers have no escapes.
func (c Config) Check() error {
	if strings.ContainsAny(c.VirtualHost+c.Login+c.Passcode, "\r\n\x00") {
		return errors.New("STOMP cannot carry a line break or NUL in a user name, password or virtual host")
	}
	return nil
}

// Dial opens a STOMP 1.2 session. The context bounds the opening only.
func Dial(ctx context.Context, address string, config Config) (*Conn, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, config.Timeout)
	defer cancel()
	socket, err := link.Connect(ctx, address, config.TLS)
	if err != nil {
		return nil, err
	}
	beating, stopBeats := context.WithCancel(context.WithoutCancel(ctx))
	c := &Conn{socket: socket, passcode: config.Passcode, stopBeats: stopBeats}
	c.reader = NewReader(watchedSocket{c})
	beatEvery, err := c.connect(ctx, config)
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("STOMP handshake with %s: %w", address, err)
	}
	if beatEvery > 0 {
		go c.beat(beating, beatEvery)
	}
	return c, nil
}

// connect shakes hands, and returns how often to send a heart-beat, or 0 for never.
func (c *Conn) connect(ctx context.Context, config Config) (time.Duration, error) {
	// Some servers allow no grace, so the promise is far slower than the beats really sent.
	promise, ask := config.Timeout, config.Timeout/beatsPerTimeout
	request := fmt.Appendf(nil, "CONNECT\naccept-version:1.2\nhost:%s\nheart-beat:%d,%d\n",
		config.VirtualHost, promise.Milliseconds(), ask.Milliseconds())
	if config.Login != "" {
		request = fmt.Appendf(request, "login:%s\npasscode:%s\n", config.Login, config.Passcode)
	}
	if err := c.Write(Buffer(request).End(), config.Timeout); err != nil {
		return 0, err
	}
	answer, err := c.Next(ctx)
	if err != nil {
		return 0, err
	}
	if !answer.Is("CONNECTED") || string(answer.Get("version")) != "1.2" {
		return 0, errors.New("the server does not speak STOMP 1.2")
	}
	c.Server = string(answer.Get("server"))
	sends, wants, _ := bytes.Cut(answer.Get("heart-beat"), []byte(","))
	if every, _ := Number(sends); every > 0 {
		c.silence = max(config.Timeout, 2*time.Duration(every)*time.Millisecond)
	}
	if every, _ := Number(wants); every == 0 {
		return 0, nil
	}
	return promise / beatsPerTimeout, nil
}

// ServerError is an ERROR frame.
type ServerError struct {
	// Text is the frame's message and the first line of its body, without the passcode.
	Text string
}

func (e *ServerError) Error() string { return "STOMP server: " + e.Text }

func newServerError(frame *Frame, passcode string) *ServerError {
	text := string(frame.Get("message"))
	detail, _, _ := strings.Cut(string(frame.Body), "\n")
	if strings.Contains(detail, text) {
		text = detail
	} else if detail != "" {
		text += ": " + detail
	}
	if passcode != "" {
		text = strings.ReplaceAll(text, passcode, "***")
	}
	return &ServerError{fmt.Sprintf("%.500s", text)}
}
