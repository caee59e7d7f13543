# Runs the server. The launcher has ended every earlier process, so a lock file is stale, though
# the pid in it may be in use again.
set -u
lock=$PGDATA/postmaster.pid
rm -f "$lock"

# The server makes one System V segment, which would outlive a kill; macOS allows 32 in all. Once
# marked for removal, it goes with the last process.
release_segment() {
  tries=0
  until segment=$(sed -n '7s/.* //p' "$lock") && [ -n "$segment" ] || [ $((tries += 1)) -gt 600 ]; do sleep 0.1; done
  ipcrm -m "$segment"
  exit 0 # The server inherits this child, and takes any failure of a child for a crash.
}
release_segment 2>/dev/null &

exec "$BIN/postgres" -c config_file="$CONFIG/postgresql.conf" -c hba_file="$CONFIG/pg_hba.conf"
