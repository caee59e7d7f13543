// Package all lists the backends.
package all

import (
	"mqbench/backends"
	"mqbench/backends/kafka"
	"mqbench/backends/nats"
	"mqbench/backends/postgres"
	"mqbench/backends/rabbitmq"
	"mqbench/backends/sqlite"
	"mqbench/backends/sqs"
	"mqbench/backends/stomp"
)

// Backends is in the order that runs and reports use.
var Backends = []backends.Backend{
	postgres.Backend,
	rabbitmq.Backend,
	kafka.Backend,
	stomp.Backend,
	nats.Backend,
	sqlite.Backend,
	sqs.Backend,
}
