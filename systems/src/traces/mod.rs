//! The `traces` steps.

use haibun_core::stepper::RegistryBuilder;

/// Adds the `traces` steppers.
pub fn register(_: &mut RegistryBuilder) {}
