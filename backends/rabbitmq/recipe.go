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

// MaxMessageBytes is the largest body that a broker started by mqbench takes.
const MaxMessageBytes = 64 << 20

const (
	distributionPort = "distribution"
	managementPort   = "management"
	// nodePrefix is followed by the node's distribution port, which is how peers learn it.
	nodePrefix = "rabbit-"
)

var (
	//go:embed config/rabbitmq.conf
	configTemplate string
	//go:embed config/run.sh
	runScript string
	//go:embed config/no_epmd.erl
	noEPMD string
)

// listeners holds the name of each protocol's port, or nothing to leave its plugin off.
type listeners struct{ AMQP, STOMP, Management string }

// STOMPProgram is a single node with STOMP on backends.ClientPort and AMQP on AMQPPort. Its virtual
// host is "/".
func STOMPProgram() backends.Program {
	return listeners{AMQP: AMQPPort, STOMP: backends.ClientPort}.program(AMQPPort)
}

func program(t backends.Target) backends.Program {
	if t.Nodes > 1 {
		return listeners{AMQP: backends.ClientPort, Management: managementPort}.program(managementPort)
	}
	return listeners{AMQP: backends.ClientPort}.program()
}

func (l listeners) program(ports ...string) backends.Program {
	return backends.Program{
		Ports: append(ports, distributionPort),
		Install: backends.Install{
			Name:        "rabbitmq",
			SystemHomes: []string{"/usr/lib/rabbitmq", "/opt/homebrew/opt/rabbitmq", "/usr/local/opt/rabbitmq"},
			Proof:       "*bin/rabbitmq-server",
		},
		Image:  backends.Image{Name: "rabbitmq", Tag: "4.2.5", Home: "/opt/rabbitmq"},
		Recipe: l.recipe,
	}
}

func (l listeners) recipe(site backends.Site) backends.Recipe {
	run := func(command ...string) []string {
		return append([]string{"sh", path.Join(site.Config, "run.sh"), site.Home, site.Config}, command...)
	}
	return backends.Recipe{
		Files: map[string]string{
			"rabbitmq.conf":   l.config(site),
			"enabled_plugins": "[" + strings.Join(l.plugins(), ",") + "].\n",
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

func (l listeners) plugins() []string {
	var plugins []string
	if l.STOMP != "" {
		plugins = append(plugins, "rabbitmq_stomp")
	}
	if l.Management != "" {
		plugins = append(plugins, "rabbitmq_management")
	}
	return plugins
}

func (l listeners) config(site backends.Site) string {
	var cluster []string
	if len(site.Peers) > 1 {
		for _, peer := range site.Peers {
			cluster = append(cluster, nodeName(peer))
		}
	}
	return backends.Render(configTemplate, map[string]any{
		"Site": site, "Ports": l, "User": backends.User, "Cluster": cluster,
		"MaxMessageBytes": MaxMessageBytes, "WALBytes": min(site.MemoryBytes/8, 512<<20),
	})
}

func nodeName(peer backends.Peer) string {
	return fmt.Sprintf("%s%d@%s", nodePrefix, peer.Ports[distributionPort], peer.Host)
}

// environment names every path, so that nothing of a system-wide install is read or written.
func environment(site backends.Site) map[string]string {
	return map[string]string{
		"RABBITMQ_NODENAME":             nodeName(site.Peers[site.Node]),
		"RABBITMQ_USE_LONGNAME":         "true",
		"RABBITMQ_DIST_PORT":            strconv.Itoa(site.Port(distributionPort)),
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
		// These also reach the short-lived VMs that the node starts while it boots.
		"ERL_AFLAGS": fmt.Sprintf("-pa %q -start_epmd false -epmd_module no_epmd -kernel inet_dist_use_interface {%s}",
			site.Config, strings.ReplaceAll(site.Listen, ".", ",")),
	}
}
