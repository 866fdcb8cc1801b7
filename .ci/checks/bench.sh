#!/usr/bin/env bash
# Lints the benchmark, and shows on small rows that it accepts a whole run and refuses one that does less. No peer is built.
set -euo pipefail
haibun=$(realpath "${HAIBUN:?}") venv=$(realpath "${CARGO_TARGET_DIR:-target}")/bench-venv work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
[ -x "$venv/bin/python" ] || python3 -m venv "$venv"

cd bench
"$venv/bin/pip" install --quiet --disable-pip-version-check --requirement requirements.txt
"$venv/bin/ruff" check --quiet --no-cache
"$venv/bin/ruff" format --quiet --no-cache --check
"$venv/bin/mypy" --cache-dir "$venv/mypy-cache" ./*.py
rustfmt --edition 2024 --check cucumber-rs/*.rs http_server.rs
(cd cucumber-js && npm ci --silent --ignore-scripts --no-audit --no-fund && npx tsc)

python3 -c 'import pathlib, sys, suites; suites.write("steps-10k", 1, pathlib.Path(sys.argv[1]))' "$work/steps-100k"
small=(./run.py --workloads "$work" --peers --rows steps-100k-otlp-20ms)
"${small[@]}" steps-100k-json --runner "$haibun"

for shortcut in "--name 1:steps passed" "--otel-traces scenario:spans received"; do
  printf '#!/bin/sh\nexec "%s" "$@" %s\n' "$haibun" "${shortcut%:*}" >"$work/lazy" && chmod +x "$work/lazy"
  if "${small[@]}" --runner "$work/lazy" >"$work/log" 2>&1 || ! grep "${shortcut#*:}, not" "$work/log"; then
    cat "$work/log" >&2 && echo "the benchmark did not refuse ${shortcut%:*}" >&2 && exit 1
  fi
done
