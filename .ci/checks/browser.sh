#!/usr/bin/env bash
# Checks the scripts that run in the page, and follows a click in the shop's pages all the way into Jaeger.
set -euo pipefail
export NO_COLOR=1
otlp=${OTLP_URL:-http://127.0.0.1:23018} jaeger=${JAEGER_URL:-http://127.0.0.1:23016}
haibun=$(realpath "${HAIBUN:?set HAIBUN to the path of the haibun binary}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

(cd browser/scripts && npm ci --prefer-offline --ignore-scripts --no-audit --no-fund && npm run lint)
# We say that axe-core is unmodified.
for file in browser/vendor/axe-core/*; do cmp "$file" "browser/scripts/node_modules/axe-core/${file##*/}"; done

[ -n "${SHOP:-}" ] || cargo build --quiet --workspace --bins --tests
# The whole browser, even where the faster headless shell is installed too.
HAIBUN_O_WEBPLAYWRIGHT_EXECUTABLE=chromium OTEL_EXPORTER_OTLP_ENDPOINT=$otlp \
  HAIBUN_ENV="SHOP=${SHOP:-$(realpath "${CARGO_TARGET_DIR:-target}")/debug/shop}" \
  "$haibun" examples/shop/browser --format summary --format "json:$work/shop.json"

trace=$(jq -r '.tests[] | select(.name == "Placing an order") | .attempts[0].trace_id' "$work/shop.json")
wanted='haibun: step: I click "Place order" > haibun: POST > shop: POST /checkout > shop: INSERT orders'
for _ in $(seq 60); do
  chain=$(curl -sS "$jaeger/api/traces/$trace" | jq -r '.data[0] // empty | . as $trace
    | def parent: .references[0].spanID as $id | $trace.spans[] | select(.spanID == $id);
    .spans[] | select(.operationName == "INSERT orders") | [limit(4; recurse(parent))] | reverse
    | map("\($trace.processes[.processID].serviceName): \(.operationName)") | join(" > ")')
  if [ "$chain" = "$wanted" ]; then echo "Jaeger has $chain" && exit; fi
  sleep 0.5
done
echo "Jaeger's trace $trace has: $chain" >&2
exit 1
