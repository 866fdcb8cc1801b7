//! Runs a [cucumber-rs](cucumber) suite on the haibun test runner. Only its `main` changes.
//!
//! ```no_run
//! use cucumber::{World, given};
//! use haibun_cucumber::WorldExt;
//!
//! #[derive(Debug, Default, World)]
//! struct Library {
//!     books: u32,
//! }
//!
//! #[given(expr = "{int} books")]
//! fn books(library: &mut Library, count: u32) {
//!     library.books = count;
//! }
//!
//! #[tokio::main]
//! async fn main() {
//!     // It was `Library::cucumber()`.
//!     Library::haibun().run_and_exit("tests/features").await;
//! }
//! ```
//!
//! A suite that keeps cucumber-rs's runner gets the same traces from `OtelWriter`, with the `otel` feature.

mod definition;
mod host;
mod scenario;
mod stepper;
mod suite;
mod tree;
#[cfg(feature = "otel")]
mod writer;

pub use haibun;
pub use scenario::{AfterHook, BeforeHook};
pub use suite::{Suite, Verdict, WorldExt};
#[cfg(feature = "otel")]
pub use writer::OtelWriter;
