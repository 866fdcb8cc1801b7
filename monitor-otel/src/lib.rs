//! OpenTelemetry traces, logs and metrics for the haibun test runner.
