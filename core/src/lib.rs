//! The engine of the haibun test runner. Users depend on the `haibun` crate, which exports what they need of this.
//!
//! ```text
//! files -> syntax -> plan -> run -> events -> monitors
//!                     ^       ^
//!                     steppers
//! ```

mod diagnostic;
pub mod limits;
pub mod secret;
mod source;
pub mod syntax;

pub use diagnostic::{Diagnostic, Excerpt, closest, printable, render_error};
pub use secret::Masked;
pub use source::{Place, Source};

/// A string that is cheap to clone and to slice, since it shares its source's memory.
pub type Text = arcstr::Substr;
