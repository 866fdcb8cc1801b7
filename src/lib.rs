//! A behaviour-driven test runner that shows each run as a trace.
//!
//! A [`Stepper`] is a struct and its steps. A [`Runner`] with your steppers is a binary with the whole command line.
//!
//! ```no_run
//! use haibun::prelude::*;
//!
//! const LIMIT: Setting<u32> = Setting::new("LIMIT", "10", "Most items allowed"); // HAIBUN_O_CART_LIMIT
//!
//! struct Cart {
//!     limit: u32,
//!     items: u32,
//! }
//!
//! #[async_trait(?Send)]
//! impl Stepper for Cart {
//!     const NAME: &str = "Cart";
//!
//!     fn steps(steps: &mut Steps<Self>) {
//!         steps.setting(LIMIT).step("add {count} of {item}", Self::add);
//!         steps.compound("twice, {statement}", async |s: Statement| {
//!             s.run().await?;
//!             s.run().await
//!         });
//!     }
//!
//!     async fn start(cx: &Context) -> Result<Self> {
//!         Ok(Self { limit: cx.setting(LIMIT)?, items: 0 })
//!     }
//! }
//!
//! impl Cart {
//!     async fn add(&mut self, count: u32, item: String) -> Result {
//!         self.items += count;
//!         check!(self.items <= self.limit, "no room for {item}");
//!         Ok(())
//!     }
//! }
//!
//! fn main() -> ExitCode {
//!     Runner::new().stepper::<Cart>().main()
//! }
//! ```
#![cfg_attr(not(all(unix, feature = "pool")), allow(dead_code, reason = "a pool's options are still read"))]

mod address_space;
mod catalog;
mod cli;
mod commands;
mod config;
mod distribute;
mod environment;
mod exit;
mod last_failed;
mod libtest;
mod memory;
mod project;
mod runner;
mod select;
mod session;
mod telemetry;

pub use haibun_core::event::{self, Event, EventKind};
pub use haibun_core::stepper::{Arguments, Handler, Param, ParamKind};
pub use haibun_core::syntax::KeywordType;
pub use haibun_core::{
    Arg, Captures, Cleanup, Context, Diagnostic, DocString, Domain, Failure, FailureKind, Lease, Level, Masked,
    Monitor, Name, Observation, Outcome, Place, Reporter, Result, Setting, Span, SpanOptions, Statement, Status,
    Stepper, Steps, Table, Text, Value, Word, async_trait, check, check_eq, plan,
};
#[cfg(feature = "otel")]
pub use haibun_monitor_otel::{CaptureLayer, OtelLevel, OtelRoot};
/// The allocator of the `haibun` binary. As a runner's `#[global_allocator]`, it makes very large suites faster.
#[cfg(feature = "mimalloc")]
pub use mimalloc::MiMalloc as Allocator;
pub use runner::Runner;
/// The JSON library of [`Stepper::snapshot`].
pub use serde_json;

/// What most steppers need.
pub mod prelude {
    pub use std::process::ExitCode;

    pub use crate::{
        Context, DocString, Failure, Observation, Outcome, Result, Runner, Setting, Statement, Stepper, Steps, Table,
        Word, async_trait, check, check_eq,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/steppers.md")]
mod manual {}
