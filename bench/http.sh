#!/usr/bin/env bash
# Times haibun beside Hurl on 2,000 requests to a loopback server, each with four checks: as one test, and as 200.
#
#   HAIBUN=target/release/haibun bench/http.sh
#
# Needs bash 5, rustc, curl and hurl (`cargo install --locked hurl`). Prints the median of ROUNDS (9) runs, taken in
# turns. Exits 1 if haibun is the slower, and 2 if a tool did not do the work.
set -euo pipefail

fail() {
  echo "$0: $*" >&2
  exit 2
}

readonly REQUESTS=2000 ROUNDS=${ROUNDS:-9}
read -ra tools <<<"${TOOLS:-haibun hurl}"
haibun=$(realpath "${HAIBUN:-target/release/haibun}")
[[ -x $haibun ]] || fail "no binary at $haibun: run \`cargo build --release\`, or set HAIBUN"
[[ ${tools[*]} != *hurl* ]] || hurl --version | sed -n 1p || fail "no hurl on PATH; TOOLS=haibun times haibun alone"

work=$(mktemp -d)
trap 'kill "${server:-}" 2>/dev/null || true; rm -rf "$work"' EXIT
rustc --edition 2024 -O -o "$work/server" "$(dirname "$0")/http_server.rs"
cd "$work"
mkfifo announced
./server >announced &
server=$!
read -r port <announced
readonly URL=http://127.0.0.1:$port
export no_proxy=127.0.0.1 NO_PROXY=127.0.0.1
unset "${!OTEL_@}" "${!HAIBUN_@}"

# Writes the same suite for both tools. The request numbered $3, if any, expects a wrong name.
write_suite() {
  local suite=$1 tests=$2 wrong=${3:-0} id test name
  mkdir -p "$suite/features"
  for ((id = 1; id <= REQUESTS; id++)); do
    test=$suite/features/$(((id - 1) * tests / REQUESTS))
    name="item $((id == wrong ? 0 : id))"
    [[ -e $test.feature ]] || printf 'Feature: Items\n  Scenario: From %d\n' "$id" >"$test.feature"
    printf '    %s\n' "When I make an HTTP GET to \"$URL/items/$id\"" 'Then the HTTP status is 200' \
      'And the HTTP response header Content-Type is "application/json"' \
      "And the JSON at \$.id is $id" "And the JSON at \$.name is \"$name\"" >>"$test.feature"
    printf '%s\n' "GET $URL/items/$id" 'HTTP 200' 'Content-Type: application/json' '[Asserts]' \
      "jsonpath \"\$.id\" == $id" "jsonpath \"\$.name\" == \"$name\"" '' >>"$test.hurl"
  done
}

# Runs a tool on a suite, checks its exit code and its count of requests, and prints the microseconds.
measure() {
  local tool=$1 suite=$2 expected=$3 code=0 began ended count
  began=${EPOCHREALTIME/[.,]/}
  case $tool in
    haibun) "$haibun" "$suite" --with-steppers http --format summary ;;
    hurl) hurl --test "$suite"/features/*.hurl ;;
  esac >output 2>&1 || code=$?
  ended=${EPOCHREALTIME/[.,]/}
  count=$(curl --silent --fail "$URL/count")
  ((code == expected && count == REQUESTS)) ||
    fail "$tool on $suite: exit code $code after $count requests"$'\n'"$(tail -n 20 output)"
  echo $((ended - began))
}

# Each tool must notice one wrong answer, the very last. These are their exit codes for a failed check.
declare -A failed=([haibun]=1 [hurl]=4) median
write_suite wrong 1 "$REQUESTS"
for tool in "${tools[@]}"; do measure "$tool" wrong "${failed[$tool]}" >/dev/null; done

verdict=0
for tests in 1 200; do
  write_suite "suite-$tests" "$tests"
  for ((round = 0; round < ROUNDS; round++)); do
    for tool in "${tools[@]}"; do measure "$tool" "suite-$tests" 0 >>"$tool-$tests.times"; done
  done
  printf '%d requests in %3d test(s):' "$REQUESTS" "$tests"
  for tool in "${tools[@]}"; do
    median[$tool]=$(sort -n "$tool-$tests.times" | sed -n "$((ROUNDS / 2 + 1))p")
    printf '  %s %d ms' "$tool" $((${median[$tool]} / 1000))
  done
  if ((${#median[@]} == 2)); then
    ratio=$((100 * median[hurl] / median[haibun]))
    printf '  (%d.%02d times as fast)' $((ratio / 100)) $((ratio % 100))
    ((ratio >= 100)) || verdict=1
  fi
  echo
done
exit "$verdict"
