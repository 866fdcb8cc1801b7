#!/usr/bin/env bash
# Records 1,000 runs of 1,000 tests, and then times `haibun history`, and a run with and without `--history`.
#
#   HAIBUN=target/release/haibun bench/history.sh
#
# Needs bash 5, git and jq. Prints the median of ROUNDS (21) runs, taken in turns. Exits 1 if `haibun history` takes
# 1 s or recording adds 50 ms, and 2 if the work was not done.
set -euo pipefail

fail() {
  echo "$0: $*" >&2
  exit 2
}

readonly RUNS=${RUNS:-1000} TESTS=1000 ROUNDS=${ROUNDS:-21}
haibun=$(realpath "${HAIBUN:-target/release/haibun}")
[[ -x $haibun ]] || fail "no binary at $haibun: run \`cargo build --release\`, or set HAIBUN"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset "${!OTEL_@}" "${!HAIBUN_@}"
# So that each recorded run asks git for its commit.
git init --quiet && git -c user.name=bench -c user.email=bench@localhost commit --quiet --allow-empty --message=start

mkdir features
echo "{ \"historyRuns\": $RUNS }" >config.json
for ((test = 0; test < TESTS; test++)); do
  file=features/area-$((test / 20)).feature
  [[ -e $file ]] || echo "Feature: Area $((test / 20))" >"$file"
  printf '%s\n' "  Scenario: A customer checks out with basket number $test" "    Given I set group to \"$((test % 100))\"" \
    "    Then not variable group is \$BROKEN\$" >>"$file"
done

# Runs haibun, checks its exit code, and prints the microseconds. In each run of the suite another ten tests fail.
measure() {
  local turn=$1 expected=$2 code=0 began ended
  began=${EPOCHREALTIME/[.,]/}
  HAIBUN_ENV=BROKEN=$((turn % 100)) "$haibun" "${@:3}" >output 2>&1 || code=$?
  ended=${EPOCHREALTIME/[.,]/}
  ((code == expected)) || fail "haibun ${*:3}: exit code $code"$'\n'"$(tail -n 20 output)"
  echo $((ended - began))
}

median_ms() { echo $(($(sort -n "$1" | sed -n "$((ROUNDS / 2 + 1))p") / 1000)); }

for ((run = 0; run < RUNS; run++)); do measure "$run" 1 --format summary --history >/dev/null; done
for ((round = 0; round < ROUNDS; round++)); do
  measure "$round" 1 --format summary >>plain.times
  measure "$round" 1 --format summary --history >>recorded.times
  measure "$round" 0 history >>history.times
done
stored=$("$haibun" history --json | jq -r '"\(.runs) runs of \(.tests) tests"')
[[ $stored == "$RUNS runs of $TESTS tests" ]] || fail "the history has $stored"

history=$(median_ms history.times) plain=$(median_ms plain.times) recorded=$(median_ms recorded.times)
echo "$stored, in $(du -k .haibun/history.db | cut -f1) KiB"
echo "haibun history: $history ms"
echo "a run: $plain ms, and $recorded ms with --history, which adds $((recorded - plain)) ms"
((history < 1000 && recorded - plain < 50))
