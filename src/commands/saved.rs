//! `haibun report` and `haibun merge`: reports from runs that were saved as JSON.

use std::path::{Path, PathBuf};

use haibun_core::Diagnostic;
use haibun_reports::record::ErrorRecord;
use haibun_reports::words::count;
use haibun_reports::{ReportOptions, Reports, RunRecord};

use crate::cli::{OutputArgs, ProjectArgs};
use crate::memory::{self, MemoryArgs};
use crate::project::{Errors, Project};

/// As much as a main thread has, since steps nest deeply.
const STACK_BYTES: usize = 8 << 20;

pub(super) fn report(file: &Path, output: &OutputArgs) -> Result<u8, Errors> {
    output.spare(&MemoryArgs::default(), &[file.into()])?;
    let record = RunRecord::load(file);
    if let (Err(damaged), true) = (&record, output.reports().iter().any(|format| format.goes_to(file))) {
        return Err(damaged.clone().into());
    }
    Ok(open(output, None)?.replay(record?)?)
}

pub(super) fn merge(
    files: &[PathBuf],
    expected_tests: Option<usize>,
    output: &OutputArgs,
    project: &ProjectArgs,
    memory: &MemoryArgs,
) -> Result<u8, Errors> {
    output.spare(memory, files)?;
    let parts = load_all(files);
    let project = Project::open(&[], project);
    let mut reports = open(output, project.as_ref().ok().and_then(|project| project.config.trace_url.clone()))?;
    for reviewer in memory::for_merge(memory, &project?)? {
        reports.reviewer(reviewer);
    }
    let errors: Vec<_> = parts.iter().filter_map(|part| part.as_ref().err()).cloned().collect();
    if !errors.is_empty() {
        return Err(errors.into());
    }
    let are_shards = parts.iter().flatten().any(|(_, part)| part.run.shard.is_some());
    let mut merged = haibun_reports::merge(parts.into_iter().flatten().collect());
    let (tests, ending) = (merged.tests.len(), &mut merged.ending);
    match expected_tests {
        Some(expected) if expected != tests => {
            let message = format!("the reports hold {}, and --expect-tests asks for {expected}", count(tests, "test"));
            let help = vec!["a report is missing, or is left from an earlier run".into()];
            ending.errors.push(ErrorRecord { message, place: None, help });
            ending.exit_code = 2;
        }
        None if !are_shards => ending.notes.push(
            "these reports are no shards, so a missing one would not be noticed; `--expect-tests N` checks that".into(),
        ),
        _ => {}
    }
    Ok(reports.replay(merged)?)
}

/// Reading is most of a merge, so every core takes a share of the files.
fn load_all(files: &[PathBuf]) -> Vec<Result<(PathBuf, RunRecord), Diagnostic>> {
    let load = |file: &PathBuf| RunRecord::load(file).map(|record| (file.clone(), record));
    let share = files.len().div_ceil(std::thread::available_parallelism().map_or(1, usize::from));
    std::thread::scope(|scope| {
        let start = |files| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            thread.spawn_scoped(scope, move || <[_]>::iter(files).map(load).collect::<Vec<_>>())
        };
        let threads: Vec<_> = files.chunks(share.max(1)).map(|files| (files, start(files))).collect();
        let loaded = threads.into_iter().flat_map(|(files, thread)| match thread {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => files.iter().map(load).collect(),
        });
        loaded.collect()
    })
}

/// Opening a report removes a stale one. So it follows reading, since an output may be an input, and precedes any error.
fn open(output: &OutputArgs, trace_url: Option<String>) -> Result<Reports, Diagnostic> {
    if !output.otlp_files().is_empty() {
        return Err(Diagnostic::new("`otlp` cannot be made from a saved run")
            .help("pass `--format otlp:PATH` to the run itself"));
    }
    Reports::open(
        output.reports(),
        ReportOptions { trace_url: output.trace_url.clone().or(trace_url), ..ReportOptions::default() },
    )
}
