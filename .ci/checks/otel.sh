#!/usr/bin/env bash
# Checks docker-compose.yml as far as that is possible without a Docker engine.
set -euo pipefail

compose=$(command -v docker-compose || echo "${STACK_HOME:-$HOME/.cache/otel-stack}/env/bin/docker-compose")
config=$("$compose" config)
values() { sed -n "s/^ *$1: //p" <<<"$config" | tr -d '"'; }

diff <(values published | sort -n) <(printf '%s\n' 3100 4317 4318 9091 16686)
diff <(values host_ip) <(values published | sed 's/.*/127.0.0.1/')
values source | while read -r mounted; do
  [ -f "$mounted" ] || { echo "docker-compose.yml mounts $mounted, which is not a file" >&2 && exit 1; }
done
