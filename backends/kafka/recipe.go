package kafka

import (
	_ "embed"
	"maps"
	"path"
	"slices"

	"mqbench/backends"
)

const (
	peerPort       = "peer"
	controllerPort = "controller"
	// clusterID can be the same in every run, because each has a password of its own.
	clusterID = "bXFiZW5jaC1jbHVzdGVyLg"
)

var (
	//go:embed server.properties.tmpl
	serverTemplate string
	//go:embed log4j2.properties.tmpl
	log4jTemplate string
)

// logLevels adds start-up, recovery and shutdown to the warnings. The rest of Kafka's information
// would push them out of the end of the log that a result keeps.
var logLevels = map[string]string{
	"kafka.server.KafkaRaftServer":                     "info",
	"kafka.server.BrokerServer":                        "info",
	"kafka.log.LogManager":                             "info",
	"org.apache.kafka.storage.internals.log.LogLoader": "info",
}

func program(t backends.Target) backends.Program {
	return backends.Program{
		Ports: []string{peerPort, controllerPort},
		JIT:   true,
		Install: backends.Install{
			Name:        "kafka",
			SystemHomes: []string{"/opt/kafka", "/usr/local/kafka", "/opt/homebrew/opt/kafka/libexec", "/usr/local/opt/kafka/libexec"},
			Proof:       "libs/kafka_2.13-4.*.jar",
			Tools:       []string{"java"},
		},
		Image:  backends.Image{Name: "apache/kafka", Tag: "4.3.1", Home: "/opt/kafka"},
		Recipe: func(site backends.Site) backends.Recipe { return recipe(t, site) },
	}
}

func recipe(t backends.Target, site backends.Site) backends.Recipe {
	config := path.Join(site.Config, "server.properties")
	common := append(loggingFlags(site), "-cp", path.Join(site.Home, "libs", "*"))
	return backends.Recipe{
		Files: map[string]string{
			"server.properties": backends.Render(serverTemplate, map[string]any{
				"Site": site, "User": backends.User,
			}),
			"log4j2.properties": backends.Render(log4jTemplate, logLevels),
		},
		Setup: [][]string{site.Java(slices.Concat(common, []string{
			"-XX:TieredStopAtLevel=1", "kafka.tools.StorageTool", "format", "--cluster-id", clusterID, "--config", config,
		})...)},
		Command: site.Java(slices.Concat(common, []string{"kafka.Kafka", config})...),
	}
}

// loggingFlags sets up both Log4j, which Apache's releases ship, and slf4j-simple, which
// scripts/install-brokers does. Each ignores the other's flags.
func loggingFlags(site backends.Site) []string {
	const simple = "-Dorg.slf4j.simpleLogger."
	flags := []string{
		"-Dlog4j2.configurationFile=" + path.Join(site.Config, "log4j2.properties"),
		simple + "logFile=System.out", simple + "defaultLogLevel=warn", simple + "showThreadName=false",
		simple + "showDateTime=true", simple + "dateTimeFormat=HH:mm:ss.SSS", simple + "showShortLogName=true",
	}
	for _, logger := range slices.Sorted(maps.Keys(logLevels)) {
		flags = append(flags, simple+"log."+logger+"="+logLevels[logger])
	}
	return flags
}
