package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"mqbench/backends"
	"mqbench/backends/backendtest"
	"mqbench/backends/internal/link/linktest"
	"mqbench/internal/brokertest"
)

func TestConformance(t *testing.T) {
	brokertest.Conformance(t, Backend,
		backends.Target{Durability: backends.Synced},
		backends.Target{Durability: backends.None},
		backends.Target{Durability: backends.Written, Options: backends.Options{"design": "textbook"}},
		backends.Target{Durability: backends.Synced, Nodes: 3},
	)
}

// With polling all but off, only a notification can wake a consumer.
func TestOnOneServer(t *testing.T) {
	s := brokertest.Start(t, Backend, backends.Target{Options: backends.Options{"poll-interval": "1h"}})
	t.Run("a late commit is not passed over", func(t *testing.T) { lateCommit(t, s) })
	t.Run("a long transaction keeps dead rows", func(t *testing.T) { longTransaction(t, s) })
	t.Run("plans made on an empty table suit a backlog", func(t *testing.T) { plans(t, s) })
	t.Run("external", func(t *testing.T) { externalServer(t, s) })
}

func lateCommit(t *testing.T, s backendtest.Subject) {
	q, conn := s.Create(t, backendtest.NewQueue()), direct(t, s)
	reader, sender := s.Consumer(t, q, 0), s.Sender(t, q)
	defer reader.Abort()
	exec(t, conn, "begin; insert into "+q.Name+" (id, body) values (pg_current_xact_id()::text::bigint << 16, 'late')")
	for range 3 {
		sender.Send(t, backendtest.Numbered(1))
		backendtest.Read(t, reader, 1)
	}
	c := reader.(*consumer)
	if c.floor == 0 {
		t.Error("the floor has not risen")
	}
	c.nextSweep = c.nextSweep.AddDate(1, 0, 0)
	exec(t, conn, "commit; notify "+q.Name)
	if got := backendtest.Read(t, reader, 1); !slices.Equal(got, []string{"late"}) {
		t.Errorf("got %q", got)
	}
}

func longTransaction(t *testing.T, s backendtest.Subject) {
	s.Broker = open(t, backends.Target{Options: backends.Options{"long-transaction": "true"}}, s.Endpoint)
	q, sent, conn := s.Create(t, backendtest.NewQueue()), backendtest.Numbered(200), direct(t, s)
	s.Sender(t, q).Send(t, sent)
	s.Expect(t, q, 0, sent)
	exec(t, conn, "vacuum "+q.Name)
	gauges, err := s.Broker.(backends.Gauger).Gauges(t.Context(), q)
	if err != nil || gauges["dead_rows"] < 200 || gauges["table_bytes"] == 0 {
		t.Errorf("after a vacuum: %v, %v", gauges, err)
	}
	must(t, s.Broker.Remove(t.Context(), q))
	backendtest.Eventually(t, "the transaction to end", func(ctx context.Context) error {
		return until(ctx, conn, "select not exists (select from pg_stat_activity where state = 'idle in transaction')")
	})
}

func plans(t *testing.T, s backendtest.Subject) {
	plain, elaborate, d := backendtest.NewQueue(), backendtest.NewQueue(), designOf(s.Target)
	elaborate.Priorities, elaborate.MaxDeliveries = 2, 2
	conn, err := dial(t.Context(), direct(t, s).Config(), d.consumerSettings())
	must(t, err)
	defer hangUp(conn)
	for _, q := range []backends.Queue{s.Create(t, plain), s.Create(t, elaborate)} {
		exec(t, conn, "vacuum analyze "+q.Name)
		exec(t, conn, "deallocate all; prepare claim (bigint, bigint) as "+d.sql("claim", q, 0)+
			"; prepare ack (bigint[]) as "+d.sql("ack", q, 0))
		for call, want := range map[string]string{"claim (1, 1)": `id >= \$2`, "ack ('{1}')": "id = (ANY|acked)"} {
			rows, _ := conn.Query(t.Context(), "explain execute "+call, pgx.QueryExecModeSimpleProtocol)
			lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
			must(t, err)
			plan := strings.Join(lines, "\n")
			if !regexp.MustCompile("Index Cond: .*"+want).MatchString(plan) || regexp.MustCompile("Sort|Seq Scan").MatchString(plan) {
				t.Errorf("%s:\n%s", call, plan)
			}
		}
	}
}

func externalServer(t *testing.T, s backendtest.Subject) {
	const password = "p@ss/w#rd?:%ü"
	exec(t, direct(t, s), "create user app password '"+password+"'; grant create on schema public to app")
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, closed.Close())
	as := func(password string, hosts ...string) backends.Broker {
		address := fmt.Sprintf("postgres://%s@%s/postgres", url.UserPassword("app", password), strings.Join(hosts, ","))
		return open(t, backends.Target{URL: address}, backends.Endpoint{})
	}
	q, sent := backendtest.NewQueue(), backendtest.Numbered(3)
	if err := as("wrong-secret", s.Endpoint.Addresses[0]).Create(t.Context(), q); !errors.Is(err, backends.ErrDenied) {
		t.Errorf("wrong password: %v", err)
	}
	if err := as(password, closed.Addr().String()).Create(t.Context(), q); err == nil || errors.Is(err, backends.ErrDenied) {
		t.Errorf("closed port: %v", err)
	}
	linktest.Expect(t, Backend, backends.Target{
		URL: "postgres://app@" + s.Endpoint.Addresses[0] + "/postgres?" + linktest.NewAuthority(t).Trust(),
	}, "server refused TLS")
	s.Broker = as(password, closed.Addr().String(), s.Endpoint.Addresses[0])
	s.Sender(t, s.Create(t, q)).Send(t, sent)
	s.Expect(t, q, 0, sent)
}

func TestBadURLKeepsItsPassword(t *testing.T) {
	for _, password := range []string{"secret%zz", "1/secret", "1?secret", "1#secret", "a@secret"} {
		_, err := parseURL("postgres://app:" + password + "@127.0.0.1/app")
		if err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", password, err)
		}
	}
}

func TestPromotionTakesTheLongestLog(t *testing.T) {
	behind, ahead := &survivor{logEnd: 1}, &survivor{logEnd: 2}
	if furthestAhead([]*survivor{behind, ahead}) != ahead || furthestAhead([]*survivor{ahead, behind}) != ahead {
		t.Error("the standby that is behind was chosen")
	}
	if primary := (&survivor{primary: true}); furthestAhead([]*survivor{ahead, primary}) != primary {
		t.Error("a second primary was chosen")
	}
}

func open(t *testing.T, target backends.Target, endpoint backends.Endpoint) backends.Broker {
	target, _, err := Backend.Resolve(target)
	must(t, err)
	opened, err := Backend.Connect(t.Context(), target, endpoint)
	must(t, err)
	t.Cleanup(func() { must(t, opened.Close()) })
	return opened
}

func direct(t *testing.T, s backendtest.Subject) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), ownURL(s.Endpoint.Password, s.Endpoint.Addresses...))
	must(t, err)
	t.Cleanup(func() { hangUp(conn) })
	return conn
}

func exec(t *testing.T, conn *pgx.Conn, sql string) {
	t.Helper()
	_, err := conn.Exec(t.Context(), sql)
	must(t, err)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
