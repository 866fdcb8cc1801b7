//! Accounts for every test of a pool exactly once, whatever becomes of the workers.

use std::collections::{HashMap, HashSet};
use std::mem::take;
use std::path::Path;

use haibun_core::event::{FailureKind, TestStatus, Timestamp};
use haibun_core::plan::{Plan, Unit};
use haibun_core::run::{self, Options};
use haibun_core::{Diagnostic, Monitor, secret};
use haibun_reports::record::{ErrorRecord, TestRecord};
use haibun_reports::words::{count, list};
use haibun_reports::{ReportOptions, Reports, RunRecord};
use tokio::runtime::Handle;

use super::Pool;

/// How many tests a message names. The reports list them all.
const NAMED: usize = 20;

/// A piece on its way through a worker.
#[derive(Default)]
pub(super) struct Stint {
    pub(super) units: Vec<usize>,
    /// The slot of the worker that it was handed to.
    pub(super) worker: Option<usize>,
    pub(super) is_started: bool,
    /// The verdicts so far.
    pub(super) tests: Vec<TestRecord>,
    pub(super) is_over: bool,
}

#[derive(Default)]
pub(super) struct Ledger {
    /// The reports of the pieces that were finished.
    parts: Vec<RunRecord>,
    /// Verdicts that stand although their pieces were not finished.
    salvaged: Vec<TestRecord>,
    /// The units that are not to be handed out again.
    settled: HashSet<usize>,
    has_failure: bool,
    is_abandoned: bool,
    notes: Vec<String>,
    errors: Vec<ErrorRecord>,
}

impl Ledger {
    pub(super) fn is_settled(&self, unit: usize) -> bool {
        self.settled.contains(&unit)
    }

    pub(super) fn tests_settled(&self, plan: &Plan) -> usize {
        self.settled.iter().map(|&unit| plan.units[unit].tests().count()).sum()
    }

    /// Whether no more pieces are to start.
    pub(super) fn is_halted(&self, options: &Options) -> bool {
        self.is_abandoned || self.has_failure && options.fail_fast || options.interrupt.raised().is_some()
    }

    pub(super) fn warn(&mut self, note: String) {
        self.notes.push(secret::mask(&note).into());
    }

    pub(super) fn abandon(&mut self, error: &Diagnostic) {
        self.is_abandoned = true;
        self.errors.push(recorded(error));
    }

    /// Only a failure that will stand counts, or failing fast would leave tests out of a green run.
    pub(super) fn hear_of(&mut self, test: &TestRecord) {
        self.has_failure |= test.fails_run && has_failed(test);
    }

    pub(super) fn finish(&mut self, stint: &mut Stint, record: RunRecord) {
        let tests = self.settle(stint);
        self.parts.push(RunRecord { tests, ..record });
    }

    /// What crashed one process would crash the next, so it goes to no other host.
    pub(super) fn crash(&mut self, host: &str, stint: &mut Stint, how: &str) {
        let error = Diagnostic::new(format!("on {host}, the process that ran tests ended without a report ({how})"));
        self.errors.push(recorded(&error.help("a step may have crashed it, or called `exit`")));
        let tests = self.settle(stint);
        self.salvaged.extend(tests);
    }

    fn settle(&mut self, stint: &mut Stint) -> Vec<TestRecord> {
        stint.is_over = true;
        self.settled.extend(&stint.units);
        take(&mut stint.tests)
    }

    /// A failure stands. A pass does not, since its hooks and its telemetry may be lost: it runs again.
    pub(super) fn lose(&mut self, host: &str, stints: Vec<Stint>, pool: &Pool) {
        let mut again = Vec::new();
        for Stint { units, tests, .. } in stints.into_iter().filter(|stint| stint.is_started) {
            let mut heard: HashMap<_, _> =
                tests.into_iter().map(|test| ((test.file.clone(), test.index), test)).collect();
            for index in units {
                let unit = &pool.plan.units[index];
                let verdicts: Vec<_> = places(unit).filter_map(|place| heard.remove(&place)).collect();
                if verdicts.iter().any(has_failed) {
                    self.settled.insert(index);
                    self.salvaged.extend(verdicts);
                } else {
                    again.extend(unit.tests().map(|test| format!("`{}`", test.id)));
                }
            }
        }
        if pool.options.interrupt.raised().is_none() {
            let (many, named) = (count(again.len(), "test"), list(again.iter().cloned(), again.len(), NAMED));
            let begun = format!("; it may have begun {many} that went back to the pool: {named}");
            self.warn(format!("a worker on {host} was lost{}", if again.is_empty() { "" } else { &begun }));
        }
    }

