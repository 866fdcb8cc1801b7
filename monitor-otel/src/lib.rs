//! Exports a haibun run as OpenTelemetry traces, logs and metrics, and loses none of it in silence.
//!
//! ```text
//! events -> monitor -> encode -> outbox -> delivery -> collector
//!                                  |          |
//!                                files    what is undelivered, for `haibun send`
//! ```

mod capture;
mod command;
mod delivery;
mod encode;
mod forward;
mod monitor;
mod options;
pub mod otlp;
mod outbox;
mod settings;
mod setup;
mod signal;

pub use capture::{CaptureLayer, capture_tracing};
pub use command::OtelCommand;
pub use forward::Forwarder;
pub use options::{OtelArgs, OtelConfig, OtelLevel, OtelRoot};
pub use setup::{Otel, Setup};
