#!/usr/bin/env bash
# Trace assertions against real parts: the shop into Jaeger, and a Python service on the official SDK.
set -euo pipefail
export NO_COLOR=1
otlp=${OTLP_URL:-http://127.0.0.1:23018} jaeger=${JAEGER_URL:-http://127.0.0.1:23016}
haibun=$(realpath "${HAIBUN:?set HAIBUN to the path of the haibun binary}")
target=$(realpath "${CARGO_TARGET_DIR:-target}") work=$(mktemp -d)
venv=$target/traces-venv
trap 'jobs -p | xargs -r kill 2>/dev/null || true; rm -rf "$work"' EXIT

fail() { echo "$1" >&2; exit 1; }

on_shop() { HAIBUN_ENV="SHOP=${SHOP:-$target/debug/shop}" "$haibun" examples/shop --format summary "$@"; }

n_plus_one_is_caught() {
  if SHOP_FAULT=n+1 on_shop --name 'one query for all' >"$work/fault.log" 2>&1; then fail "the N+1 query passed"; fi
  grep 'the trace has 3 span(s) named "SELECT order_lines", not 1' "$work/fault.log" || fail "$(cat "$work/fault.log")"
}

# One trace in Jaeger runs from the step through the request and the shop's handler to its query.
shop_reaches_jaeger() {
  local trace chain wanted
  OTEL_EXPORTER_OTLP_ENDPOINT=$otlp on_shop --name '^Listing orders$' --format "json:$work/shop.json"
  trace=$(jq -r '.tests[0].attempts[0].trace_id' "$work/shop.json")
  wanted='haibun: step: I make an HTTP GET to "/api/orders" > haibun: GET > shop: GET /api/orders > shop: SELECT order_lines'
  for _ in $(seq 60); do
    chain=$(curl -sS "$jaeger/api/traces/$trace" | jq -r '.data[0] // empty | .processes as $services | INDEX(.spans[]; .spanID) as $spans
      | .spans[] | select(.operationName == "SELECT order_lines")
      | [limit(4; recurse($spans[.references[0].spanID // ""] // empty)) | "\($services[.processID].serviceName): \(.operationName)"]
      | reverse | join(" > ")')
    if [ "$chain" = "$wanted" ]; then echo "Jaeger has $chain" && return; fi
    sleep 0.5
  done
  fail "Jaeger's trace $trace has: $chain"
}

# Each scenario named "Fails: WORDS" fails with those words, and every other passes.
checks_tell_the_truth() {
  local status=0 wrong
  PROTOCOL=$1 "$haibun" features/batching.feature --format "json:$work/$1.json" >"$work/$1.log" 2>&1 || status=$?
  wrong=$(jq -r '.tests[] | ((.name | capture("^Fails: (?<words>[^[]*[^[ ])").words) // null) as $words
    | select(if $words then .status != "failed" or (.attempts[0].failure.message | contains($words) | not) else .status != "passed" end)
    | "\(.name): \(.status): \(.attempts[0].failure.message)"' "$work/$1.json")
  if [ "$status" != 1 ] || [ -n "$wrong" ]; then fail "over $1, with exit code $status: ${wrong:-$(cat "$work/$1.log")}"; fi
  echo "Python over $1, default batching: $(jq -r '.summary | "\(.passed) passed and \(.failed) failed"' "$work/$1.json"), as they should"
}

crowd_keeps_apart() {
  for run in $(seq 20); do
    PROTOCOL=http HAIBUN_O_TRACESTEPPER_BATCH_DELAY=500ms \
      "$haibun" features/crowd.feature --jobs 64 --format "json:$work/crowd.json" >"$work/crowd.log" 2>&1 || fail "$(cat "$work/crowd.log")"
    [ "$(jq .summary.passed "$work/crowd.json")" = 64 ] || fail "run $run did not pass 64 scenarios"
  done
  echo "64 parallel scenarios saw only their own spans, in 20 runs of 20"
}

[ -n "${SHOP:-}" ] || cargo build --quiet --workspace --bins --tests
shop_reaches_jaeger
n_plus_one_is_caught

cd tests/systems/python
[ -x "$venv/bin/python" ] || python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check --requirement requirements.txt
export PYTHON=$venv/bin/python
checks=()
for protocol in http grpc; do
  checks_tell_the_truth "$protocol" &
  checks+=($!)
done
"$venv/bin/ruff" check --quiet --no-cache
"$venv/bin/ruff" format --quiet --no-cache --check
"$venv/bin/mypy" --cache-dir "$venv/mypy-cache" service.py
crowd_keeps_apart
for check in "${checks[@]}"; do wait "$check"; done
