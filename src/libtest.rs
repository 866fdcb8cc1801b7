//! `cargo test` and `cargo nextest run`, for a target with `harness = false`.

use haibun_core::Diagnostic;
use haibun_core::plan::Plan;
use haibun_core::run::Options;

use crate::cli::RunArgs;
use crate::project::Project;

/// libtest's flags.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Under cargo test")]
pub(crate) struct LibtestArgs {
    /// List the tests, and run none
    #[arg(long)]
    list: bool,
}

/// Rewrites the arguments before anything reads them.
pub(crate) fn adapt(_args: &mut RunArgs) {}

/// Narrows the plan and sets the options. `Some` is the exit code of a process that has nothing to run.
pub(crate) fn apply(args: &RunArgs, _: &Project, plan: &mut Plan, _: &mut Options) -> Result<Option<u8>, Diagnostic> {
    Ok(args
        .libtest
        .list
        .then(|| crate::commands::print(plan.tests().map(|test| format!("{}: test\n", test.id)).collect::<String>())))
}
