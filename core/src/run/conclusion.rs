//! Turns attempts into verdicts, and verdicts into the summary and the exit code.

use std::sync::Arc;

use super::Run;
use super::journal::AttemptResult;
use super::scheduler::Task;
use crate::event::{EventKind, Status, Summary, TestStatus, Verdict};
use crate::plan::Test;
use crate::{Diagnostic, Failure, FailureKind, Masked, Outcome};

/// The most names that a note lists.
const NAMED: usize = 5;

/// The verdicts so far.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) summary: Summary,
    /// The first failure that makes the run fail.
    pub(super) failure: Option<Failure>,
    /// Failed tests whose verdicts wait for a diagnostic rerun.
    pub(super) to_rerun: Vec<Task>,
    unchecked: u64,
}

impl AttemptResult {
    pub(super) fn test(&self) -> &Arc<Test> {
        &self.node.attempt().expect("a result is an attempt's").test
    }

    /// Whether another attempt could end differently.
    pub(super) fn may_differ(&self) -> bool {
        let kind = self.outcome.failure.as_ref().map(Failure::kind);
        self.outcome.status == Status::Failed && kind != Some(FailureKind::Cancelled) && self.test().problem().is_none()
    }

    /// The verdict of a test whose last attempt this is.
    pub(super) fn verdict(&self, run: &Run) -> Verdict {
        let retried = self.node.attempt().is_some_and(|attempt| attempt.number > 1);
        let forgiven = || {
            // A tear-down that failed too must not hide behind the first failure.
            let forgive =
                run.options.forgive.as_ref().zip(self.outcome.failure.as_ref().filter(|_| self.failures <= 1));
            self.may_differ() && forgive.is_some_and(|(forgive, failure)| forgive(self.test(), failure))
        };
        let (status, fails_run) = match self.outcome.status {
            Status::Passed if retried => (TestStatus::Flaky, run.options.retry.fail_on_flaky),
            Status::Passed => (TestStatus::Passed, false),
            // A skip is no pass, so it forgives nothing.
            Status::Skipped if retried => (TestStatus::Failed, true),
            Status::Skipped | Status::NotRun => (TestStatus::Skipped, false),
            Status::Undefined => (TestStatus::Undefined, true),
            Status::Failed if forgiven() => (TestStatus::Quarantined, false),
            Status::Failed | Status::Pending | Status::Ambiguous => (TestStatus::Failed, true),
        };
        let reason = self.outcome.failure.as_ref().filter(|_| self.outcome.status == Status::Skipped);
        Verdict { status, fails_run, unchecked: false, note: reason.map(|skip| skip.message().clone()) }
    }

    /// What a test with this last attempt and `verdict` adds to the outcome of its feature and of the run.
    pub(super) fn counts_as(&self, verdict: &Verdict) -> Outcome {
        match (verdict.fails_run, self.outcome.status.is_failure()) {
            (true, false) => Failure::new("a test failed, and passed or was skipped only on a retry").into(),
            (false, true) => Outcome::PASSED,
            _ => self.outcome.clone(),
        }
    }
}

impl Tally {
    pub(super) fn conclude(&mut self, run: &Run, result: &AttemptResult, verdict: Verdict) {
        self.summary.tests[verdict.status as usize] += 1;
        self.summary.steps_passed += result.steps_passed;
        self.unchecked += u64::from(verdict.unchecked);
        if verdict.fails_run {
            self.summary.exit_code = self.summary.exit_code.max(1);
            self.failure = self.failure.take().or(result.counts_as(&verdict).failure);
        }
        run.emit(&result.node, EventKind::Concluded(Box::new(verdict)));
    }

    /// Records the failure of a hook around the run or a feature, which no test carries.
    pub(super) fn hook_failed(&mut self, failure: &Failure) {
        if failure.status().is_failure() {
            let hook = failure.origin().map_or("a hook".into(), |node| node.name());
            let mut error = Diagnostic::new(format!("{} failed: {}", hook.expose(), failure.message().expose()));
            (error.place, error.help) = (failure.place().cloned(), failure.remedies().to_vec());
            self.summary.fail(1, error);
            self.failure.get_or_insert_with(|| failure.clone());
        }
    }

    /// The summary, and the outcome of the run's node.
    pub(super) fn close(self, run: &Run) -> (Summary, Outcome) {
        let Self { mut summary, failure, unchecked, .. } = self;
        summary.notes.extend(run.plan.notes.iter().cloned());
        let has_no_steps = |test: &&Arc<Test>| test.steps.iter().all(|line| line.statement.is_prose());
        summary.notes.extend(listing(
            "has no steps",
            "have no steps",
            run.plan
                .tests()
                .filter(has_no_steps)
                .map(|test| format!("{} ({})", test.title.name.expose(), test.title.place)),
        ));
        summary.notes.extend(run.notes());
        if let Some((exit_code, _)) = run.options.interrupt.raised() {
            summary
                .fail(exit_code, Diagnostic::new(format!("the run was interrupted; {unchecked} test(s) did not run")));
        } else if summary.exit_code == 0 && unchecked > 0 {
            summary
                .fail(1, Diagnostic::new(format!("{unchecked} test(s) were not checked, since an earlier one failed")));
        } else if summary.exit_code == 0
            && summary.steps_passed == 0
            && !run.options.dry_run
            && !run.options.may_check_nothing
        {
            let error = Diagnostic::new("nothing was checked: no step passed");
            summary.fail(2, error.help("a run is green only if at least one step has run and passed"));
        }
        let first_error = || summary.errors.first().map(|error| Failure::error(error.message.clone()));
        let outcome = failure.or_else(first_error).map_or(Outcome::PASSED, Outcome::from);
        (summary, outcome)
    }
}

fn listing(one: &str, many: &str, names: impl Iterator<Item = String>) -> Option<Masked> {
    let mut names = names.fuse();
    let named: Vec<_> = names.by_ref().take(NAMED).collect();
    Some(match (named.len(), names.count()) {
        (0, _) => return None,
        (1, _) => format!("1 test {one}: {}", named[0]).into(),
        (count, 0) => format!("{count} tests {many}: {}", named.join(", ")).into(),
        (count, more) => format!("{} tests {many}: {}, and {more} more", count + more, named.join(", ")).into(),
    })
}
