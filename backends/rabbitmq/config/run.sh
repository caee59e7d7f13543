# Usage: run.sh INSTALL CONFIG COMMAND...
# The three folders cover the layouts of conda-forge, Homebrew, the official image and Debian.
export PATH="$1/lib/rabbitmq/sbin:$1/sbin:$1/bin:$PATH"
# Erlang reads its cookie from HOME, and a power cut must not take the cookie.
export HOME="$2"
shift 2
ulimit -Sn 65536 2>/dev/null || ulimit -Sn "$(ulimit -Hn)"
exec "$@"
