package postgres

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"mqbench/backends"
	"mqbench/backends/internal/link"
)

// hostTimeout is how long one host may take to accept a session, unless the URL says otherwise.
const hostTimeout = 10 * time.Second

// strayAt matches a URL whose password holds a bare delimiter. Parts of that password would be read
// as a host or database, and show in errors.
var strayAt = regexp.MustCompile(`://[^/?#@]*[/?#@].*@`)

var errBadURL = errors.New("the PostgreSQL URL is not valid: want postgres://user:password@host:port/database?sslmode=MODE, " +
	"with special characters percent-encoded")

var (
	chosenMode = regexp.MustCompile(`[?&]ssl(mode)?=`)
	// mentionsTLS matches the other parameters that libpq has for TLS.
	mentionsTLS = regexp.MustCompile(`[?&]ssl`)
)

// server is where to connect, and as whom.
type server struct {
	config *pgx.ConnConfig
	// plain, unless nil, is for a server that has no TLS.
	plain *pgx.ConnConfig
}

// parseURL verifies the certificate unless the user chose an sslmode. The library's default would
// take any certificate, and go on without TLS after a failed handshake.
func parseURL(raw string) (*server, error) {
	if strayAt.MatchString(raw) {
		return nil, errBadURL
	}
	scheme, rest, _ := strings.Cut(raw, "://")
	raw = strings.ToLower(scheme) + "://" + rest
	if chosenMode.MatchString(raw) || os.Getenv("PGSSLMODE") != "" {
		config, _, err := parseConfig(raw)
		return &server{config: config}, err
	}
	if raw = strings.TrimRight(raw, "?&"); strings.Contains(raw, "?") {
		raw += "&"
	} else {
		raw += "?"
	}
	config, secured, err := parseConfig(raw + "sslmode=verify-full")
	s := &server{config: config}
	if err == nil && !secured && !mentionsTLS.MatchString(raw) {
		s.plain, _, err = parseConfig(raw + "sslmode=disable")
	}
	return s, err
}

// parseConfig never passes on the parser's message, which may quote the password. It reports whether
// the URL has the TLS parameters that all backends take.
func parseConfig(raw string) (config *pgx.ConnConfig, secured bool, err error) {
	config, err = pgx.ParseConfig(raw)
	if missing, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, false, fmt.Errorf("a file that the PostgreSQL URL names: %w", missing)
	}
	if err != nil {
		return nil, false, errBadURL
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, hostTimeout)
	config.DialFunc = link.Socket
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "mqbench")
	if config.ValidateConnect == nil {
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	// The library takes parameters that it does not know for settings of the session.
	given, err := link.TakeTLS(config.RuntimeParams)
	if given != nil {
		err = applyTLS(config, given)
	}
	if err != nil {
		return nil, false, fmt.Errorf("postgres: %w", err)
	}
	return config, given != nil, nil
}

func applyTLS(config *pgx.ConnConfig, given *tls.Config) error {
	hosts := []*tls.Config{config.TLSConfig}
	for _, fallback := range config.Fallbacks {
		hosts = append(hosts, fallback.TLSConfig)
	}
	for _, host := range hosts {
		if host == nil || host.InsecureSkipVerify {
			return fmt.Errorf("%s go with no sslmode but verify-full", link.TLSParameters)
		}
		host.RootCAs, host.ServerName = cmp.Or(given.RootCAs, host.RootCAs), cmp.Or(given.ServerName, host.ServerName)
		if given.Certificates != nil {
			host.Certificates, host.GetClientCertificate = given.Certificates, nil
		}
	}
	return nil
}

func (s *server) dial(ctx context.Context, settings map[string]string) (*pgx.Conn, error) {
	conn, err := dial(ctx, s.config, settings)
	// A refused certificate on any host has become a denial by now, without this text.
	if s.plain != nil && err != nil && strings.Contains(err.Error(), "server refused TLS connection") {
		return dial(ctx, s.plain, settings)
	}
	return conn, err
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

// classify marks the errors of certificates, credentials and privileges.
func classify(err error) error {
	const invalidAuthorization, insufficientPrivilege = "28", "42501"
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if ok && (strings.HasPrefix(refusal.Code, invalidAuthorization) || refusal.Code == insufficientPrivilege) {
		return backends.Denied(refusal)
	}
	return link.ExplainTLS(err)
}

// hangUp ends a session without waiting for a server that hangs.
func hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx)
}
