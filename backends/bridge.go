package backends

import "context"

// Bridger is a Broker on a target that offers Capabilities.OtherProtocols.
type Bridger interface {
	// Bridges lists the ways through a created plain queue from one protocol to another.
	Bridges(q Queue, cluster Cluster) []Bridge
}

// Bridge sends by one protocol and reads by another.
type Bridge struct {
	From, To string
	// Carry passes a letter through the queue. It is called once, after that of the bridge before it.
	Carry func(context.Context, Letter) (Letter, error)
}

// Letter is a message as an application sees it.
type Letter struct {
	Body []byte
	// ContentType is TextType or BytesType when sent.
	ContentType string
	// Class is what a reader that has classes in place of content types got, such as TextMessage.
	Class   string
	Headers []Header
}

// The content types of a letter.
const (
	TextType  = "text/plain"
	BytesType = "application/octet-stream"
)

// ToolRunner is a Cluster that can run one of Recipe.Tools beside a node, as the broker's user.
type ToolRunner interface {
	// RunTool adds the arguments to the tool's command, and returns all that it printed.
	RunTool(ctx context.Context, node int, tool string, args ...string) ([]byte, error)
}
