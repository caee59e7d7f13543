package rabbitmq

import (
	_ "embed"
	"fmt"
	"path"
	"strconv"
	"strings"

	"mqbench/backends"
)

// AMQPPort names the AMQP port of STOMPProgram.
const AMQPPort = "amqp"

// MaxMessageBytes is the largest body that RabbitMQ takes by default.
const MaxMessageBytes = 16 << 20

const (
	distributionPort = "distribution"
	managementPort   = "management"
	stompPort        = "stomp"
)

var (
	//go:embed config/rabbitmq.conf
	configTemplate string
	//go:embed config/run.sh
	runScript string
	//go:embed config/no_epmd.erl
	noEPMD string
)

// setup is what differs between the brokers that this recipe starts.
type setup struct {
	// Each protocol has the name of its port, or nothing to leave its plugin off.
	AMQP, STOMP, Management string
	MaxMessageBytes         int
}

// STOMPProgram is a single node with STOMP on backends.ClientPort and AMQP on AMQPPort. Its virtual
// host is "/".
func STOMPProgram() backends.Program {
	return setup{AMQP: AMQPPort, STOMP: backends.ClientPort, MaxMessageBytes: MaxMessageBytes}.program(AMQPPort)
}

func program(t backends.Target) backends.Program {
	s := setup{AMQP: backends.ClientPort, MaxMessageBytes: maxMessageBytes(t)}
	var ports []string
	if t.Nodes > 1 {
		s.Management, ports = managementPort, append(ports, managementPort)
	}
	if t.Options.Bool("stomp") {
		s.STOMP, ports = stompPort, append(ports, stompPort)
	}
	return s.program(ports...)
}

func (s setup) program(ports ...string) backends.Program {
	return backends.Program{
		Ports: append(ports, distributionPort),
		Install: backends.Install{
			Name:        "rabbitmq",
			SystemHomes: []string{"/usr/lib/rabbitmq", "/opt/homebrew/opt/rabbitmq", "/usr/local/opt/rabbitmq"},
			Proof:       "*bin/rabbitmq-server",
		},
		Image:  backends.Image{Name: "rabbitmq", Tag: "4.2.5", Home: "/opt/rabbitmq"},
		Recipe: s.recipe,
	}
}

func (s setup) recipe(site backends.Site) backends.Recipe {
	run := func(command ...string) []string {
		return append([]string{"sh", path.Join(site.Config, "run.sh"), site.Home, site.Config}, command...)
	}
	return backends.Recipe{
		Files: map[string]string{
			"rabbitmq.conf":   s.config(site),
			"enabled_plugins": "[" + strings.Join(s.plugins(), ",") + "].\n",
			".erlang.cookie":  site.Password,
			"run.sh":          runScript,
			"no_epmd.erl":     noEPMD,
		},
		Env: environment(site),
		Setup: [][]string{run("erl", "-noinput", "-eval",
			`ok = file:set_cwd(os:getenv("HOME")), {ok, _} = compile:file(no_epmd, [report]), halt().`)},
		Command: run("rabbitmq-server"),
	}
}

func (s setup) plugins() []string {
	var plugins []string
	if s.STOMP != "" {
		plugins = append(plugins, "rabbitmq_stomp")
	}
	if s.Management != "" {
		plugins = append(plugins, "rabbitmq_management")
	}
	return plugins
}

func (s setup) config(site backends.Site) string {
	var cluster []string
	if len(site.Peers) > 1 {
		for node := range site.Peers {
			cluster = append(cluster, nodeName(site, node))
		}
	}
	return backends.Render(configTemplate, map[string]any{
		"Site": site, "Setup": s, "User": backends.User, "Cluster": cluster,
		"WALBytes": min(site.MemoryBytes/8, 512<<20),
	})
}

// nodeName ends in the distribution port, which is how peers learn it.
func nodeName(site backends.Site, node int) string {
	peer := site.Peers[node]
	return fmt.Sprintf("rabbit-%d-%d@%s", node, peer.Ports[distributionPort], peer.Host)
}

func nodeIndex(name string) (node int, err error) {
	_, err = fmt.Sscanf(name, "rabbit-%d-", &node)
	return node, err
}

// environment names every path, so that nothing of a system-wide install is read or written.
func environment(site backends.Site) map[string]string {
	port := strconv.Itoa(site.Port(distributionPort))
	return map[string]string{
		"RABBITMQ_NODENAME":             nodeName(site, site.Node),
		"RABBITMQ_USE_LONGNAME":         "true",
		"RABBITMQ_DIST_PORT":            port,
		"RABBITMQ_CONFIG_FILE":          path.Join(site.Config, "rabbitmq.conf"),
		"RABBITMQ_CONFIG_FILES":         path.Join(site.Config, "conf.d"),
		"RABBITMQ_ADVANCED_CONFIG_FILE": path.Join(site.Config, "advanced.config"),
		"RABBITMQ_CONF_ENV_FILE":        path.Join(site.Config, "rabbitmq-env.conf"),
		"RABBITMQ_ENABLED_PLUGINS_FILE": path.Join(site.Config, "enabled_plugins"),
		"RABBITMQ_MNESIA_BASE":          site.Data,
		"RABBITMQ_PLUGINS_EXPAND_DIR":   path.Join(site.Scratch, "plugins"),
		"RABBITMQ_PID_FILE":             path.Join(site.Scratch, "pid"),
		"RABBITMQ_LOG_BASE":             site.Scratch,
		"RABBITMQ_LOGS":                 "-",
		"ERL_CRASH_DUMP_SECONDS":        "0",
		"LANG":                          "C.UTF-8",
		// This makes the start script exec the VM instead of waiting for it.
		"RUNNING_UNDER_SYSTEMD": "true",
		// The machine is shared with the load generator and any other nodes, so idle schedulers do
		// not spin and none is bound to a core.
		"RABBITMQ_SCHEDULER_BIND_TYPE":           "u",
		"RABBITMQ_SCHEDULER_BUSY_WAIT_THRESHOLD": "none",
		// RabbitMQ asks Erlang's own port mapper client for its port, and fails to boot with no answer.
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-erl_epmd_port " + port,
		// These also reach the short-lived VMs that the node starts while it boots.
		"ERL_AFLAGS": fmt.Sprintf("-pa %q -start_epmd false -epmd_module no_epmd -kernel inet_dist_use_interface {%s}",
			site.Config, strings.ReplaceAll(site.Listen, ".", ",")),
	}
}
