// Package postgres measures a table in PostgreSQL as a queue.
package postgres

import (
	"mqbench/backends"
	"mqbench/backends/tablequeue"
)

// Backend is a table queue in PostgreSQL 14 or later.
var Backend = backends.Backend{
	Name:    "postgres",
	Summary: "PostgreSQL: a table queue with SKIP LOCKED, leases and LISTEN/NOTIFY",
	Schemes: []string{"postgres", "postgresql"},
	Options: []backends.Option{
		{
			Name: "design", Default: "tuned", Values: []string{"tuned", "textbook"},
			Help: "tuned: SKIP LOCKED and notifications; textbook: a state column, plain row locks and polling",
		},
		{
			Name: "poll-interval", Default: "auto", Check: checkPollInterval,
			Help: "how long an idle consumer waits before it looks again; auto is 1s if tuned, 100ms if textbook",
		},
		{
			Name: "long-transaction", Default: "false", Values: backends.Booleans,
			Help: "keep a repeatable-read transaction open, so that vacuum removes no dead row in the database",
		},
	},
	Describe: describe,
	Program:  program,
	Connect:  connect,
}

const (
	maxClients = 1000
	// maxBodyBytes leaves room for framing below the protocol's limit of 1 GiB.
	maxBodyBytes = 1023 << 20
)

func checkPollInterval(value string) error {
	if value == "auto" {
		return nil
	}
	return backends.PositiveDuration(value)
}

func describe(t backends.Target) (backends.Capabilities, error) {
	caps := backends.Capabilities{
		Product: "PostgreSQL", Order: backends.OrderPerQueue, Leased: true,
		MaxMessageBytes: maxBodyBytes, Features: tablequeue.Features(),
		OtherProtocols: backends.Lacking("the server speaks no messaging protocol; any SQL client can use the table"),
		Existing: backends.Lacking("PostgreSQL cannot tell who polls a table, and a claim writes to the rows that it takes; " +
			"give the account a schema of its own, and name it as search_path=SCHEMA in the URL"),
		Confirm: map[backends.Durability]string{
			backends.None:    "The insert has committed to an unlogged table, which a crash empties.",
			backends.Written: "The insert has committed, and its log record is written but not synced (fsync=off), so a power cut may corrupt the database.",
			backends.Synced:  "The insert has committed, and its log record is synced to disk.",
		}[t.Durability],
	}
	switch {
	case t.Nodes != 1 && t.Nodes != 3:
		return caps, backends.Unsupported("PostgreSQL runs as 1 node or as 3")
	case t.Nodes == 3 && t.Durability == backends.None:
		return caps, backends.Unsupported("PostgreSQL does not replicate unlogged tables")
	case t.Nodes == 3:
		caps.Confirm += " The same holds on one of two standbys."
	}
	if t.URL == "" {
		caps.MaxClients = maxClients
	} else if _, err := parseURL(t.URL); err != nil {
		return caps, err
	}
	if !designOf(t).tuned {
		for feature := range caps.Features {
			if feature != backends.Retry && feature != backends.Headers {
				caps.Features[feature] = backends.Lacking("the textbook design is a plain queue; design=tuned has it")
			}
		}
	}
	return caps, nil
}
