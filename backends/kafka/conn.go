package kafka

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/saslauthenticate"
	"github.com/segmentio/kafka-go/protocol/saslhandshake"
	"github.com/twmb/franz-go/pkg/sasl"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

const (
	clientID = "mqbench"
	// maxFrameBytes is above any answer that is asked for, and below the first four bytes of a
	// text protocol or a TLS alert read as a length.
	maxFrameBytes = 256 << 20
)

// versions are those that Kafka 2.4 to 4.x all serve. Heartbeat and LeaveGroup stay at 0, because
// kafka-go reads the throttle time of later answers as their error code.
var versions = map[protocol.ApiKey]int16{
	protocol.Produce: 7, protocol.Fetch: 11, protocol.ListOffsets: 4, protocol.Metadata: 7,
	protocol.OffsetCommit: 7, protocol.OffsetFetch: 5, protocol.FindCoordinator: 2,
	protocol.JoinGroup: 5, protocol.SyncGroup: 3, protocol.Heartbeat: 0, protocol.LeaveGroup: 0,
	protocol.DescribeGroups: 2, protocol.DeleteGroups: 1, protocol.DescribeConfigs: 2,
	protocol.CreateTopics: 4, protocol.DeleteTopics: 3,
	protocol.SaslHandshake: 1, protocol.SaslAuthenticate: 1,
}

// conn is a connection to one node, which answers requests in order. One goroutine may write while
// another reads.
type conn struct {
	socket  net.Conn
	in      *bufio.Reader
	timeout time.Duration
	// written and read number the requests and their answers.
	written, read int32
	frame         []byte
}

// dial connects and logs in. The timeout bounds that, and each later request.
func (a access) dial(ctx context.Context, address string, timeout time.Duration) (*conn, error) {
	opening, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	socket, err := link.Connect(opening, address, a.tls)
	if err != nil {
		return nil, link.ExplainTLS(err)
	}
	c := &conn{socket: socket, in: bufio.NewReader(socket), timeout: timeout}
	if a.login != nil {
		if err := c.logIn(ctx, a.login, address); err != nil {
			c.close()
			return nil, err
		}
	}
	return c, nil
}

func (c *conn) logIn(ctx context.Context, login sasl.Mechanism, address string) error {
	offer, err := call[*saslhandshake.Response](ctx, c, &saslhandshake.Request{Mechanism: login.Name()})
	if err != nil {
		return err
	}
	if offer.ErrorCode != 0 {
		return backends.Denied(fmt.Errorf("the broker takes no SASL %s login; it offers [%s]",
			login.Name(), strings.Join(offer.Mechanisms, ", ")))
	}
	session, message, err := login.Authenticate(ctx, address)
	for done := false; err == nil && !done; {
		var answer *saslauthenticate.Response
		if answer, err = call[*saslauthenticate.Response](ctx, c, &saslauthenticate.Request{AuthBytes: message}); err != nil {
			return err
		}
		if kafkago.Error(answer.ErrorCode) == kafkago.SASLAuthenticationFailed {
			return backends.Denied(fmt.Errorf("the broker refused the user name or password (SASL %s)", login.Name()))
		}
		if err = codeError(answer.ErrorCode); err == nil {
			done, message, err = session.Challenge(answer.AuthBytes)
		}
	}
	return err
}

func (c *conn) close() { link.Drop(c.socket) }

func (c *conn) beginWrite() error {
	c.written++
	return c.socket.SetWriteDeadline(time.Now().Add(c.timeout))
}

func (c *conn) write(request protocol.Message) error {
	if err := c.beginWrite(); err != nil {
		return err
	}
	return protocol.WriteRequest(c.socket, versions[request.ApiKey()], c.written, clientID, request)
}

// startFrame appends a request's header, without the length and the number that writeFrame fills in.
func startFrame(out []byte, key protocol.ApiKey) []byte {
	wire := binary.BigEndian
	out = wire.AppendUint16(wire.AppendUint16(wire.AppendUint32(out, 0), uint16(key)), uint16(versions[key]))
	return appendString(wire.AppendUint32(out, 0), clientID)
}

func appendString(out []byte, text string) []byte {
	return append(binary.BigEndian.AppendUint16(out, uint16(len(text))), text...)
}

func (c *conn) writeFrame(frame []byte) error {
	if err := c.beginWrite(); err != nil {
		return err
	}
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	binary.BigEndian.PutUint32(frame[8:], uint32(c.written))
	_, err := c.socket.Write(frame)
	return err
}

// frameHeaderBytes covers a frame's length and the number of the request that it answers.
const frameHeaderBytes = 8

// readFrame reads the next answer into buffer. The broker may hold it for wait.
func (c *conn) readFrame(buffer []byte, wait time.Duration) ([]byte, error) {
	if err := c.socket.SetReadDeadline(time.Now().Add(c.timeout + wait)); err != nil {
		return nil, err
	}
	header, err := c.in.Peek(frameHeaderBytes)
	if err != nil {
		return nil, fmt.Errorf("no answer from %s: %w", c.socket.RemoteAddr(), err)
	}
	c.read++
	size := int(binary.BigEndian.Uint32(header)) + 4
	if size < frameHeaderBytes || size > maxFrameBytes || int32(binary.BigEndian.Uint32(header[4:])) != c.read {
		return nil, fmt.Errorf("%s does not answer in Kafka's protocol", c.socket.RemoteAddr())
	}
	buffer = slices.Grow(buffer[:0], size)[:size]
	_, err = io.ReadFull(c.in, buffer)
	return buffer, err
}

func readAnswer[Answer protocol.Message](c *conn, wait time.Duration) (answer Answer, err error) {
	if c.frame, err = c.readFrame(c.frame, wait); err != nil {
		return answer, err
	}
	_, decoded, err := protocol.ReadResponse(bytes.NewReader(c.frame), answer.ApiKey(), versions[answer.ApiKey()])
	if err != nil {
		return answer, err
	}
	return decoded.(Answer), nil
}

// call makes one request. If the context ends first, the connection is closed.
func call[Answer protocol.Message](ctx context.Context, c *conn, request protocol.Message) (Answer, error) {
	return callWaiting[Answer](ctx, c, request, 0)
}

func callWaiting[Answer protocol.Message](ctx context.Context, c *conn, request protocol.Message, wait time.Duration) (answer Answer, err error) {
	defer context.AfterFunc(ctx, c.close)()
	if err = c.write(request); err == nil {
		answer, err = readAnswer[Answer](c, wait)
	}
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return answer, err
}

func milliseconds(d time.Duration) int32 { return int32(min(d.Milliseconds(), 1<<31-1)) }
