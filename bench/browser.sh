#!/usr/bin/env bash
# Times 20 short browser scenarios here and on cucumber-js with Playwright: the same file, pages and Chromium, in turns.
# With WEBDRIVER=1, also as bare requests to chromedriver.
# Usage: HAIBUN=target/release/haibun [ROUNDS=3] [WEBDRIVER=1] bench/browser.sh [BROWSER...]
set -euo pipefail
haibun=$(realpath "${HAIBUN:?set HAIBUN to the path of the release binary}")
cd "$(dirname "$0")/browser"
npm ci --prefer-offline --ignore-scripts --no-audit --no-fund --silent
npx tsc

work=$(mktemp -d)
python3 -u -m http.server 0 --bind 127.0.0.1 --directory site >"$work/server" 2>/dev/null &
server=$!
trap 'kill "$server"; rm -rf "$work"' EXIT
until SITE=$(grep -o 'http://[^)]*' "$work/server"); do kill -0 "$server" && sleep 0.1; done
export SITE NO_COLOR=1

ours() {
  HAIBUN_ENV=site=$SITE HAIBUN_O_WEBPLAYWRIGHT_EXECUTABLE=$BROWSER_PATH \
    "$haibun" --with-steppers browser --format summary
}
peer() { node_modules/.bin/cucumber-js --import steps.js --format summary "$@"; }

# Adds the seconds that a command takes to the file NAME. All 20 scenarios must pass.
measure() {
  local name=$1 TIMEFORMAT=%R
  shift
  if ! { time "$@" >"$work/output" 2>&1; } 2>>"$work/$name" || ! grep -q '20 passed' "$work/output"; then
    cat "$work/output" >&2
    exit 1
  fi
}
median() { sort -n "$work/$1" | awk '{ times[NR] = $1 } END { print times[int((NR + 1) / 2)] }'; }

[ $# -gt 0 ] || set -- chromium
echo "| Browser | haibun | cucumber-js | cucumber-js --parallel $(nproc) | Ratio to the faster |"
echo "|---|---|---|---|---|"
for browser in "$@"; do
  BROWSER_PATH=$(command -v "$browser")
  export BROWSER_PATH
  rm -f "$work"/{ours,serial,parallel,session,context}
  for _ in $(seq "${ROUNDS:-3}"); do
    measure ours ours
    measure serial peer
    measure parallel peer --parallel "$(nproc)"
    for each in ${WEBDRIVER:+session context}; do measure "$each" node --experimental-websocket webdriver.js "$each"; done
  done
  echo "$browser $(median ours) $(median serial) $(median parallel)" |
    awk '{ printf "| %s | %.2f s | %.2f s | %.2f s | %.2fx |\n", $1, $2, $3, $4, ($3 < $4 ? $3 : $4) / $2 }'
  for each in ${WEBDRIVER:+session context}; do
    echo "$browser through chromedriver, with a $each for each scenario: $(median "$each") s" >>"$work/notes"
  done
done
[ -z "${WEBDRIVER:-}" ] || { echo && cat "$work/notes"; }
