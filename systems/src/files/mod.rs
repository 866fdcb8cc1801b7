//! The `files` steps.

use haibun_core::stepper::RegistryBuilder;

/// Adds the `files` steppers.
pub fn register(_: &mut RegistryBuilder) {}
