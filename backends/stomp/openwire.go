package stomp

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"mqbench/backends"
	"mqbench/backends/internal/link"
	"mqbench/backends/rabbitmq"
	"mqbench/backends/stomp/wire"
)

// openWirePort is where JMS clients reach ActiveMQ Classic.
const openWirePort = "openwire"

// The commands of ActiveMQ's own JMS client. Only the first shows a message's class and headers,
// and only the second the body of a BytesMessage.
const browseTool, consumeTool = "browse", "consumer"

// addJMSClient puts each command in an argument file, which keeps the password off the command line.
func addJMSClient(recipe *backends.Recipe, site backends.Site) {
	recipe.Tools = map[string][]string{}
	for _, tool := range []struct{ name, urlFlag, encoding string }{
		{browseTool, "--amqurl", "UTF-8"},
		{consumeTool, "--brokerUrl", "ISO-8859-1"}, // Every byte is printed as itself.
	} {
		file := tool.name + ".args"
		recipe.Files[file] = fmt.Sprintf("-Xmx128m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData "+
			"-Dfile.encoding=%[1]s -Dstdout.encoding=%[1]s -Dstderr.encoding=%[1]s %[2]s -cp %[3]q %[4]s "+
			"%[5]s %[6]s tcp://%[7]s --user %[8]s --password %[9]s\n",
			tool.encoding, activeMQLogging, activeMQClassPath(site), activeMQConsole,
			tool.name, tool.urlFlag, site.Peers[site.Node].Address(openWirePort), backends.User, site.Password)
		recipe.Tools[tool.name] = []string{"java", "@" + site.Config + "/" + file}
	}
}

// Bridges implements backends.Bridger.
func (b *broker) Bridges(q backends.Queue, cluster backends.Cluster) []backends.Bridge {
	endpoint := cluster.Endpoint()
	if amqp, open := endpoint.Ports[0][rabbitmq.AMQPPort]; open {
		return rabbitmq.Bridges(q, amqp, endpoint.Addresses[0], endpoint.Password)
	}
	return []backends.Bridge{{From: "STOMP", To: "JMS over OpenWire", Carry: func(ctx context.Context, l backends.Letter) (backends.Letter, error) {
		if err := b.post(ctx, q, l); err != nil {
			return backends.Letter{}, err
		}
		return readByJMS(ctx, cluster.(backends.ToolRunner), q)
	}}}
}

// post leaves content-length off text, which is what makes ActiveMQ Classic store a TextMessage.
func (b *broker) post(ctx context.Context, q backends.Queue, l backends.Letter) error {
	s, err := b.server.dial(ctx, link.Patience)
	if err != nil {
		return err
	}
	defer s.Close()
	frame := wire.Buffer{}.Start("SEND").Header("destination", plainDestination(q)).Header("content-type", l.ContentType)
	for _, header := range l.Headers {
		frame = frame.Header(header.Name, header.Value)
	}
	if l.ContentType == backends.TextType {
		frame = frame.Text(l.Body)
	} else {
		frame = frame.Body(l.Body)
	}
	if err := s.Write(frame, link.Patience); err != nil {
		return err
	}
	return s.leave(ctx)
}

var (
	browsedHeader = regexp.MustCompile(`(?m)^JMS_CUSTOM_FIELD:(\S+) = (.*)$`)
	browsedBody   = regexp.MustCompile(`(?m)^JMS_BODY_FIELD:JMS(Text|Bytes)\S* = (.*)$`)
	consumedBytes = regexp.MustCompile(`(?s)BytesMessage as text string: (.*)\n[^\n]* Consumed: 1 messages`)
)

func readByJMS(ctx context.Context, tools backends.ToolRunner, q backends.Queue) (backends.Letter, error) {
	run := func(want *regexp.Regexp, tool string, args ...string) (output []byte, match [][]byte, err error) {
		output, err = tools.RunTool(ctx, 0, tool, args...)
		if match = want.FindSubmatch(output); match == nil {
			return nil, nil, errors.Join(err, fmt.Errorf("ActiveMQ's %s command showed no message: %.300q", tool, output))
		}
		return output, match, err
	}
	output, body, err := run(browsedBody, browseTool, q.Name)
	if err != nil {
		return backends.Letter{}, err
	}
	l := backends.Letter{Body: body[2], ContentType: backends.TextType, Class: "a TextMessage"}
	for _, header := range browsedHeader.FindAllSubmatch(output, -1) {
		l.Headers = append(l.Headers, backends.Header{Name: string(header[1]), Value: string(header[2])})
	}
	if string(body[1]) == "Text" {
		return l, nil
	}
	_, body, err = run(consumedBytes, consumeTool, "--destination", "queue://"+q.Name, "--messageCount", "1", "--bytesAsText", "true")
	if err != nil {
		return backends.Letter{}, err
	}
	l.Body, l.ContentType, l.Class = body[1], backends.BytesType, "a BytesMessage"
	return l, nil
}
