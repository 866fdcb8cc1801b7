//! What the runner must survive: input past its limits, hostile text, secrets by every route, and signals.
#![cfg(all(target_os = "linux", feature = "systems", feature = "history"))]

mod limits;
mod outputs;
#[path = "../support/own_runner.rs"]
mod own_runner;
mod secrets;
mod service;
mod signals;
#[path = "../support/mod.rs"]
mod support;
mod text;

use haibun::prelude::*;
use own_runner::OwnRunner;

/// A stepper without state, to which each test adds its own closures.
struct Probe;

#[async_trait(?Send)]
impl Stepper for Probe {
    const NAME: &str = "Probe";

    fn steps(_: &mut Steps<Self>) {}

    async fn start(_: &Context) -> Result<Self> {
        Ok(Self)
    }
}

fn runner_with(steps: impl FnOnce(&mut Steps<Probe>)) -> OwnRunner {
    OwnRunner::new(|| Runner::new().stepper_with(steps))
}
