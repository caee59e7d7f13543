package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"mqbench/backends"
)

// cluster is a primary with streaming standbys, one of which must have each commit.
type cluster struct {
	*broker
	// lost has a bit for each node that takes no part any more.
	lost atomic.Uint32
}

// standbyPatience is how long a new queue waits for standbys that may be down.
const standbyPatience = 3 * time.Second

func (c *cluster) Create(ctx context.Context, q backends.Queue) error {
	made, err := c.create(ctx, q)
	if err != nil || !made {
		return err
	}
	patience, cancel := context.WithTimeout(ctx, standbyPatience)
	defer cancel()
	// The commit has reached one standby. The queue works even if the other never comes.
	_ = c.admin.use(patience, func(conn *pgx.Conn) error {
		const sql = "select count(*) >= $1 from pg_stat_replication where state = 'streaming'"
		return until(patience, conn, sql, len(c.members())-1)
	})
	return ctx.Err()
}

func (c *cluster) members() []int {
	var nodes []int
	for node := range c.endpoint.Addresses {
		if c.lost.Load()&(1<<node) == 0 {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func (c *cluster) Leader(ctx context.Context, _ backends.Queue) (node int, err error) {
	err = c.admin.use(ctx, func(conn *pgx.Conn) error {
		return conn.QueryRow(ctx, "select current_setting('mqbench.node')::integer").Scan(&node)
	})
	return node, err
}

// survivor is a node that Promote has reached.
type survivor struct {
	node int
	conn *pgx.Conn
	// source is how its peers connect to it.
	source  string
	primary bool
	logEnd  int64
}

// Promote needs every other node, as a confirmed message may be on just one of them. It can be
// called again after a failure.
func (c *cluster) Promote(ctx context.Context, lost int) error {
	c.lost.Or(1 << lost)
	var survivors []*survivor
	for _, node := range c.members() {
		conn, err := c.dialNode(ctx, node)
		if err != nil {
			return fmt.Errorf("reaching node %d: %w", node, err)
		}
		defer hangUp(conn)
		survivors = append(survivors, &survivor{node: node, conn: conn})
	}
	for _, s := range survivors {
		if err := s.detach(ctx); err != nil {
			return fmt.Errorf("detaching node %d: %w", s.node, err)
		}
	}
	leader := furthestAhead(survivors)
	if err := leader.promote(ctx); err != nil {
		return fmt.Errorf("promoting node %d: %w", leader.node, err)
	}
	addresses := []string{c.endpoint.Addresses[leader.node]}
	for _, s := range survivors {
		if s == leader {
			continue
		}
		if err := s.follow(ctx, leader.source); err != nil {
			return fmt.Errorf("repointing node %d: %w", s.node, err)
		}
		addresses = append(addresses, c.endpoint.Addresses[s.node])
	}
	// The lost primary may still answer clients, though it can confirm nothing without a standby.
	if err := c.aim(ownURL(c.endpoint.Password, addresses...)); err != nil {
		return err
	}
	c.admin.expire()
	if c.longTransaction != nil {
		c.longTransaction.expire()
	}
	return nil
}

func (c *cluster) dialNode(ctx context.Context, node int) (*pgx.Conn, error) {
	config, _, err := parseConfig(ownURL(c.endpoint.Password, c.endpoint.Addresses[node]))
	if err != nil {
		return nil, err
	}
	config.ValidateConnect = nil
	return dial(ctx, config, nil)
}

func furthestAhead(survivors []*survivor) *survivor {
	if i := slices.IndexFunc(survivors, func(s *survivor) bool { return s.primary }); i >= 0 {
		return survivors[i]
	}
	return slices.MaxFunc(survivors, func(a, b *survivor) int { return cmp.Compare(a.logEnd, b.logEnd) })
}

// detach stops the node's streaming before it reads how far its log goes. Otherwise a primary that
// is only slow could still get a commit confirmed by the standby that is passed over.
func (s *survivor) detach(ctx context.Context) error {
	if err := s.follow(ctx, ""); err != nil {
		return err
	}
	if err := until(ctx, s.conn, "select not exists (select from pg_stat_wal_receiver)"); err != nil {
		return err
	}
	const sql = `select current_setting('mqbench.source'), not pg_is_in_recovery(),
		(greatest(pg_last_wal_receive_lsn(), pg_last_wal_replay_lsn(), '0/0') - '0/0')::bigint`
	return s.conn.QueryRow(ctx, sql).Scan(&s.source, &s.primary, &s.logEnd)
}

func (s *survivor) follow(ctx context.Context, source string) error {
	// ALTER SYSTEM takes no parameters. In this mode pgx quotes the value itself.
	if _, err := s.conn.Exec(ctx, "alter system set primary_conninfo = $1", pgx.QueryExecModeSimpleProtocol, source); err != nil {
		return err
	}
	_, err := s.conn.Exec(ctx, "select pg_reload_conf()")
	return err
}

func (s *survivor) promote(ctx context.Context) error {
	if _, err := s.conn.Exec(ctx, "select pg_promote(wait => false) where pg_is_in_recovery()"); err != nil {
		return err
	}
	return until(ctx, s.conn, "select not pg_is_in_recovery()")
}

// until repeats a query until it gives true, or the context ends.
func until(ctx context.Context, conn *pgx.Conn, sql string, args ...any) error {
	for ; ; time.Sleep(10 * time.Millisecond) {
		var done bool
		if err := conn.QueryRow(ctx, sql, args...).Scan(&done); err != nil || done {
			return err
		}
	}
}
