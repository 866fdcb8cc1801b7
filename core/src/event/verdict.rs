//! How nodes and tests end.

use super::{Failure, Node, Result};
use crate::Masked;

/// How a node ended, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// It did not run, because of something before it.
    NotRun,
    /// It skipped itself.
    Skipped,
    /// It passed.
    Passed,
    /// Its definition is still to be written.
    Pending,
    /// No definition matches it.
    Undefined,
    /// Several definitions match it.
    Ambiguous,
    /// It failed in any other way.
    Failed,
}

impl Status {
    /// Whether it would fail a test.
    pub fn is_failure(self) -> bool {
        self > Self::Passed
    }

    /// The status's name in reports and spans.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::NotRun => "not_run",
            Self::Skipped => "skipped",
            Self::Passed => "passed",
            Self::Pending => "pending",
            Self::Undefined => "undefined",
            Self::Ambiguous => "ambiguous",
            Self::Failed => "failed",
        }
    }
}

/// How a node ended, and why.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// How.
    pub status: Status,
    /// Why, unless it passed or did not run. Ancestors repeat the failure of the descendant that failed them.
    pub failure: Option<Failure>,
}

impl Outcome {
    /// The outcome of what passed.
    pub const PASSED: Self = Self { status: Status::Passed, failure: None };
    /// The outcome of what did not run.
    pub const NOT_RUN: Self = Self { status: Status::NotRun, failure: None };

    /// Whether `node`, ending so, is a real failure and not just an answer to its parent.
    pub fn is_red(&self, node: &Node) -> bool {
        self.status.is_failure() && !(node.speculative && self.failure.as_ref().is_none_or(Failure::is_recoverable))
    }
}

impl From<Failure> for Outcome {
    fn from(failure: Failure) -> Self {
        Self { status: failure.status(), failure: Some(failure) }
    }
}

impl From<&Result> for Outcome {
    fn from(result: &Result) -> Self {
        result.as_ref().map_or_else(|failure| failure.clone().into(), |()| Self::PASSED)
    }
}

/// How a test ended, all its attempts taken together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestStatus {
    /// It passed at once.
    Passed,
    /// It failed, or has a pending or ambiguous step.
    Failed,
    /// It failed, and then passed on a retry or a diagnostic rerun.
    Flaky,
    /// It failed, and the quarantine forgave that.
    Quarantined,
    /// It skipped itself, or did not run.
    Skipped,
    /// It has a step that no definition matches.
    Undefined,
}

impl TestStatus {
    /// Every status, in the order in which summaries list them.
    pub const ALL: [Self; 6] =
        [Self::Passed, Self::Failed, Self::Flaky, Self::Quarantined, Self::Skipped, Self::Undefined];

    /// The status's name in reports and spans.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Flaky => "flaky",
            Self::Quarantined => "quarantined",
            Self::Skipped => "skipped",
            Self::Undefined => "undefined",
        }
    }
}

/// The last word on a test.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// How it ended.
    pub status: TestStatus,
    /// Whether this test makes the run fail.
    pub fails_run: bool,
    /// Whether it was kept from running by another test, a hook or a signal.
    pub unchecked: bool,
    /// Why it was skipped, or was not rerun.
    pub note: Option<Masked>,
}
