# Four shards in one trace, and one report. Copy it to .gitlab-ci.yml, and name an image that has `haibun` on PATH.
# Set OTEL_EXPORTER_OTLP_ENDPOINT, and any OTEL_EXPORTER_OTLP_HEADERS, in the project's CI/CD variables.
default:
  image: your-haibun-image

stages: [trace, shard, merge]

trace:
  stage: trace
  script:
    - context=$(haibun traceparent --start "pipeline $CI_PIPELINE_ID")
    - echo "TRACEPARENT=$context" >trace.env
  artifacts:
    reports:
      dotenv: trace.env

shard:
  stage: shard
  parallel: 4
  script:
    - haibun --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --format "json:shards/$CI_NODE_INDEX.json"
  artifacts:
    when: always
    paths: [shards/]

# It fails if a test failed, and if a shard left no report.
merge:
  stage: merge
  when: always
  script:
    - haibun merge shards/*.json --format json:report/run.json --format html:report/run.html --format junit:report/junit.xml
  artifacts:
    when: always
    paths: [report/]
    reports:
      junit: report/junit.xml
