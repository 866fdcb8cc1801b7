//! The `traces` steps: checks on the spans that the system under test sends.
//!
//! ```text
//! system -> receiver -> inbox -> each test's watch and tree -> checks, and the record of the run
//!              |
//!           backend
//! ```

mod checks;
mod inbox;
mod receiver;
mod span;
mod stepper;
mod tree;
mod view;
mod watch;
mod wire;

use haibun_core::stepper::{Origin, RegistryBuilder};
pub use stepper::TraceStepper;

/// Adds [`TraceStepper`].
pub fn register(registry: &mut RegistryBuilder) {
    registry.add::<TraceStepper>(Origin::BuiltIn);
}
