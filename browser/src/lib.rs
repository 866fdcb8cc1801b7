//! The browser steppers: Haibun's phrases for web pages, run in Chromium.
//!
//! ```text
//! steps -> page -> devtools -> browser      a run has one browser, and a test one session in it
//!           ^         |
//!           +- record +                     the browser's events become state, spans and logs
//! ```

mod accessibility;
mod browser;
mod devtools;
mod page;
mod record;
mod session;
mod settings;
mod steps;
mod target;

use haibun_core::stepper::{Origin, RegistryBuilder};
use steps::WebPlaywright;

/// Adds the `browser` steppers.
pub fn register(registry: &mut RegistryBuilder) {
    registry.add::<WebPlaywright>(Origin::BuiltIn).add::<accessibility::A11yStepper>(Origin::BuiltIn);
}
