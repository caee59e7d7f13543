package postgres

import (
	"context"
	"crypto/tls"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"mqbench/backends"
	"mqbench/backends/tablequeue"
)

var serverSettings = []string{
	"autovacuum", "autovacuum_naptime", "checkpoint_timeout", "commit_delay", "data_checksums", "fsync",
	"full_page_writes", "max_connections", "max_wal_size", "shared_buffers", "synchronous_commit",
	"synchronous_standby_names", "wal_buffers", "wal_compression", "wal_level", "wal_sync_method", "work_mem",
}

const settingsSQL = `
select name, current_setting(name) from pg_settings where name = any ($1)
union all
select 'table.' || option_name, option_value from pg_class, pg_options_to_table(reloptions) where oid = $2::text::regclass
union all
select 'table.logged', (relpersistence = 'p')::text from pg_class where oid = $2::text::regclass`

// Inspect reads through a session with a producer's settings.
func (b *broker) Inspect(ctx context.Context, q backends.Queue) (backends.Info, error) {
	info := backends.Info{Broker: map[string]string{}, Client: b.clientSettings()}
	err := b.admin.use(ctx, func(conn *pgx.Conn) error {
		info.Version, _, _ = strings.Cut(conn.PgConn().ParameterStatus("server_version"), " ")
		_, secured := conn.PgConn().Conn().(*tls.Conn)
		info.Client["tls"] = strconv.FormatBool(secured)
		var name, value string
		rows, _ := conn.Query(ctx, settingsSQL, serverSettings, tablequeue.Layout{Queue: q}.Table())
		_, err := pgx.ForEachRow(rows, []any{&name, &value}, func() error {
			info.Broker[name] = value
			return nil
		})
		return err
	})
	if err != nil {
		return backends.Info{}, err
	}
	info.Durability = durabilityOf(info.Broker)
	return info, nil
}

func durabilityOf(settings map[string]string) backends.Durability {
	switch {
	case settings["table.logged"] != "true" || settings["synchronous_commit"] == "off":
		return backends.None
	case settings["fsync"] != "on":
		return backends.Written
	default:
		return backends.Synced
	}
}

func (b *broker) clientSettings() map[string]string {
	settings := map[string]string{
		"library": "pgx", "inserts_in_flight": "1", "poll_interval": b.design.poll.String(),
		"sweep_interval": sweepInterval.String(), "claim": "FOR UPDATE", "wake_up": "polling",
	}
	if b.design.tuned {
		settings["claim"], settings["wake_up"] = "FOR UPDATE SKIP LOCKED", "NOTIFY after each batch's commit"
	}
	for name, value := range b.design.producerSettings() {
		settings["producer."+name] = value
	}
	for name, value := range b.design.consumerSettings() {
		settings["consumer."+name] = value
	}
	return settings
}

// Gauges gives the server's own estimate of dead rows, which sessions update about once a second.
func (b *broker) Gauges(ctx context.Context, q backends.Queue) (map[string]float64, error) {
	var dead, bytes int64
	err := b.admin.use(ctx, func(conn *pgx.Conn) error {
		const sql = "select pg_stat_get_dead_tuples(t), pg_total_relation_size(t) from cast($1::text as regclass) as t"
		return conn.QueryRow(ctx, sql, tablequeue.Layout{Queue: q}.Table()).Scan(&dead, &bytes)
	})
	if err != nil {
		return nil, err
	}
	return map[string]float64{"dead_rows": float64(dead), "table_bytes": float64(bytes)}, nil
}
