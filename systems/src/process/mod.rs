//! The `process` steps: commands that a test runs, or keeps in the background.

mod child;
mod group;
mod invocation;
mod job;
mod output;
mod port;
mod stepper;
mod words;

use std::str::FromStr;
use std::time::Duration;

pub use group::ProcessGroup;
pub(crate) use group::lock;
use haibun_core::stepper::{Origin, RegistryBuilder};
pub(crate) use invocation::must_be_set;
pub use stepper::ProcessStepper;

/// Adds [`ProcessStepper`].
pub fn register(registry: &mut RegistryBuilder) {
    registry.add::<ProcessStepper>(Origin::BuiltIn);
}

/// A setting such as `500ms` or `2s`.
pub(crate) struct Wait(pub(crate) Duration);

impl FromStr for Wait {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wait = haibun_core::plan::parse_duration(text)?;
        (wait <= Duration::from_hours(24)).then_some(Self(wait)).ok_or_else(|| format!("`{text}` is more than a day"))
    }
}
