//! OpenTelemetry export, from the command line to a collector.
#![cfg(feature = "otel")]

mod backend;
mod capture;
mod delivery;
mod forwarding;
mod project;
mod receiver;
mod signals;
mod spans;
#[path = "../support/mod.rs"]
mod support;
mod telemetry;
mod traceparent;
mod transports;
