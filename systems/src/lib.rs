//! Steppers that test real systems. Each module's `register` adds its steppers to a run.

mod excerpt;
pub mod files;
mod filled;
pub mod http;
mod markup;
pub mod process;
pub mod server;
pub mod traces;

pub use filled::Filled;
