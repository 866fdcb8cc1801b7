//! Steppers that test real systems. Each module's `register` adds its steppers to a run.

pub mod files;
pub mod http;
pub mod process;
pub mod server;
pub mod traces;
