package backends

import (
	"net"
	"strconv"
	"strings"
	"syscall"
	"text/template"
)

// Program says where a broker's software is and how to run it. Both launchers use the same recipe;
// only Site.Home differs.
type Program struct {
	// Ports names each TCP port that a node listens on, besides ClientPort.
	Ports []string
	// JIT marks a broker that is slow until it has run under load for a while.
	JIT     bool
	Install Install
	Image   Image
	Recipe  func(Site) Recipe
}

// ClientPort is the name of the port that clients connect to.
const ClientPort = "client"

// Install says how to find a broker on this machine.
type Install struct {
	// Embedded means that the broker is this binary: Site.Home is then the binary's path.
	Embedded bool
	// Name is the broker's folder in the cache, and its name to scripts/install-brokers.
	Name string
	// SystemHomes are patterns for where packages put the broker, best first.
	SystemHomes []string
	// Proof is a pattern, relative to a home, that matches only in a usable install.
	Proof string
	// Tools must be on the PATH.
	Tools []string
}

// Image is a broker's pinned official image.
type Image struct {
	Name, Tag string
	// Home is the install path inside the image. {major} stands for the tag's first number.
	Home string
}

// Site is where one node runs. The launcher fills it in.
type Site struct {
	// Node indexes Peers.
	Node  int
	Peers []Peer
	// Listen is the address to bind every port to.
	Listen string
	// Advertised is the host:port at which clients reach this node.
	Advertised string
	// Home is the install path. Embedded says that it is this binary's path instead.
	Home     string
	Embedded bool
	// Config is the folder with Recipe.Files. Data is an empty folder for all that the broker stores,
	// and the working directory and HOME of its commands. Scratch is for what need not survive a
	// restart, such as pid files and sockets. The broker can write to all three and runs as a user
	// other than root, who may have no name.
	Config, Data, Scratch string
	// MemoryBytes is what the node may use in all. Heaps and watermarks are sized to fit.
	MemoryBytes int64
	// Password is for the account User, and for the nodes' trust in each other. It is alphanumeric.
	Password string
}

// Peer is a node as the other nodes reach it. It keeps its address through restarts.
type Peer struct {
	// Host is an IPv4 address.
	Host  string
	Ports map[string]int
}

// Address returns the host:port of one of the peer's ports.
func (p Peer) Address(port string) string {
	return net.JoinHostPort(p.Host, strconv.Itoa(p.Ports[port]))
}

// Port returns the number of one of this node's ports.
func (s Site) Port(name string) int { return s.Peers[s.Node].Ports[name] }

// Recipe is plain data that starts one node. Its commands log to standard output or error.
type Recipe struct {
	// Files maps paths under Site.Config to their contents. Only the broker's user can read them.
	Files map[string]string
	// Env is the whole environment but for PATH and HOME.
	Env map[string]string
	// Setup runs once, on the empty data folder, after the nodes before this one have been started.
	// They may not be ready yet.
	Setup [][]string
	// Command runs the broker in the foreground.
	Command []string
	// Tools are commands of the broker's own, by name, for a ToolRunner.
	Tools map[string][]string
	// StopSignal asks Command's process for a graceful stop. Zero means SIGTERM.
	StopSignal syscall.Signal
}

// Render fills in a recipe's config template. Templates are part of the program, so a broken one
// panics.
func Render(text string, data any) string {
	var out strings.Builder
	parsed := template.Must(template.New("config").Option("missingkey=error").Parse(text))
	if err := parsed.Execute(&out, data); err != nil {
		panic(err)
	}
	return out.String()
}

// Java returns the command that runs a JVM broker, so that all get the same heap and collector.
func (s Site) Java(args ...string) []string {
	heap := strconv.FormatInt(s.MemoryBytes/2>>20, 10) + "m"
	return append([]string{
		"java", "-Xms" + heap, "-Xmx" + heap, "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20",
		"-XX:-UsePerfData", "-Djava.awt.headless=true", "-Djava.net.preferIPv4Stack=true",
		"-Djava.io.tmpdir=" + s.Scratch,
	}, args...)
}
