//! Takes runs into the history and the quarantine, live or from their reports.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::{self, JoinHandle};

use haibun_core::Diagnostic;
use haibun_core::event::Summary;
use haibun_reports::record::{RunInfo, TestRecord};
use haibun_reports::words::count;
use haibun_reports::{Reviewer, RunRecord};

use crate::history::Timelines;
use crate::sighting::{Run, Sighting};
use crate::table::line;
use crate::{History, Quarantine};

/// The earlier runs that reports show.
const RECENT_RUNS: u32 = 20;

/// Remembers a run when it ends, and gives each test its recent results.
pub struct Recorder {
    history: Option<History>,
    quarantine: Option<Quarantine>,
    checkout: Option<PathBuf>,
    /// Git is asked while the tests run.
    head: Option<JoinHandle<Option<String>>>,
    group: Option<String>,
    recent: Timelines,
    seen: Vec<Sighting>,
}

impl Recorder {
    /// Fails if either file is newer or damaged, so that the run stops before its first test.
    pub fn new(history: Option<History>, quarantine: Option<Quarantine>) -> Result<Self, Diagnostic> {
        history.iter().try_for_each(|history| history.timelines(None, 0).map(drop))?;
        quarantine.iter().try_for_each(Quarantine::check)?;
        let (checkout, head, group, recent, seen) = Default::default();
        Ok(Self { history, quarantine, checkout, head, group, recent, seen })
    }

    /// For a live run. Git is asked in `checkout` if CI names no commit. Processes with one `group` are one run.
    pub fn live(self, checkout: &Path, group: Option<String>) -> Self {
        Self { checkout: Some(checkout.join(".")), group, ..self }
    }

    /// Takes in saved reports, oldest first, and says what became of each. If one cannot be read, none is taken.
    pub fn import(&self, files: &[PathBuf]) -> Result<String, Diagnostic> {
        let mut runs = Vec::new();
        for file in files {
            let RunRecord { run, tests, ending, .. } = RunRecord::load(file)?;
            let tests = tests.iter().filter(|_| !is_partial(&run, ending.exit_code));
            runs.push((file.display(), Run::new(&run, tests.filter_map(|test| Sighting::of(&run, test)).collect())));
        }
        runs.sort_by_key(|(_, run)| run.start_us);
        let mut lines = Vec::new();
        for (file, run) in runs {
            match self.remember(&run)? {
                Some(news) => {
                    lines.push(format!("{file}: imported {}", count(run.tests.len(), "test")));
                    lines.extend(news.iter().map(|news| format!("  {news}")));
                }
                None if run.tests.is_empty() => {
                    lines.push(format!("{file}: left out, as it checked nothing or is a faulty merge"))
                }
                None => lines.push(format!("{file}: already imported, or older than the runs that are kept")),
            }
        }
        Ok(lines.iter().map(|text| line(text) + "\n").collect())
    }

    /// The news of the quarantine, or `None` if the run does not count.
    fn remember(&self, run: &Run) -> Result<Option<Vec<String>>, Diagnostic> {
        if run.tests.is_empty() || !self.history.as_ref().map_or(Ok(true), |history| history.record(run))? {
            return Ok(None);
        }
        self.quarantine.as_ref().map_or(Ok(Vec::new()), |quarantine| quarantine.update(run)).map(Some)
    }
}

impl Reviewer for Recorder {
    fn start(&mut self, run: &RunInfo) -> Result<(), Diagnostic> {
        if let Some(history) = &self.history {
            let checkout = self.checkout.take().filter(|_| run.commit.is_none());
            self.head = checkout.and_then(|checkout| thread::Builder::new().spawn(move || head(&checkout)).ok());
            self.recent = history.timelines(run.profile.as_deref(), RECENT_RUNS)?;
        }
        Ok(())
    }

    fn review(&mut self, run: &RunInfo, test: &mut TestRecord) {
        if self.history.is_some() {
            test.history = self.recent.past_runs(&test.id);
        }
        self.seen.extend(Sighting::of(run, test));
    }

    fn conclude(&mut self, info: &RunInfo, summary: &mut Summary) {
        if is_partial(info, summary.exit_code) {
            return;
        }
        let mut run = Run::new(info, std::mem::take(&mut self.seen));
        run.group = self.group.take().unwrap_or(run.group);
        run.commit = run.commit.or_else(|| self.head.take()?.join().ok()?);
        match self.remember(&run) {
            Ok(news) => summary.notes.extend(news.into_iter().flatten().map(Into::into)),
            Err(error) => summary.fail(2, error),
        }
    }
}

/// A merge that lacks a shard would keep the whole one from being taken in later.
fn is_partial(run: &RunInfo, exit_code: u8) -> bool {
    !run.merged_from.is_empty() && exit_code >= 2
}

fn head(checkout: &Path) -> Option<String> {
    let git =
        Command::new("git").args(["rev-parse", "HEAD"]).current_dir(checkout).stdin(Stdio::null()).output().ok()?;
    git.status.success().then(|| String::from_utf8_lossy(&git.stdout).trim().into())
}
