# Four shards in one trace, and one report. Copy it to .github/workflows/, and name an image that has `haibun` on PATH.
name: Features
on: [push, pull_request]

permissions:
  contents: read

env:
  OTEL_EXPORTER_OTLP_ENDPOINT: ${{ vars.OTEL_EXPORTER_OTLP_ENDPOINT }}
  OTEL_EXPORTER_OTLP_HEADERS: ${{ secrets.OTEL_EXPORTER_OTLP_HEADERS }}

jobs:
  trace:
    runs-on: ubuntu-latest
    container: your-haibun-image
    outputs:
      context: ${{ steps.start.outputs.context }}
    steps:
      - id: start
        run: |
          context=$(haibun traceparent --start "$GITHUB_WORKFLOW")
          echo "context=$context" >>"$GITHUB_OUTPUT"

  shard:
    needs: trace
    runs-on: ubuntu-latest
    container: your-haibun-image
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      TRACEPARENT: ${{ needs.trace.outputs.context }}
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v5
      - run: haibun --shard "$SHARD/$SHARDS" --format "json:shards/$SHARD.json"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shards/
          overwrite: true

  # Require this job: it fails if a test failed, and if a shard left no report.
  merge:
    needs: shard
    if: ${{ always() }}
    runs-on: ubuntu-latest
    container: your-haibun-image
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: shards/
          merge-multiple: true
      - run: haibun merge shards/*.json --format json:report/run.json --format html:report/run.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report/
          overwrite: true
