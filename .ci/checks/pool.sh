#!/usr/bin/env bash
# A pool over real SSH, on three servers on loopback: its verdicts, its trace in Jaeger, its secrets, and its losses.
set -euo pipefail
export NO_COLOR=1
unset "${!OTEL_@}" "${!HAIBUN_@}" TRACEPARENT
otlp=${COLLECTOR_URL:-http://127.0.0.1:23018} jaeger=${JAEGER_URL:-http://127.0.0.1:23016}
haibun=$(realpath "${HAIBUN:?set HAIBUN to the path of the haibun binary}") work=$(mktemp -d)
# shellcheck source=.ci/sshd.sh
source "$(dirname "$0")/../sshd.sh"
trap 'jobs -p | xargs -r kill 2>/dev/null || true; kill_all_sshd; rm -rf "$work"' EXIT

fail() { cat "$work/log" >&2; echo "FAILED: $1" >&2; exit 1; }
same() { [ "$2" = "$3" ] || fail "$1: got \"$2\", not \"$3\""; }
says() { grep -qF -- "$1" "$work/log" || fail "the pool does not say: $1"; }
report() { jq -r "$1" "$work/pool.json"; }
verdicts() { jq -r '[.tests[] | "\(.id) \(.path):\(.line) \(.status) \(.attempts | length)"] | sort[]' "$1"; }
all_begin() { wait_until has_marks "$@" || fail "a worker did not begin"; }
has_marks() { for name in "$@"; do [ -e "$MARKS/$name" ] || return; done; }

start_pool() {
  rm -rf "$MARKS" && mkdir "$MARKS"
  "$haibun" pool --format "json:$work/pool.json" "$@" >"$work/log" 2>&1 &
  pool=$!
}

ends_with() {
  local status=0
  wait "$pool" || status=$?
  same "the exit code" "$status" "$1"
}

# Every process of a pool has the mark in its environment: ours from this script, and the workers' from their server.
# They are listed before the last grep starts, which would find itself. A zombie has ended.
strays() {
  local marked pid
  marked=$(grep -lsazE "^(WORKER=|MARKS=$MARKS$)" /proc/[0-9]*/environ | xargs -r grep -lsazF "$work" | cut -d/ -f3) || true
  for pid in $marked; do ps -o stat=,pid=,args= -p "$pid" || true; done | grep -E '^[^Z].*(haibun|parallel|sleep|ControlPath)' || true
}
leftovers() { strays && find "${@/#/$work/}" -mindepth 1 -maxdepth 1; }
is_clean() { [ -z "$(leftovers "$@")" ]; }
left_nothing() { same "what is left" "$(leftovers "$@")" ""; }

start_sshd ant bee cat dog
export MARKS=$work/marks API_TOKEN=pool-$RANDOM-$RANDOM-token
mkdir -p "$work/my project"/{features,held,ignored} && cd "$work/my project"
echo '{ "steppers": ["process"], "env": ["MARKS"], "secrets": ["API_TOKEN"], "pool": { "env": { "CERT": "file" } } }' >config.json
echo ignored >.gitignore
touch ignored/big .env stale.xml
# Each worker waits for the others once, so that all three take part however busy the machine is.
cat >meet.sh <<'SH'
#!/bin/sh
[ -n "$WORKER" ] || exit 0
touch "$MARKS/$WORKER"
until [ -e "$MARKS/ant" ] && [ -e "$MARKS/bee" ] && [ -e "$MARKS/cat" ]; do sleep 0.1; done
ps -eww -o args >"$MARKS/commands.$$"
printf %s "$API_TOKEN" | cksum >"$MARKS/secret"
printenv API_TOKEN | grep -rlFf - "$TMPDIR" /tmp/haibun-pool.* >>"$MARKS/files"
echo "$CERT $OTEL_SERVICE_NAME $(ls -A | tr '\n' ' ')" >"$MARKS/view"
SH
cat >hold.sh <<'SH'
#!/bin/sh
touch "$MARKS/$WORKER"
until [ -e "$MARKS/go" ]; do sleep 0.1; done
SH
chmod +x ./*.sh
{
  echo 'Feature: Many'
  printf 'Scenario: Meet %s\n  When I run command "./meet.sh"\n' {1..12}
  printf 'Scenario: Tell\n  When I run command "printenv API_TOKEN"\n  Then output contains "another"\n'
  printf 'Scenario: Undefined\n  Given no such step\n'
} >features/many.feature
printf 'Feature: Story\nScenario: One\nset a to "1"\nScenario: Two\nvariable a is "1"\n' >features/story.feature
{ echo 'Feature: Held' && printf 'Scenario: Hold %s\n  When I run command "./hold.sh"\n' {1..9}; } >held/held.feature

echo "A pool gives the verdicts of a local run, in one trace"
"$haibun" --format "json:$work/local.json" >"$work/log" 2>&1 || true
OTEL_EXPORTER_OTLP_ENDPOINT=$otlp OTEL_EXPORTER_OTLP_HEADERS="x-key=$API_TOKEN" OTEL_SERVICE_NAME=pool-check \
  start_pool --hosts ant,bee,cat --jobs 1 --env CERT=/elsewhere --format junit:stale.xml
ends_with 1
same "the verdicts" "$(verdicts "$work/pool.json")" "$(verdicts "$work/local.json")"
same "the totals" "$(report '.summary | "\(.passed) \(.failed) \(.undefined)"')" "14 1 1"
same "the hosts" "$(report '[.tests[].host] | unique | join(" ")')" "ant bee cat"
same "the attachment" "$(report '.tests[] | select(.name == "Tell") | [.. | .body? // empty][0]')" "[masked]"
same "a worker's view" "$(cat "$MARKS/view")" "/elsewhere pool-check config.json features held hold.sh meet.sh "
trace=$(report '[.tests[].attempts[].trace_id] | unique | join(" ")')
is_in_jaeger() {
  curl -sS "$jaeger/api/traces/$trace" | jq -e '.data[0] // empty | .processes as $services | INDEX(.spans[]; .spanID) as $spans
    | [.spans[] | select(.operationName | startswith("scenario: ")) | .tags + $services[.processID].tags | from_entries."host.name"] as $hosts
    | ($hosts | length == 16 and unique == ["ant", "bee", "cat"])
      and ([.spans[] | select($spans[.references[0].spanID // ""] == null) | .operationName] == ["run: my project"])' >/dev/null
}
wait_until is_in_jaeger || fail "Jaeger's trace $trace lacks a scenario, a host or its one root"

echo "The secret reaches the workers, and is in no command line, file or report"
same "the secret" "$(cat "$MARKS/secret")" "$(printf %s "$API_TOKEN" | cksum)"
grep -q 'pool-worker' "$MARKS"/commands.* || fail "no worker is among the commands"
hex=$(printf %s "$API_TOKEN" | od -An -v -tx1 | tr -d ' \n')
if grep -liF -e "$API_TOKEN" -e "$hex" "$MARKS"/commands.* "$work/log" "$work/pool.json"; then fail "the secret is there"; fi
same "the files with the secret" "$(cat "$MARKS/files")" ""
left_nothing ant bee cat

echo "A host with an unknown key gets no work, and absolute paths work from anywhere"
grep -vF "$(cat "$work/dog.key.pub")" "$work/known_hosts" >"$work/kept" && mv "$work/kept" "$work/known_hosts"
cd /
start_pool --hosts dog,ant "$work/my project/features/story.feature:4"
cd - >/dev/null
ends_with 0
says "dog is left out of the pool"
says "Host key verification failed"
same "the test" "$(report '.tests[] | "\(.path) \(.host)"')" "$work/my project/features/story.feature ant"

echo "Ctrl-C leaves nothing running"
set -m
start_pool --hosts ant,bee,cat --jobs 1 held
set +m
all_begin ant bee cat
[ -n "$(strays)" ] || fail "a running pool's processes cannot be seen"
kill -INT -- "-$pool"
ends_with 130
same "the errors" "$(report '[.errors[].message] | join(" ")')" "the run was interrupted; 6 tests did not run"
same "the tests" "$(report '"\(.tests | length) \(.summary.passed) \(.exit_code)"')" "9 0 130"
left_nothing ant bee cat

echo "Nor does a pool that is killed"
start_pool --hosts ant,bee --jobs 1 held
all_begin ant bee
scratch=$(pgrep -a -P "$pool" | grep -om1 '/tmp/haibun-pool\.[^/]*')
kill -KILL "$pool"
ends_with 137 2>/dev/null
wait_until is_clean ant bee || left_nothing ant bee
rm -r "$scratch"

echo "With one worker killed, every test counts once"
start_pool --hosts ant,bee,cat --jobs 1 held
all_begin ant bee cat
kill_sshd cat
touch "$MARKS/go"
ends_with 0
says "a worker on cat was lost"
same "the tests" "$(report '"\(.tests | length) \([.tests[].id] | unique | length) \(.summary.passed)"')" "9 9 9"
same "the tests of the lost worker" "$(report '[.tests[] | select(.host == "cat")] | length')" 0
left_nothing ant bee

echo "With all of them gone, the run fails and names the tests that did not run"
start_pool --hosts ant,bee --jobs 1 held
all_begin ant bee
kill_all_sshd
ends_with 2
says "9 tests did not run"
for number in {1..9}; do says "held.feature::Hold $number"; done
same "the unchecked tests" "$(report '[.tests[] | select(.unchecked)] | length')" 9
# This script killed the workers, and a signal takes a moment to end a process.
has_no_strays() { [ -z "$(strays)" ]; }
wait_until has_no_strays || fail "this is left: $(strays)"
