//! The `process` steps.

use haibun_core::stepper::RegistryBuilder;

/// Adds the `process` steppers.
pub fn register(_: &mut RegistryBuilder) {}
