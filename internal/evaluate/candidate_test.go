package evaluate_test

import (
	"strings"
	"testing"

	"mqbench/internal/runner"
)

func TestConfigurationChosen(t *testing.T) {
	for _, c := range []struct{ needs, backend, option, want string }{
		{"{}", "kafka", "", "kafka synced"},
		{"survives: nothing", "kafka", "", "kafka none"},
		{"survives: kill", "kafka", "", "kafka written"},
		{"survives: [kill, power-cut]", "kafka", "", "kafka synced"},
		{"survives: kill", "stomp", "", "stomp synced"},
		{"survives: kill", "rabbitmq", "", "rabbitmq written"},
		{"survives: node-loss", "rabbitmq", "", "rabbitmq synced"},
		{"survives: kill\nfeatures: dead-letter", "rabbitmq", "", "rabbitmq synced"},
		{"survives: kill\nworkload: {classes: [{name: bad, share: 1, fails: always}]}", "rabbitmq", "", "rabbitmq synced"},
		{"survives: kill\nfeatures: deduplication", "stomp", "", "stomp written broker=artemis"},
		{"features: deduplication", "stomp", "broker=activemq", "short: no deduplication"},
		{"features: deduplication", "sqs", "", "sqs fifo=true"},
		{"features: key-order", "sqs", "", "sqs fifo=true"},
		{"features: key-order", "nats", "", "short: no key-order"},
		{"features: order", "nats", "", "nats synced"},
		{"survives: [node-loss, power-cut]", "sqs", "", "sqs"},
		{"features: [priority, dead-letter]", "nats", "", "short: no dead-letter"},
		{"size: 2MiB", "kafka", "", "kafka synced"},
		{"size: 2MiB", "kafka", "max-message-bytes=1000000", "short: it takes messages of at most"},
		{"size: 2MiB", "sqs", "", "short: it takes messages of at most 768 KiB, not 2 MiB"},
		{"nodes: 3", "sqlite", "", "short: SQLite is a library"},
		{"nodes: 3", "stomp", "", "unjudged: mqbench runs STOMP brokers as a single node"},
	} {
		selection := runner.Selection{Backends: []string{c.backend}, Options: strings.Fields(c.option)}
		_, candidates := new(fakeLab).candidates(t, c.needs, selection)
		if chosen := candidates[0].Configurations; len(chosen) > 0 && chosen[0].Label != c.want {
			t.Errorf("%q chose %s, want %s", c.needs, chosen[0].Label, c.want)
		} else if got := gist(candidates[0].Verdict); len(chosen) == 0 && !strings.HasPrefix(got, c.want) {
			t.Errorf("%q on %s gave %q, want %q", c.needs, c.backend, got, c.want)
		}
	}
}

func TestReplayIsTimedOnALogThatKeepsMessages(t *testing.T) {
	_, candidates := new(fakeLab).candidates(t, "features: replay", runner.Selection{Backends: []string{"nats"}})
	if got := candidates[0].Configurations[0].Options["retention"]; got != "limits" {
		t.Errorf("retention is %s", got)
	}
}