    /// The whole run. Tests that no worker reported are in it as unchecked, and fail it.
    pub(super) fn close(
        mut self,
        mut plan: Plan,
        options: &Options,
        began: Timestamp,
        runtime: &Handle,
        scratch: &Path,
    ) -> Result<RunRecord, Diagnostic> {
        let reported: HashSet<_> =
            self.parts.iter().flat_map(|part| &part.tests).map(|test| (test.file.as_str(), test.index)).collect();
        plan.select(|test| !reported.contains(&(test.file.key.as_str(), test.index)));
        let mut own = describe(plan, options, runtime, &scratch.join("rest.json"))?;
        let interruption = options.interrupt.raised().map(|(exit_code, _)| exit_code);
        let is_failing_fast = self.has_failure && options.fail_fast;
        let reason = match interruption {
            Some(_) => "the run was interrupted",
            None if is_failing_fast => "an earlier test failed, and the run fails fast",
            None => "no worker ran it to its end",
        };
        let mut salvaged: HashMap<_, _> =
            self.salvaged.into_iter().map(|test| ((test.file.clone(), test.index), test)).collect();
        let mut unrun = Vec::new();
        for test in &mut own.tests {
            if let Some(verdict) = salvaged.remove(&(test.file.clone(), test.index)) {
                *test = verdict;
            } else {
                (test.unchecked, test.note) = (true, Some(reason.into()));
                unrun.push(format!("`{}`", test.id));
            }
        }
        if !unrun.is_empty() && interruption.is_none() && !is_failing_fast {
            let (many, named) = (count(unrun.len(), "test"), list(unrun.iter().cloned(), unrun.len(), NAMED));
            let error = Diagnostic::new(format!("{many} did not run: {named}"));
            let lost = "no worker was left; the notes say what became of each";
            let is_explained = !self.errors.is_empty() || self.parts.iter().any(|part| part.ending.exit_code == 2);
            self.errors.push(recorded(&if is_explained { error } else { error.help(lost) }));
        }
        let is_red = interruption.is_some() || own.tests.iter().any(|test| test.fails_run);
        own.ending.exit_code = if self.errors.is_empty() { is_red.into() } else { 2 };
        own.ending.errors = self.errors;
        own.ending.notes.extend(self.notes);

        let mut parts = self.parts;
        parts.insert(0, own);
        for part in &mut parts {
            (part.run.shard, part.run.profile, part.run.dry_run) = (None, options.profile.clone(), options.dry_run);
            if part.ending.exit_code > 2 {
                part.ending.errors.retain(|error| !error.message.starts_with("the run was interrupted"));
                part.ending.exit_code = 1;
            }
        }
        let mut whole = haibun_reports::merge(parts.into_iter().map(|part| ("a piece".into(), part)).collect());
        // The workers' clocks may differ from ours.
        whole.run.start_us = began.0 / 1_000;
        whole.ending.summary.duration_ms = Timestamp::now().since(began).as_millis() as u64;
        if let Some(exit_code) = interruption {
            let unchecked = whole.tests.iter().filter(|test| test.unchecked).count();
            let error = Diagnostic::new(format!("the run was interrupted; {} did not run", count(unchecked, "test")));
            whole.ending.errors.push(recorded(&error));
            whole.ending.exit_code = exit_code;
        }
        Ok(whole)
    }
}

/// For an error of the pool itself, which is in no file.
pub(super) fn recorded(error: &Diagnostic) -> ErrorRecord {
    ErrorRecord {
        message: error.message.to_string(),
        place: None,
        help: error.help.iter().map(ToString::to_string).collect(),
    }
}

fn places(unit: &Unit) -> impl Iterator<Item = (String, usize)> {
    unit.tests().map(|test| (test.file.key.clone(), test.index))
}

/// Whether it failed by itself at least once, and not just because its worker was stopped.
fn has_failed(test: &TestRecord) -> bool {
    let mut failures = test.attempts.iter().filter_map(|attempt| attempt.failure.as_ref());
    test.status != TestStatus::Skipped && failures.any(|failure| failure.kind != FailureKind::Cancelled)
}

/// The record of a dry run of `plan`: its files and notes, and its tests as not run.
fn describe(plan: Plan, options: &Options, runtime: &Handle, file: &Path) -> Result<RunRecord, Diagnostic> {
    let formats = [format!("json:{}", file.display()).parse()?, "summary:/dev/null".parse()?];
    let mut monitors: Vec<Box<dyn Monitor>> = vec![Box::new(Reports::open(formats.into(), ReportOptions::default())?)];
    let dry = Options { name: options.name.clone(), trace: options.trace.clone(), dry_run: true, ..Options::default() };
    run::run(Ok(plan), dry, runtime, &mut monitors);
    let mut record = RunRecord::load(file)?;
    record.run.host = None;
    Ok(record)
}
