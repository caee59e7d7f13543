# Makes the primary's data folder or, given how to reach the primary, a standby's.
set -eu

if [ $# -gt 0 ]; then
  tries=0
  until "$BIN/pg_isready" --quiet --dbname "$1" || [ $((tries += 1)) -gt 600 ]; do sleep 0.1; done
  "$BIN/pg_basebackup" --dbname "$1" --pgdata "$PGDATA" --checkpoint fast --no-manifest --no-password
  : >"$PGDATA/standby.signal"
  exit
fi

# initdb refuses a user without a name. The official image ships nss_wrapper to lend one.
if ! id -un >/dev/null 2>&1; then
  echo "$PGUSER:x:$(id -u):$(id -g)::/:/bin/false" >"$SCRATCH/passwd"
  echo "$PGUSER:x:$(id -g):" >"$SCRATCH/group"
  export LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD="$SCRATCH/passwd" NSS_WRAPPER_GROUP="$SCRATCH/group"
fi
exec "$BIN/initdb" --username "$PGUSER" --pwfile "$CONFIG/password" --auth scram-sha-256 \
  --encoding UTF8 --locale C --no-instructions
