//! A second opinion on each test, before any report sees it.

use haibun_core::Diagnostic;
use haibun_core::event::Summary;

use crate::record::{RunInfo, TestRecord};

/// Reads the record of each test and may amend it, in a live run or a replayed one.
pub trait Reviewer {
    /// Called before any test. An error stops the run with exit code 2.
    fn start(&mut self, _run: &RunInfo) -> Result<(), Diagnostic> {
        Ok(())
    }

    /// Called for each test, passed ones too. The totals follow its `status`, and the exit code its `fails_run`.
    fn review(&mut self, run: &RunInfo, test: &mut TestRecord);

    /// Called after the last test: the time to store what was seen, and to add notes and errors.
    fn conclude(&mut self, _run: &RunInfo, _summary: &mut Summary) {}
}
