# A place to look at runs on your own machine: `docker compose up -d`, then see docs/opentelemetry.md.
# Nothing here asks for a password, so every port is bound to loopback.
name: haibun

services:
  collector:
    image: otel/opentelemetry-collector:0.159.0
    command: --config=/etc/haibun/collector.yml
    volumes:
      - ./compose/collector.yml:/etc/haibun/collector.yml:ro
    ports:
      - 127.0.0.1:4317:4317 # OTLP over gRPC
      - 127.0.0.1:4318:4318 # OTLP over HTTP
    depends_on:
      - jaeger
      - loki
      - prometheus

  jaeger:
    image: jaegertracing/jaeger:2.20.0
    ports:
      - 127.0.0.1:16686:16686

  prometheus:
    image: prom/prometheus:v3.14.0
    command:
      - --config.file=/etc/haibun/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.enable-otlp-receiver
    volumes:
      - ./compose/prometheus.yml:/etc/haibun/prometheus.yml:ro
    ports:
      - 127.0.0.1:9091:9090

  loki:
    image: grafana/loki:3.7.6
    command:
      - -config.file=/etc/loki/local-config.yaml
      - -reporting.enabled=false
    ports:
      - 127.0.0.1:3100:3100
