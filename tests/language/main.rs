//! The language and the command line, through the binary: files in; output and exit code out.

mod commands;
mod configuration;
mod docs;
mod files;
mod secrets;
mod selecting;
mod slips;
#[path = "../support/mod.rs"]
mod support;
mod verdicts;
