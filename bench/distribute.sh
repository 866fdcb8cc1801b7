#!/usr/bin/env bash
# Times shards, a pool over SSH on loopback, and a large merge.
#
#   HAIBUN=target/release/haibun bench/distribute.sh [shards] [pool] [merge]
#
# Needs bash 5, jq, python3, GNU parallel and sshd, and takes about five minutes. Exits 1 if a target is missed, and 2 if
# a run did not do the work.
set -euo pipefail

fail() {
  echo "$0: $*" >&2
  exit 2
}

haibun=$(realpath "${HAIBUN:-target/release/haibun}")
[[ -x $haibun ]] || fail "no binary at $haibun: run \`cargo build --release\`, or set HAIBUN"
work=$(mktemp -d) verdict=0
# shellcheck source=.ci/sshd.sh
source "$(dirname "$0")/../.ci/sshd.sh"
trap 'kill_all_sshd; rm -rf "$work"' EXIT
unset "${!OTEL_@}" "${!HAIBUN_@}" TRACEPARENT

# 96 tests that wait for 1 to 40 units, most of them briefly. Sets $total and $longest, in milliseconds.
write_uneven() {
  local unit=$1 test wait
  total=0 longest=0
  echo 'Feature: Uneven' >features/uneven.feature
  for ((test = 0; test < 96; test++)); do
    wait=$((unit * (1 + 39 * (test * 37 % 96) ** 4 / 95 ** 4)))
    total=$((total + wait)) longest=$((wait > longest ? wait : longest))
    printf 'Scenario: S%d\n  Given pause for %d.%03ds\n' "$test" $((wait / 1000)) $((wait % 1000)) >>features/uneven.feature
  done
}

# Runs a command, and sets $elapsed to its milliseconds.
timed() {
  local began=${EPOCHREALTIME/[.,]/}
  "$@" >output 2>&1 || fail "$* failed"$'\n'"$(tail -n 20 output)"
  elapsed=$(((${EPOCHREALTIME/[.,]/} - began) / 1000))
}

has_passes() { [[ $(jq .summary.passed "$1") == "$2" ]] || fail "$1 does not have $2 passed tests"; }

# Prints a result, with whether its target, an arithmetic condition, is met.
judge() {
  if (($2)); then echo "met:    $1"; else echo "MISSED: $1" && verdict=1; fi
}

# shellcheck disable=SC2317 # It is called through `timed`.
eight_shards() { seq 8 | xargs -P 8 -I K "$haibun" --shard K/8 --jobs 1 --format json:shard-K.json "$@"; }

shards() {
  local best blind
  write_uneven 50
  timed "$haibun" --format json:timings.json
  timed eight_shards
  blind=$elapsed
  timed eight_shards --timings timings.json
  "$haibun" merge shard-*.json --format json:merged.json >output && has_passes merged.json 96
  # No split can beat an eighth of the waits, or the longest.
  best=$((total / 8 > longest ? total / 8 : longest))
  judge "8 shards by timings: $elapsed ms, $((elapsed * 100 / best))% of the best possible $best ms (without timings $blind ms)" \
    "elapsed * 100 <= best * 110"
}

# Times one worker and three with these flags. Sets $alone, $elapsed and $result.
one_and_three() {
  timed "$haibun" pool --hosts ant "$@" --format json:one.json
  alone=$elapsed
  timed "$haibun" pool --hosts ant,bee,cat "$@" --format json:three.json
  has_passes one.json 96 && has_passes three.json 96
  result="a pool of three, $*: $elapsed ms, $((alone * 100 / elapsed))% of the speed of one worker ($alone ms)"
}

pool() {
  local alone result
  start_sshd ant bee cat
  write_uneven 100
  one_and_three --jobs 1
  judge "$result" "alone * 10 >= elapsed * 25"
  timed "$haibun" --jobs 96 --format json:timings.json
  one_and_three --jobs 2 --timings timings.json
  judge "$result" "alone * 10 >= elapsed * 25"
  # So short a suite cannot hide the idle jobs at the end of each piece.
  one_and_three --jobs 2
  echo "also:   $result"
}

merge() {
  local file times=()
  for file in {1..100}; do
    { echo "Feature: F$file" && printf 'Scenario: S%d\n  Given set n to 1\n  Then variable n is 1\n  And variable n exists\n' {1..1000}; } \
      >"features/$file.feature"
  done
  seq 100 | xargs -P 2 -I K "$haibun" --shard K/100 --format json:shard-K.json >output
  for _ in 1 2 3 4 5; do
    timed "$haibun" merge shard-*.json --format json:merged.json --format summary
    times+=("$elapsed")
  done
  has_passes merged.json 100000
  elapsed=$(printf '%s\n' "${times[@]}" | sort -n | sed -n 3p)
  judge "merging 100 shards of 1,000 tests ($(du -cm shard-*.json | tail -1 | cut -f1) MB): $elapsed ms, the median of 5" "elapsed < 2000"
}

(($#)) || set -- shards pool merge
for part in "$@"; do
  mkdir -p "$work/$part/features" && cd "$work/$part"
  case $part in
    shards) shards ;;
    pool) pool ;;
    merge) merge ;;
    *) fail "there is no part $part" ;;
  esac
done
exit "$verdict"
