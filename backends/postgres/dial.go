package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"mqbench/backends"
)

// hostTimeout is how long one host may take to accept a session, unless the URL says otherwise.
const hostTimeout = 10 * time.Second

// strayAt matches a URL whose password holds a bare delimiter. Parts of that password would be read
// as a host or database, and show in errors.
var strayAt = regexp.MustCompile(`://[^/?#@]*[/?#@].*@`)

var errBadURL = errors.New("the PostgreSQL URL is not valid: want postgres://user:password@host:port/database?sslmode=MODE, " +
	"with special characters percent-encoded")

// parseURL never passes on the parser's message, which may quote the password.
func parseURL(raw string) (*pgx.ConnConfig, error) {
	if strayAt.MatchString(raw) {
		return nil, errBadURL
	}
	config, err := pgx.ParseConfig(raw)
	if missing, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("a file that the PostgreSQL URL names: %w", missing)
	}
	if err != nil {
		return nil, errBadURL
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, hostTimeout)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "mqbench")
	if config.ValidateConnect == nil {
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	return config, nil
}

// ownURL names nodes that mqbench started. It overrides what the user's PG* variables may set.
func ownURL(password string, addresses ...string) string {
	return "postgres://" + url.UserPassword(backends.User, password).String() + "@" + strings.Join(addresses, ",") +
		"/postgres?sslmode=disable&target_session_attrs=any&options="
}

// dial opens a session. Its settings go in the start-up message: a transaction pooler refuses them
// there, where a SET would leak into other people's sessions.
func dial(ctx context.Context, config *pgx.ConnConfig, settings map[string]string) (*pgx.Conn, error) {
	config = config.Copy()
	maps.Copy(config.RuntimeParams, settings)
	conn, err := pgx.ConnectConfig(ctx, config)
	return conn, classify(err)
}

// classify marks the errors of credentials and privileges.
func classify(err error) error {
	const invalidAuthorization, insufficientPrivilege = "28", "42501"
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if ok && (strings.HasPrefix(refusal.Code, invalidAuthorization) || refusal.Code == insufficientPrivilege) {
		return backends.Denied(refusal)
	}
	return err
}

// hangUp ends a session without waiting for a server that hangs.
func hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx)
}
