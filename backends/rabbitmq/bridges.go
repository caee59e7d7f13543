package rabbitmq

import (
	"bytes"
	"context"
	"errors"

	amqp "github.com/rabbitmq/amqp091-go"

	"mqbench/backends"
	"mqbench/backends/internal/link"
	"mqbench/backends/stomp/wire"
)

// BridgeSetting is what lets STOMP and AMQP clients share a queue.
const BridgeSetting = "the rabbitmq_stomp plugin, and the destination /amq/queue/NAME"

// Bridges implements backends.Bridger.
func (b *broker) Bridges(q backends.Queue, _ backends.Cluster) []backends.Bridge {
	return Bridges(q, b.endpoint.Addresses[0], b.endpoint.Ports[0][stompPort], b.endpoint.Password)
}

// Bridges leads both ways between AMQP and STOMP, through a queue on a broker that mqbench started.
func Bridges(q backends.Queue, amqpAddress, stompAddress, password string) []backends.Bridge {
	a := account{user: backends.User, password: password, vhost: "/"}
	byAMQP := amqpSide{&broker{account: a, nodes: link.Nodes{Addresses: []string{amqpAddress}}}, q}
	bySTOMP := stompSide{stompAddress, a, "/amq/queue/" + q.Name}
	return []backends.Bridge{
		{From: "AMQP", To: "STOMP", Carry: carry(byAMQP, bySTOMP)},
		{From: "STOMP", To: "AMQP", Carry: carry(bySTOMP, byAMQP)},
	}
}

// side is one protocol's access to the queue.
type side interface {
	send(context.Context, backends.Letter) error
	read(context.Context) (backends.Letter, error)
}

func carry(from, to side) func(context.Context, backends.Letter) (backends.Letter, error) {
	return func(ctx context.Context, l backends.Letter) (backends.Letter, error) {
		if err := from.send(ctx, l); err != nil {
			return backends.Letter{}, err
		}
		return to.read(ctx)
	}
}

type amqpSide struct {
	broker *broker
	queue  backends.Queue
}

func (a amqpSide) send(ctx context.Context, l backends.Letter) error {
	headers := amqp.Table{}
	for _, header := range l.Headers {
		headers[header.Name] = header.Value
	}
	return a.broker.administer(ctx, a.queue, func(s *session) error {
		if err := s.channel.Confirm(false); err != nil {
			return err
		}
		confirm, err := s.channel.PublishWithDeferredConfirm("", a.queue.Name, false, false,
			amqp.Publishing{Body: l.Body, ContentType: l.ContentType, Headers: headers})
		if err == nil && !confirm.Wait() {
			err = errors.New("the broker did not confirm the message")
		}
		return err
	})
}

func (a amqpSide) read(ctx context.Context) (l backends.Letter, err error) {
	err = a.broker.administer(ctx, a.queue, func(s *session) error {
		deliveries, err := s.channel.Consume(a.queue.Name, "", true, false, false, false, nil)
		if err != nil {
			return err
		}
		d, open := <-deliveries
		if !open {
			return errors.New("the channel closed before a message came")
		}
		l.Body, l.ContentType = d.Body, d.ContentType
		for name, value := range d.Headers {
			if text, isText := value.(string); isText {
				l.Headers = append(l.Headers, backends.Header{Name: name, Value: text})
			}
		}
		return nil
	})
	return l, err
}

type stompSide struct {
	address     string
	account     account
	destination string
}

// exchange writes a frame, shows the answer to see, and leaves once the broker has dealt with both.
func (s stompSide) exchange(ctx context.Context, frame wire.Buffer, see func(*wire.Frame)) error {
	conn, err := wire.Dial(ctx, s.address, wire.Config{
		VirtualHost: s.account.vhost, Login: s.account.user, Passcode: s.account.password, Timeout: link.Patience,
	})
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.Write(frame, link.Patience); err != nil {
		return err
	}
	answer, err := conn.Next(ctx)
	if err != nil {
		return err
	}
	see(answer)
	if err := conn.Write(wire.Buffer{}.Start("DISCONNECT").Header("receipt", "last").End(), link.Patience); err != nil {
		return err
	}
	_, err = conn.Next(ctx)
	return err
}

func (s stompSide) send(ctx context.Context, l backends.Letter) error {
	frame := wire.Buffer{}.Start("SEND").Header("destination", s.destination).Header("content-type", l.ContentType).Header("receipt", "sent")
	for _, header := range l.Headers {
		frame = frame.Header(header.Name, header.Value)
	}
	return s.exchange(ctx, frame.Body(l.Body), func(*wire.Frame) {})
}

func (s stompSide) read(ctx context.Context) (l backends.Letter, err error) {
	subscribe := wire.Buffer{}.Start("SUBSCRIBE").Header("id", "0").Header("destination", s.destination).Header("ack", "auto").End()
	err = s.exchange(ctx, subscribe, func(message *wire.Frame) {
		l.Body, l.ContentType = bytes.Clone(message.Body), string(message.Get("content-type"))
		for _, header := range message.Headers {
			l.Headers = append(l.Headers, backends.Header{Name: string(header.Name), Value: string(header.Value)})
		}
	})
	return l, err
}
