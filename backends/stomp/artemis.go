package stomp

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"math"
	"strconv"

	"mqbench/backends"
	"mqbench/backends/stomp/wire"
)

//go:embed config/artemis
var artemisConfig embed.FS

// artemisHeadBytes is about what Artemis adds to a body in a MESSAGE frame.
const artemisHeadBytes = 256

var artemis = &dialect{
	name:        "artemis",
	server:      "ActiveMQ-Artemis/",
	groups:      true,
	describe:    describeArtemis,
	program:     artemisProgram,
	configured:  artemisSettings,
	check:       within(jmsPriorities, 0),
	duplicateID: "_AMQ_DUPL_ID",
	destination: func(q backends.Queue) string {
		if isTopic(q) {
			return topicName(q)
		}
		return q.Name
	},
	sendHeaders: func(b wire.Buffer, q backends.Queue, _ backends.Durability) wire.Buffer {
		return b.Header("destination-type", routingType(q))
	},
	expiry: expiresAt,
	subscribe: func(b wire.Buffer, q backends.Queue, subscription int, _ backends.Durability) wire.Buffer {
		name := subscriptionName(q, subscription)
		if isTopic(q) {
			name = topicPattern(q, subscription) + "::" + name
		}
		return b.Header("destination", name).Header("subscription-type", routingType(q))
	},
	// The window is in bytes, and a message is sent while any of it is left.
	prefetch: func(t backends.Tuning) (string, int) {
		return "consumer-window-size", min((t.Prefetch-1)*(t.MessageBytes+artemisHeadBytes), math.MaxInt32-1) + 1
	},
	remove: removeArtemis,
}

// routingType is always stated: the default is multicast, which drops what has no subscriber.
func routingType(q backends.Queue) string {
	if isTopic(q) {
		return "MULTICAST"
	}
	return "ANYCAST"
}

// removeArtemis asks through the management address, which needs the permission "manage".
func removeArtemis(ctx context.Context, s *session, q backends.Queue, subscription int, _ backends.Durability) error {
	const noSuchQueue = "AMQ229017"
	name := subscriptionName(q, subscription)
	replies := name + ".replies"
	if err := s.request(ctx, wire.Buffer{}.Start("SUBSCRIBE").Header("id", "0").
		Header("destination", replies).Header("subscription-type", "MULTICAST"), nil); err != nil {
		return err
	}
	call := wire.Buffer{}.Start("SEND").Header("destination", "activemq.management").Header("reply-to", replies).
		Header("_AMQ_ResourceName", "broker").Header("_AMQ_OperationName", "destroyQueue")
	// Without content-length this is a text message. The flags also remove consumers and address.
	if err := s.Write(fmt.Appendf(call, "\n[%q,true,true]\x00", name), s.timeout); err != nil {
		return err
	}
	reply, err := s.Next(ctx)
	if err != nil {
		return classify(err)
	}
	if string(reply.Get("_AMQ_OperationSucceeded")) != "true" && !bytes.Contains(reply.Body, []byte(noSuchQueue)) {
		return fmt.Errorf("deleting %s: %.200s", name, reply.Body)
	}
	return nil
}

func describeArtemis(level backends.Durability) (backends.Capabilities, error) {
	confirm := "The broker has synced the message to its journal and sent a receipt."
	if level == backends.Written {
		confirm = "The broker has written the message to its journal, with no sync, and sent a receipt."
	}
	multicast := backends.By("a multicast address, with a queue for each subscription")
	nackDiscards := backends.Lacking("Artemis takes a STOMP NACK as an ACK and discards the message")
	return backends.Capabilities{
		Product: "ActiveMQ Artemis", Confirm: confirm, Order: backends.OrderPerQueue, MaxMessageBytes: wire.MaxBodyBytes,
		OtherProtocols: backends.Untested("Artemis also speaks AMQP 1.0, MQTT, OpenWire and its own Core protocol; mqbench has a client for none"),
		Features: map[backends.Feature]backends.Support{
			backends.FanOut:         multicast,
			backends.ExactRouting:   multicast,
			backends.PatternRouting: backends.By("a queue on a wildcard address"),
			backends.Priority:       backends.By("the priority header"),
			backends.Retry:          nackDiscards,
			backends.DeadLetter:     nackDiscards,
			backends.Expiry:         backends.By("the expires header"),
			backends.Replay:         backends.Lacking("an acknowledged message leaves its queue"),
			backends.Deduplication:  backends.By("the _AMQ_DUPL_ID header, within the last 20,000 ids"),
		},
	}, nil
}

// artemisSettings are elements of broker.xml.
func artemisSettings(level backends.Durability) map[string]string {
	return map[string]string{
		// ASYNCIO falls back to NIO by itself where libaio is missing, so machines would differ unseen.
		"journal-type":     "NIO",
		"journal-datasync": strconv.FormatBool(level == backends.Synced),
		// In nanoseconds. The default of 3.3 ms suits a spinning disk and would set the latency.
		"journal-buffer-timeout": "100000",
		"journal-pool-files":     "10",
		"page-sync-timeout":      "100000",
		// The default blocks producers on a disk that is 90% full of anything.
		"max-disk-usage": "100",
	}
}

func artemisProgram(t backends.Target) backends.Program {
	return backends.Program{
		JIT: true,
		Install: backends.Install{
			Name:        "artemis",
			SystemHomes: []string{"/opt/activemq-artemis", "/opt/apache-artemis*"},
			Proof:       "lib/artemis-boot.jar",
			Tools:       []string{"java"},
		},
		Image: backends.Image{Name: "apache/activemq-artemis", Tag: "2.40.0", Home: "/opt/activemq-artemis"},
		Recipe: func(site backends.Site) backends.Recipe {
			data := map[string]any{"Site": site, "User": backends.User, "Settings": artemisSettings(t.Durability)}
			files := map[string]string{}
			entries, _ := artemisConfig.ReadDir("config/artemis")
			for _, entry := range entries {
				text, _ := artemisConfig.ReadFile("config/artemis/" + entry.Name())
				files[entry.Name()] = backends.Render(string(text), data)
			}
			return backends.Recipe{Files: files, Command: site.Java(
				"-cp", site.Home+"/lib/artemis-boot.jar", "-Dartemis.home="+site.Home,
				"-Dartemis.instance="+site.Config, "-Dartemis.instance.etc="+site.Config,
				"-Djava.security.auth.login.config="+site.Config+"/login.config",
				"org.apache.activemq.artemis.boot.Artemis", "run")}
		},
	}
}
