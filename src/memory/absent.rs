//! What a build without the `history` feature has in its place: no flags, no commands and no reviewers.

use haibun_core::Diagnostic;
use haibun_core::run::Options;
use haibun_reports::Reviewer;

use crate::Runner;
use crate::project::{Errors, Project};

type Reviewers = Result<Vec<Box<dyn Reviewer>>, Diagnostic>;

#[derive(clap::Args, Clone, Default)]
pub(crate) struct MemoryArgs {}

impl MemoryArgs {
    pub(crate) fn baseline_files(&self) -> impl Iterator<Item = &std::path::PathBuf> {
        std::iter::empty()
    }

    pub(crate) fn for_worker(&self) -> Self {
        Self {}
    }
}

#[derive(clap::Subcommand)]
pub(crate) enum MemoryCommand {}

pub(crate) fn perform(command: MemoryCommand, _: Runner) -> Result<u8, Errors> {
    match command {}
}

pub(crate) fn for_run(_: &MemoryArgs, _: &Project, _is_shard: bool, _: &mut Options) -> Reviewers {
    Ok(Vec::new())
}

pub(crate) fn for_merge(_: &MemoryArgs, _: &Project) -> Reviewers {
    Ok(Vec::new())
}
