//! Joins history, quarantine, baselines and tickets to the command line, where the build has them.

#[cfg(not(feature = "history"))]
mod absent;
#[cfg(feature = "history")]
mod commands;
#[cfg(feature = "history")]
mod reviewers;

#[cfg(not(feature = "history"))]
pub(crate) use absent::{MemoryArgs, MemoryCommand, for_merge, for_run, perform};
#[cfg(feature = "history")]
pub(crate) use {
    commands::{MemoryCommand, perform},
    reviewers::{BaselineConfig, CheckpointMode, MemoryArgs, for_merge, for_run},
};
