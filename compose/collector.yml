# Takes OTLP from haibun, and passes each signal on to its store.
receivers:
  otlp:
    protocols:
      # These addresses are inside the container; docker-compose.yml publishes them on loopback only.
      http:
        endpoint: 0.0.0.0:4318
      grpc:
        endpoint: 0.0.0.0:4317

exporters:
  otlp_grpc/traces:
    endpoint: jaeger:4317
    tls:
      insecure: true
  otlp_http/logs:
    endpoint: http://loki:3100/otlp
  otlp_http/metrics:
    endpoint: http://prometheus:9090/api/v1/otlp

service:
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [otlp_grpc/traces]
    logs:
      receivers: [otlp]
      exporters: [otlp_http/logs]
    metrics:
      receivers: [otlp]
      exporters: [otlp_http/metrics]
