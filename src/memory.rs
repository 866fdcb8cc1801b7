//! Joins history, quarantine, baselines and tickets to the command line, where the build has them.

use haibun_core::Diagnostic;
use haibun_core::plan::Plan;
use haibun_core::run::Options;
use haibun_reports::Reviewer;

use crate::Runner;
use crate::project::{Errors, Project};

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Remembering", about = None, long_about = None)]
pub(crate) struct MemoryArgs {}

#[derive(clap::Subcommand)]
pub(crate) enum MemoryCommand {}

pub(crate) fn perform(command: MemoryCommand, _: Runner) -> Result<u8, Errors> {
    match command {}
}

/// Sets what a live run forgives and records. A shard reads the quarantine, and leaves all writing to the merge.
pub(crate) fn for_run(
    _: &MemoryArgs,
    _: &Project,
    _: &Plan,
    _is_shard: bool,
    _: &mut Options,
) -> Result<Vec<Box<dyn Reviewer>>, Diagnostic> {
    Ok(Vec::new())
}

/// What takes in a merged run.
pub(crate) fn for_merge(_: &MemoryArgs, _: &Project) -> Result<Vec<Box<dyn Reviewer>>, Diagnostic> {
    Ok(Vec::new())
}
