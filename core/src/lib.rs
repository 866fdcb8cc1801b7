//! The engine of the haibun test runner. Users depend on the `haibun` crate, which exports what they need of this.
//!
//! ```text
//! files -> syntax -> plan -> run -> events -> monitors
//!                     ^       ^
//!                     steppers
//! ```

mod context;
mod diagnostic;
pub mod event;
pub mod limits;
pub mod pattern;
pub mod plan;
pub mod run;
pub mod secret;
mod source;
pub mod stepper;
pub mod syntax;
mod value;

pub use async_trait::async_trait;
pub use context::{Context, Lease, Reporter, Span, SpanOptions, Statement};
pub use diagnostic::{Diagnostic, Excerpt, closest, printable, render_error};
pub use event::{Failure, FailureKind, Level, Monitor, Outcome, Result, Status};
pub use run::Cleanup;
pub use secret::Masked;
pub use source::{Place, Source};
pub use stepper::{Backgrounds, Captures, DocString, Name, Observation, Setting, Stepper, Steps, Table, Word};
pub use value::{Arg, Domain, Value, Variables};

/// A string that is cheap to clone and to slice, since it shares its source's memory.
pub type Text = arcstr::Substr;
