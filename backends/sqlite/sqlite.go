// Package sqlite measures a table in an embedded SQLite database as a queue.
package sqlite

import (
	"mqbench/backends"
	"mqbench/backends/tablequeue"
)

// Backend is a table queue in a database file that this process opens.
var Backend = backends.Backend{
	Name:     "sqlite",
	Summary:  "SQLite, embedded: a table queue with leases and no server",
	Describe: describe,
	Connect:  connect,
}

// level is how SQLite gives a durability level.
type level struct {
	journalMode string
	// synchronous is the setting of a transaction that inserts: 0 is OFF, 1 NORMAL and 2 FULL.
	synchronous int
	confirm     string
}

const synchronousNormal = 1

var levels = map[backends.Durability]level{
	backends.None:    {"memory", 0, "The insert has committed with no journal on disk, so a crash may corrupt the database."},
	backends.Written: {"wal", 1, "The insert has committed, and the write-ahead log is written but not synced."},
	backends.Synced:  {"wal", 2, "The insert has committed, and the write-ahead log is synced to disk."},
}

// maxBodyBytes leaves room for the other columns below SQLite's limit for a row.
const maxBodyBytes = 999_000_000

func describe(t backends.Target) (backends.Capabilities, error) {
	if t.Nodes != 1 {
		return backends.Capabilities{}, backends.Unsupported("SQLite is a library and forms no cluster")
	}
	return backends.Capabilities{
		Product: "SQLite", Confirm: levels[t.Durability].confirm, Order: backends.OrderPerQueue, Leased: true,
		MaxMessageBytes: maxBodyBytes, Features: tablequeue.Features(),
		Existing:       backends.Lacking("mqbench opens only a database file of its own"),
		OtherProtocols: backends.Lacking("a library has no network protocol"),
	}, nil
}
