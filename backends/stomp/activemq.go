package stomp

import (
	_ "embed"
	"fmt"
	"time"

	"mqbench/backends"
	"mqbench/backends/stomp/wire"
)

//go:embed config/activemq.xml
var activeMQConfig string

// jmsPriorities is the number of levels in both ActiveMQs.
const jmsPriorities = 10

// activeMQDeliveries is how many redelivery policies the recipe has. STOMP cannot set one, so a
// queue picks its own by its name.
const activeMQDeliveries = 50

var activeMQ = &dialect{
	name:     "activemq",
	server:   "ActiveMQ/",
	describe: describeActiveMQ,
	program:  activeMQProgram,
	configured: func(backends.Durability) map[string]string {
		return map[string]string{
			"persistenceAdapter":               "kahaDB",
			"journalDiskSyncStrategy":          "always",
			"concurrentStoreAndDispatchQueues": "false",
			"producerFlowControl":              "true",
			"memoryUsage":                      "70% of the heap",
			"advisorySupport":                  "false",
			"schedulerSupport":                 "true",
			"useJmx":                           "false",
		}
	},
	// It takes a connection's frames one at a time, and syncs for each that asks for a receipt.
	transactions: true,
	peeks:        true,
	requeues:     true,
	groups:       true,
	check:        within(jmsPriorities, activeMQDeliveries),
	destination: func(q backends.Queue) string {
		if isTopic(q) {
			return "/topic/" + topicName(q)
		}
		return activeMQQueue(q, 0)
	},
	sendHeaders: generic.sendHeaders,
	expiry:      expiresAt,
	subscribe: func(b wire.Buffer, q backends.Queue, subscription int, _ backends.Durability) wire.Buffer {
		return b.Header("destination", activeMQQueue(q, subscription))
	},
	prefetch: func(t backends.Tuning) (string, int) { return "activemq.prefetchSize", t.Prefetch },
}

// activeMQQueue names a subscription's queue so that the policies of activemq.xml apply to it.
func activeMQQueue(q backends.Queue, subscription int) string {
	name := plainDestination(q) + ".plain"
	if q.Priorities > 0 {
		name = plainDestination(q) + ".ranked"
	}
	switch {
	case isTopic(q):
		return fmt.Sprintf("%s.s%d.%s", name, subscription, topicPattern(q, subscription))
	case subscription == backends.DeadLetters:
		return activeMQQueue(q, 0) + ".dead"
	case q.MaxDeliveries > 0:
		return fmt.Sprintf("%s.retries%d", name, q.MaxDeliveries-1)
	case q.Priorities > 0:
		return name
	}
	return plainDestination(q)
}

func expiresAt(b wire.Buffer, q backends.Queue) wire.Buffer {
	return b.Number("expires", uint64(time.Now().Add(q.Expiry).UnixMilli()))
}

func describeActiveMQ(level backends.Durability) (backends.Capabilities, error) {
	if level == backends.Written {
		return backends.Capabilities{}, backends.Unsupported(
			"unless KahaDB syncs, ActiveMQ Classic sends the receipt without waiting for the write, so a kill can lose it")
	}
	virtualTopic := backends.By("a virtual topic, with a queue for each subscription")
	return backends.Capabilities{
		Product: "ActiveMQ Classic",
		Confirm: "The broker has synced its current KahaDB journal file and sent a receipt. " +
			"A power cut can still lose the part of a transaction that went to the file before.",
		Order: backends.OrderPerQueue,
		// The recipe's maxFrameSize, less room for headers.
		MaxMessageBytes: 99 << 20,
		OtherProtocols:  backends.By("an OpenWire connector; a STOMP frame becomes a TextMessage without content-length and a BytesMessage with it"),
		Features: map[backends.Feature]backends.Support{
			backends.FanOut:         virtualTopic,
			backends.ExactRouting:   virtualTopic,
			backends.PatternRouting: virtualTopic,
			backends.Priority:       backends.By("the priority header, and prioritizedMessages in the queue's policy"),
			backends.Retry:          backends.By("NACK, a second later, by the redelivery plugin; without that a NACK dead-letters at once"),
			backends.DeadLetter:     backends.By("maximumRedeliveries of the redelivery plugin"),
			backends.Expiry:         backends.By("the expires header"),
			backends.Replay:         backends.Lacking("an acknowledged message is deleted"),
			backends.Deduplication:  backends.Lacking("it detects duplicates by message id, which a STOMP client cannot set"),
		},
	}, nil
}

const (
	activeMQConsole = "org.apache.activemq.console.command.ShellCommand"
	// The distribution logs through Log4j, which without a file of its own shows only errors.
	activeMQLogging = "-Dorg.apache.logging.log4j.level=INFO"
)

func activeMQClassPath(site backends.Site) string {
	return site.Config + ":" + site.Home + "/lib/*:" + site.Home + "/lib/optional/*"
}

func activeMQProgram(t backends.Target) backends.Program {
	return backends.Program{
		JIT: true, Ports: []string{openWirePort},
		Install: backends.Install{
			Name:        "activemq",
			SystemHomes: []string{"/opt/apache-activemq*", "/opt/homebrew/opt/activemq/libexec", "/usr/share/activemq"},
			Proof:       "lib/activemq-console*.jar",
			Tools:       []string{"java"},
		},
		Image: backends.Image{Name: "apache/activemq", Tag: "6.3.1", Home: "/opt/apache-activemq"},
		Recipe: func(site backends.Site) backends.Recipe {
			recipe := backends.Recipe{
				Files: map[string]string{"activemq.xml": backends.Render(activeMQConfig, map[string]any{
					"Site": site, "User": backends.User, "Deliveries": activeMQDeliveries, "JournalMiB": t.Options[optionJournal],
				})},
				Command: site.Java("-cp", activeMQClassPath(site), activeMQLogging, activeMQConsole, "start", "xbean:activemq.xml"),
			}
			addJMSClient(&recipe, site)
			return recipe
		},
	}
}
