#!/usr/bin/env bash
# A baseline of the shop catches three faults that its checks let pass, and is quiet on a busy machine.
set -euo pipefail
export NO_COLOR=1
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null || true; rm -rf "$work"' EXIT

# The shop's own runner, since its checkpoints have the database.
runner=${SHOP_RUNNER:-$(cargo build --quiet --workspace --bins --tests --message-format json |
  jq -r 'select(.target.src_path // "" | endswith("examples/shop/tests/features.rs")).executable')}

fail() { echo "$1" >&2; cat "$work/log" >&2; exit 1; }

on_shop() { "$runner" --state-dir "$work" --format summary --format "json:$work/run.json" "$@" >"$work/log" 2>&1; }

# The scenario that $1 names passes its checks, and fails the run with a regression that matches $2.
is_caught() {
  local status=0
  on_shop --name "$1" --baseline "$work/baseline.json" || status=$?
  [ "$status" = 1 ] || fail "the exit code is $status"
  jq -re --arg words "$2" '.tests[0] | select(.status == "passed") | .regressions[]? | select(test($words))' \
    "$work/run.json" || fail "no test passed with a regression like: $2"
}

on_shop --save-baseline "$work/baseline.json" || fail "the shop fails"
SHOP_FAULT=n+1 is_caught '^Listing orders$' 'SELECT order_lines. in shop ran 1 time .* and 3 times in this run'
SHOP_FAULT=stock is_caught 'stored and priced' 'after the order., .stock.Tea. in Database was'

for _ in $(seq $((2 * $(nproc)))); do
  while :; do :; done &
done
for run in $(seq 20); do
  on_shop --baseline "$work/baseline.json" || fail "unchanged run $run raised an alarm"
done
echo "20 unchanged runs beside two busy loops for each core raised no alarm"
jobs -p | xargs kill

SHOP_DELAY_MS=500 on_shop --name '^Listing orders$' --save-baseline "$work/baseline.json" || fail "the shop fails"
SHOP_DELAY_MS=1500 is_caught '^Listing orders$' 'GET /api/orders. in shop took'
