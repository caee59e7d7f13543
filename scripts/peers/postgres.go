//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"mqbench/backends"
	"mqbench/backends/tablequeue"
	"mqbench/internal/process"
)

// The scripts wrap the adapter's own statements. pgbench sends and receives only text, so bodies are
// letters in the escape format, which takes a byte for each. It cannot wait for a notification, so an
// idle consumer polls. Single sends leave the notification out, since a confirm's time does too.
const (
	pgbenchProducer = `\if :fresh
select array_agg(convert_to(repeat('x', :size), 'UTF8')) as bodies from generate_series(1, :batch) \gset
\set fresh 0
\shell echo sending >&2
\endif
\if :batch > 1
\startpipeline
{{.insert}};
\syncpipeline
{{.notify}};
\endpipeline
\else
{{.insert}};
\endif
`
	// A claim takes one whole insert, whose ids follow each other. pgbench keeps only the last row of
	// a result, so the server makes the list of ids to acknowledge.
	pgbenchConsumer = `\if :fresh
\set fresh 0
\shell echo receiving >&2
\endif
\set id 0
{{.claim}} \aset
\if :id > 0
\set floor :id - :id % 65536
\set last :floor + :batch - 1
\set delivered :delivered + :batch
\startpipeline
{{.ack}};
\syncpipeline
{{.horizon}};
\endpipeline
\if :delivered >= :count
\shell echo delivered >&2
\sleep 60 s
\endif
\else
\sleep 1 ms
\endif
`
	// These are the adapter's session settings.
	producerOptions = "-c bytea_output=escape -c jit=off -c plan_cache_mode=force_generic_plan"
	consumerOptions = producerOptions + " -c synchronous_commit=off -c enable_seqscan=off -c enable_bitmapscan=off -c enable_sort=off"
)

// pgbenchParameters puts pgbench's variables in place of each statement's parameters.
var pgbenchParameters = map[string]*strings.Replacer{
	"insert":  strings.NewReplacer("$1", "cast(:bodies as bytea[])", "$2", "null::json[]"),
	"notify":  strings.NewReplacer(),
	"horizon": strings.NewReplacer(),
	"claim":   strings.NewReplacer("$1", ":batch", "$2", ":floor"),
	"ack":     strings.NewReplacer("$1", "array(select generate_series(cast(:floor as bigint), :last))"),
}

type pgbench struct {
	*contest
	program, templates string
}

func openPgbench(_ context.Context, c *contest) (peer, error) {
	home, err := process.Locate(c.backend.Program(c.target).Install)
	if err != nil {
		return nil, err
	}
	templates, err := os.ReadFile("backends/postgres/sql/tuned.sql")
	return pgbench{c, filepath.Join(home, "bin", "pgbench"), string(templates)}.run, err
}

func (p pgbench) run(ctx context.Context, q backends.Queue, l load) (turn, error) {
	consumer, err := p.start(q, l, "consumer", pgbenchConsumer, consumerOptions, "--time", int(turnLimit.Seconds()))
	if err != nil {
		return turn{}, err
	}
	defer consumer.stop()
	if _, err := consumer.await(ctx, `^receiving`); err != nil {
		return turn{}, err
	}
	logPrefix := filepath.Join(p.dir, q.Name)
	arguments := []any{"--transactions", l.count / l.batch()}
	if l.rate > 0 {
		arguments = append(arguments, "--rate", l.rate, "--log", "--log-prefix", logPrefix)
	}
	producer, err := p.start(q, l, "producer", pgbenchProducer, producerOptions, arguments...)
	if err != nil {
		return turn{}, err
	}
	defer producer.stop()
	if _, err := producer.await(ctx, `^sending`); err != nil {
		return turn{}, err
	}
	first := markAt(0, producer, consumer)
	if _, err := consumer.await(ctx, `^delivered`); err != nil {
		return turn{}, err
	}
	t := markAt(float64(l.count), producer, consumer).since(first)
	inserts, err := producer.await(ctx, `actually processed: (\d+)`)
	if err != nil {
		return t, err
	}
	left, err := p.rowsLeft(ctx, q)
	if err != nil {
		return t, err
	}
	t.sent = int(inserts[0]) * l.batch()
	t.delivered = t.sent - left
	if err = producer.finish(ctx); err == nil && l.rate > 0 {
		t.typical, t.p99, err = readPgbenchLog(fmt.Sprintf("%s.%d", logPrefix, producer.cmd.Process.Pid))
	}
	return t, err
}

func (p pgbench) start(q backends.Queue, l load, name, script, options string, arguments ...any) (*child, error) {
	statements := map[string]string{}
	for statement, parameters := range pgbenchParameters {
		statements[statement] = parameters.Replace(tablequeue.Statement(p.templates, statement, tablequeue.Layout{Queue: q}))
	}
	path := filepath.Join(p.dir, name+".sql")
	if err := os.WriteFile(path, []byte(backends.Render(script, statements)), 0o600); err != nil {
		return nil, err
	}
	command := append([]any{p.program, "--no-vacuum", "--protocol", "prepared", "--file", path}, arguments...)
	for variable, value := range map[string]int{"fresh": 1, "floor": 0, "delivered": 0, "size": l.size, "batch": l.batch(), "count": l.count} {
		command = append(command, "--define", fmt.Sprint(variable, "=", value))
	}
	return start([]string{"PGOPTIONS=" + options}, words(append(command, p.url)...)...)
}

func (p pgbench) rowsLeft(ctx context.Context, q backends.Queue) (rows int, err error) {
	conn, err := pgx.Connect(ctx, p.url)
	if err != nil {
		return 0, err
	}
	err = conn.QueryRow(ctx, "select count(*) from "+tablequeue.Layout{Queue: q}.Table()).Scan(&rows)
	return rows, errors.Join(err, conn.Close(ctx))
}

// readPgbenchLog takes the schedule lag out of each transaction's time.
func readPgbenchLog(path string) (p50, p99 float64, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, 0, err
	}
	const timeField, lagField = 2, 6
	var times []float64
	for line := range strings.Lines(string(text)) {
		fields := numbers(strings.Fields(line))
		times = append(times, fields[timeField]-fields[lagField])
	}
	slices.Sort(times)
	return times[len(times)/2], times[len(times)*99/100], nil
}
