#!/usr/bin/env bash
# Type-checks and lints the script of the html report, and drives the page in headless Chromium.
set -euo pipefail

HAIBUN=$(realpath "${HAIBUN:?set HAIBUN to the path of the haibun binary}")
export HAIBUN

cd reports/page
npm ci --ignore-scripts --no-audit --no-fund
npm run lint
npm test
