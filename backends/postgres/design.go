package postgres

import (
	"cmp"
	_ "embed"
	"time"

	"mqbench/backends"
	"mqbench/backends/tablequeue"
)

var (
	//go:embed sql/tuned.sql
	tunedSQL string
	//go:embed sql/textbook.sql
	textbookSQL string
)

// design is one way to keep a queue in a table.
type design struct {
	// tuned means that producers notify and that claims start from a floor.
	tuned     bool
	unlogged  bool
	templates string
	poll      time.Duration
}

func designOf(t backends.Target) design {
	d, poll := design{unlogged: t.Durability == backends.None}, t.Options.Duration("poll-interval")
	if t.Options["design"] == "textbook" {
		d.templates, d.poll = textbookSQL, cmp.Or(poll, 100*time.Millisecond)
	} else {
		d.templates, d.poll, d.tuned = tunedSQL, cmp.Or(poll, time.Second), true
	}
	return d
}

func (d design) sql(name string, q backends.Queue, subscription int) string {
	return tablequeue.Statement(d.templates, name, struct {
		tablequeue.Layout
		Unlogged bool
	}{tablequeue.Layout{Queue: q, Subscription: subscription}, d.unlogged})
}

// producerSettings are the session settings of a producer.
func (d design) producerSettings() map[string]string {
	settings := map[string]string{
		"synchronous_commit": "on", "default_transaction_isolation": "read committed",
		"plan_cache_mode": "force_custom_plan",
	}
	if d.unlogged {
		settings["synchronous_commit"] = "off"
	}
	if d.tuned {
		settings["plan_cache_mode"], settings["jit"] = "force_generic_plan", "off"
	}
	return settings
}

// consumerSettings are the session settings of a consumer.
func (d design) consumerSettings() map[string]string {
	settings := d.producerSettings()
	if d.tuned {
		// A claim or acknowledgement that a crash undoes causes a second delivery, never a loss.
		settings["synchronous_commit"] = "off"
		// A plan made while the table is empty must still be right under a backlog.
		settings["enable_seqscan"], settings["enable_bitmapscan"], settings["enable_sort"] = "off", "off", "off"
	}
	return settings
}
