//! The `http` steps.

use haibun_core::stepper::RegistryBuilder;

/// Adds the `http` steppers.
pub fn register(_: &mut RegistryBuilder) {}
