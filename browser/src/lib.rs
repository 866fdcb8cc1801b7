//! The browser stepper.

use haibun_core::stepper::RegistryBuilder;

/// Adds the `browser` steppers.
pub fn register(_: &mut RegistryBuilder) {}
