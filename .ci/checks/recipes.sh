#!/usr/bin/env bash
# Checks examples/ci against actionlint and the published schemas, and runs the recipes' own commands on this machine.
set -euo pipefail
haibun=$(realpath "${HAIBUN:?set HAIBUN to the path of the haibun binary}") recipes=$PWD/examples/ci
tools=$(realpath "${CARGO_TARGET_DIR:-target}")/recipe-tools work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset "${!OTEL_@}" "${!HAIBUN_@}" TRACEPARENT
ln -s "$haibun" "$work/haibun"
export PATH=$work:$tools/venv/bin:$tools/conda/bin:$PATH

[ -x "$tools/venv/bin/python" ] || python3 -m venv "$tools/venv"
"$tools/venv/bin/pip" install --quiet --disable-pip-version-check check-jsonschema==0.40.0 kubernetes-validate==1.37.0 yq==4.4.5
command -v actionlint >/dev/null || micromamba create -q -y -p "$tools/conda" -c conda-forge actionlint=1.7.12

fail() { cat "$work/log" >&2; echo "FAILED: $1" >&2; exit 1; }

# A checker must accept the recipe, and refuse it with one key misspelt.
check() {
  local recipe=$recipes/$1.yml key=$2
  shift 2
  "$@" "$recipe" >"$work/log" 2>&1 || fail "$1 refuses $recipe"
  sed "s/ $key:/ ${key}x:/" "$recipe" >"$work/misspelt.yml"
  if "$@" "$work/misspelt.yml" >"$work/log" 2>&1; then fail "$1 accepts $recipe with $key misspelt"; fi
  echo "$1 accepts ${recipe##*/}"
}
check github-actions needs actionlint
check github-actions needs check-jsonschema --builtin-schema vendor.github-workflows
check gitlab-ci parallel check-jsonschema --builtin-schema vendor.gitlab-ci
check kubernetes-shards completionMode kubernetes-validate --strict
check kubernetes-merge backoffLimit kubernetes-validate --strict

# Runs the commands that a query finds in a recipe.
perform() { sh -ec "$(yq -r "$2" "$recipes/$1.yml")" >"$work/log" 2>&1; }

new_project() {
  cd "$(mktemp -d -p "$work")" && mkdir features
  { echo 'Feature: F' && printf 'Scenario: S%s\n  Given set n to 1\n' {1..7}; } >features/f.feature
  printf 'Scenario: Wrong\n  Then variable n exists\n' >>features/f.feature
}

# The merge must have every test in one trace and exit with 1, and without a shard exit with 2.
merges() {
  local status=0
  perform "$@" || status=$?
  [ "$status" = 1 ] || fail "the merge of $1 exits with $status"
  jq -e '.summary.passed == 7 and ([.tests[].attempts[].trace_id] | unique | length == 1)' "$3" >/dev/null ||
    fail "the report of $1 is not 7 passes and a failure in one trace"
  rm shards/2.json
  perform "$@" || status=$?
  [ "$status" = 2 ] || fail "without a shard, the merge of $1 exits with $status"
  echo "the commands of $1 make one report and one trace"
}

export OTEL_SDK_DISABLED=true
new_project
GITHUB_WORKFLOW=Features GITHUB_OUTPUT=output perform github-actions '.jobs.trace.steps[].run'
for shard in 1 2 3 4; do
  TRACEPARENT=$(sed 's/^context=//' output) SHARD=$shard SHARDS=4 perform github-actions '.jobs.shard.steps[].run // empty' || true
done
merges github-actions '.jobs.merge.steps[].run // empty' report/run.json

new_project
CI_PIPELINE_ID=1 perform gitlab-ci '.trace.script[]'
for shard in 1 2 3 4; do
  TRACEPARENT=$(sed 's/^TRACEPARENT=//' trace.env) CI_NODE_INDEX=$shard CI_NODE_TOTAL=4 perform gitlab-ci '.shard.script[]' || true
done
merges gitlab-ci '.merge.script[]' report/run.json

new_project
export REPORTS=$PWD
script='.spec.template.spec.containers[0].args[0] // empty'
for index in 0 1 2 3; do
  JOB_UID=job JOB_COMPLETION_INDEX=$index SHARDS=4 perform kubernetes-shards "$script" || fail "a pod would run again"
done
merges kubernetes-merge "$script" run.json
