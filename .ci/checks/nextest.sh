#!/usr/bin/env bash
# Runs the cucumber-rs example under the real cargo test and cargo-nextest.
set -euo pipefail
export NO_COLOR=1 CARGO_TERM_COLOR=never
package=haibun-example-cucumber-suite scenarios=7 work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cargo nextest --version >/dev/null 2>&1 || cargo install --locked cargo-nextest

# The whole workspace's features are those that are built already.
read -ra packages <<<"${PACKAGES:---workspace}"
suite=("${packages[@]}" --test on_haibun)

# Runs a command, which must exit with the first argument and print the second.
expect() {
  local code=$1 text=$2 status=0
  shift 2
  "$@" >"$work/log" 2>&1 || status=$?
  if [ "$status" != "$code" ] || ! grep -qF -- "$text" "$work/log"; then
    cat "$work/log" >&2
    echo "\`$*\` gave $status, and should give $code and say: $text" >&2 && exit 1
  fi
  echo "$*: $text"
}

expect 0 "$scenarios passed" cargo test "${suite[@]}"
expect 0 "3 passed" cargo test --quiet "${suite[@]}" "One loan"
expect 0 "0 tests" cargo test "${suite[@]}" no_such_test
expect 1 "2 undefined" cargo test "${suite[@]}" -- tests/faulty
expect 0 "1 passed" cargo test "${packages[@]}" --test same_verdicts

# All scenarios start at once, and the @serial one fails if another process has a branch open meanwhile.
expect 0 "$((scenarios + 1)) passed" cargo nextest run "${suite[@]}" --test same_verdicts --test-threads "$((scenarios + 1))"
expect 0 "1 passed" cargo nextest run "${suite[@]}" -E "package($package) & test(=features/stock.feature::A donation)"
