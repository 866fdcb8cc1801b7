//! The one way in which a run reaches the outside: the console, reports and exporters are all monitors.

use std::sync::Arc;
use std::time::Duration;

use super::{Event, Node, TestStatus};
use crate::plan::Plan;
use crate::{Diagnostic, Masked};

/// Watches a run. All methods are called in turn, on the thread that started the run.
///
/// A monitor that is slow holds up the next top-level steps, and counts against no deadline.
pub trait Monitor {
    /// Called before any test. An error stops the run with exit code 2.
    fn start(&mut self, _run: &RunStart) -> Result<(), Diagnostic> {
        Ok(())
    }

    /// Called for each event.
    fn event(&mut self, event: &Event);

    /// Called after each batch of events, and at least every 100 ms: the time to flush or redraw.
    fn idle(&mut self) {}

    /// Called after the last event. A monitor delivers what it still holds, and may add notes and errors.
    fn conclude(&mut self, _summary: &mut Summary) {}

    /// Called once every monitor has concluded, with the final summary. An error makes the exit code 2.
    fn finish(&mut self, _summary: &Summary) -> Result<(), Diagnostic> {
        Ok(())
    }
}

/// What is known before the first test.
#[derive(Clone, Debug)]
pub struct RunStart {
    /// The root of the tree.
    pub node: Arc<Node>,
    /// The selected tests and their files. It is empty if an error keeps them from running.
    pub plan: Arc<Plan>,
    /// The profile that is in use.
    pub profile: Option<String>,
    /// Whether steps are only matched, not run.
    pub dry_run: bool,
}

/// How a run ended.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// The process's exit code.
    pub exit_code: u8,
    /// Faults that no test carries.
    pub errors: Vec<Diagnostic>,
    /// What the user should know, though it changes no verdict.
    pub notes: Vec<Masked>,
    /// The time of the run, diagnostic reruns aside.
    pub duration: Duration,
    /// The time of diagnostic reruns.
    pub rerun_duration: Duration,
    /// How many top-level steps passed in the attempts that count.
    pub steps_passed: u64,
    pub(crate) tests: [u64; TestStatus::ALL.len()],
}

impl Summary {
    /// How many tests ended with `status`.
    pub fn tests(&self, status: TestStatus) -> u64 {
        self.tests[status as usize]
    }

    /// Adds a fault, and raises the exit code to `exit_code` if it is lower.
    pub fn fail(&mut self, exit_code: u8, error: Diagnostic) {
        self.exit_code = self.exit_code.max(exit_code);
        self.errors.push(error);
    }
}
