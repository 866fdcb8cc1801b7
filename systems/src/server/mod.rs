//! The `server` steps.

use haibun_core::stepper::RegistryBuilder;

/// Adds the `server` steppers.
pub fn register(_: &mut RegistryBuilder) {}
