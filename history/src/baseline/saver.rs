//! `--save-baseline` and `--add-to-baseline`.

use std::path::PathBuf;

use haibun_core::Diagnostic;
use haibun_core::event::Summary;
use haibun_core::secret::mask;
use haibun_reports::Reviewer;
use haibun_reports::record::{AttemptRecord, RunInfo, TestRecord};
use haibun_reports::words::count;

use super::{Document, sample};
use crate::file::{self, StateFolder};

/// The most runs of one test that a baseline holds.
const KEPT_RUNS: usize = 10;

/// Stores the tests that pass. What the file holds of other tests and profiles stays.
pub struct BaselineSaver {
    path: PathBuf,
    folder: StateFolder,
    adds: bool,
    samples: Vec<(String, AttemptRecord)>,
    left_out: usize,
}

impl BaselineSaver {
    /// If it `adds`, a test's earlier runs stay too. Fails if the file is newer, damaged or no baseline.
    pub fn new(path: PathBuf, folder: StateFolder, adds: bool) -> Result<Self, Diagnostic> {
        file::read::<Document>(&path)?;
        Ok(Self { path, folder, adds, samples: Vec::new(), left_out: 0 })
    }

    fn save(&self, profile: &str) -> Result<(), Diagnostic> {
        let _lock = self.folder.lock()?;
        let mut document: Document = file::read(&self.path)?.unwrap_or_default();
        let tests = document.profiles.entry(profile.into()).or_default();
        for (id, attempt) in &self.samples {
            let runs = tests.entry(mask(id).into()).or_default();
            runs.drain(..runs.len().saturating_sub(if self.adds { KEPT_RUNS - 1 } else { 0 }));
            runs.push(sample::reduced(attempt, &|_| false));
        }
        file::write(&self.path, &document)
    }
}

impl Reviewer for BaselineSaver {
    fn review(&mut self, run: &RunInfo, test: &mut TestRecord) {
        match sample::of(run, test).filter(|_| test.regressions.is_empty()) {
            Some(sample) => self.samples.push((test.id.clone(), sample)),
            None => self.left_out += 1,
        }
    }

    fn conclude(&mut self, run: &RunInfo, summary: &mut Summary) {
        let path = self.path.display();
        let note = if run.shard.is_some() {
            format!("a shard leaves {path} alone: give the flag to `haibun merge`")
        } else if summary.exit_code >= 2 || self.samples.is_empty() {
            format!("nothing was saved to {path}, since the run was not whole or no test passed")
        } else if let Err(error) = self.save(run.profile.as_deref().unwrap_or_default()) {
            return summary.fail(2, error);
        } else {
            let rest = if self.left_out > 0 {
                format!(", and left out {} that did not pass", self.left_out)
            } else {
                String::new()
            };
            format!("saved {} to the baseline {path}{rest}", count(self.samples.len(), "test"))
        };
        summary.notes.push(note.into());
    }
}
