//! Decides what runs next, and what follows from each job's end. It runs no stepper's code and never waits.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::conclusion::Tally;
use super::features::{Features, Readiness};
use super::journal::AttemptResult;
use super::locks::Locks;
use super::{Run, unrun};
use crate::event::{Node, SpanContext, Status, Timestamp, Verdict};
use crate::plan::Unit;
use crate::stepper::Hook;
use crate::syntax::Dialect;
use crate::{Failure, FailureKind, Masked, Outcome, Result};

/// A unit to run, and which of its members to try.
#[derive(Clone)]
pub(super) struct Task {
    pub(super) unit: usize,
    pub(super) from: usize,
    pub(super) to: usize,
    /// The attempts that the member at `from` has had.
    pub(super) earlier: Option<Box<Earlier>>,
    /// What it had to wait for, and since when.
    pub(super) waited: Option<(String, Timestamp)>,
}

#[derive(Clone)]
pub(super) struct Earlier {
    pub(super) count: u32,
    pub(super) first: SpanContext,
    /// The last that was not diagnostic.
    pub(super) last: AttemptResult,
}

#[derive(Clone)]
pub(super) enum Job {
    /// A task, under its feature or rule.
    Unit(Task, Arc<Node>),
    /// The hooks before or after a run or a feature.
    Hooks { hooks: Vec<Arc<Hook>>, parent: Arc<Node>, outcome: Option<Outcome> },
}

/// How a job ended.
pub(super) struct Report {
    pub(super) attempts: Vec<AttemptResult>,
    /// A failure outside any attempt.
    pub(super) result: Result,
    pub(super) abandoned: bool,
}

/// Why tests do not run.
#[derive(Clone)]
pub(super) struct Halt {
    reason: Masked,
    /// Whether that leaves them unchecked. A dry run, or a hook that skips them, does not.
    unchecked: bool,
}

impl Halt {
    fn unchecked(reason: impl Into<Masked>) -> Self {
        Self { reason: reason.into(), unchecked: true }
    }

    pub(super) fn by_hook(failure: &Failure) -> Self {
        match failure.status().is_failure() {
            true => Self::unchecked("a hook before it failed"),
            false => Self { reason: failure.message().clone(), unchecked: false },
        }
    }
}

pub(super) struct Scheduler {
    run: Arc<Run>,
    pub(super) tally: Tally,
    /// Jobs that come before any task.
    ready: VecDeque<Job>,
    queue: VecDeque<Task>,
    /// Tasks that wait until nothing else runs.
    solitary: VecDeque<Task>,
    /// Retries that wait for their time.
    delayed: BTreeMap<(Timestamp, usize), Task>,
    features: Features,
    locks: Locks,
    running: usize,
    running_alone: bool,
    pub(super) halt: Option<Halt>,
    /// The results of a diagnostic pass, which concludes nothing.
    pub(super) diagnosed: Option<Vec<AttemptResult>>,
}

impl Scheduler {
    pub(super) fn new(run: &Arc<Run>) -> Self {
        Self {
            run: run.clone(),
            tally: Tally::default(),
            ready: VecDeque::new(),
            queue: VecDeque::new(),
            solitary: VecDeque::new(),
            delayed: BTreeMap::new(),
            features: Features::default(),
            locks: Locks::default(),
            running: 0,
            running_alone: false,
            halt: None,
            diagnosed: None,
        }
    }

    pub(super) fn add_job(&mut self, job: Job) {
        self.ready.push_back(job);
    }

    pub(super) fn add_tasks(&mut self, tasks: impl Iterator<Item = Task>) {
        for task in tasks {
            self.features.expect(&self.run.plan.units[task.unit]);
            self.queue.push_back(task);
        }
    }

    pub(super) fn is_done(&self) -> bool {
        self.running == 0 && !self.has_waiting_work() && self.solitary.is_empty() && self.delayed.is_empty()
    }

    /// Whether another worker might find something to do.
    pub(super) fn has_waiting_work(&self) -> bool {
        !self.running_alone && self.ready.len() + self.queue.len() > 0
    }

    /// Queues the retries whose time has come, and says whether there were any.
    pub(super) fn release_delayed(&mut self, now: Timestamp) -> bool {
        let (before, is_halted) = (self.delayed.len(), self.current_halt().is_some());
        while let Some(entry) = self.delayed.first_entry().filter(|entry| is_halted || entry.key().0 <= now) {
            self.queue.push_front(entry.remove());
        }
        self.delayed.len() < before
    }

    fn current_halt(&self) -> Option<Halt> {
        let interrupted = self.run.options.interrupt.raised().map(|_| Halt::unchecked("the run was interrupted"));
        interrupted.or_else(|| self.halt.clone())
    }

    /// The next job that can start now.
    pub(super) fn next(&mut self) -> Option<Job> {
        while !self.running_alone {
            if let Some(job) = self.ready.pop_front() {
                self.running += 1;
                return Some(job);
            }
            let solitary = if self.running == 0 { self.solitary.pop_front() } else { None };
            let task = solitary.or_else(|| self.queue.pop_front())?;
            let run = self.run.clone();
            let unit = &run.plan.units[task.unit];
            if let Some(job) = self.admit(&run, unit, task) {
                self.running += 1;
                return Some(job);
            }
            // The task may have been first in line for a lock that it did not take.
            self.locks.wake(unit, &mut self.queue);
        }
        None
    }

    /// Starts `task`, sets it aside, or concludes its tests without running them.
    fn admit(&mut self, run: &Run, unit: &Unit, task: Task) -> Option<Job> {
        let is_diagnostic = self.diagnosed.is_some();
        let is_narrative = unit.file().dialect == Dialect::Narrative;
        let alone = unit.is_serial() || (is_narrative && run.options.jobs.is_none());
        let halt = self.current_halt().filter(|_| !is_diagnostic);
        let will_run = halt.is_none() && !run.options.dry_run && unit.file().problem.is_none();
        if alone && self.running > 0 {
            self.solitary.push_back(task);
            return None;
        }
        match self.features.open(run, unit, will_run, is_diagnostic) {
            Readiness::Open => {}
            Readiness::NeedsHooks(job) => {
                self.features.hold(unit, task);
                return Some(job);
            }
            Readiness::SettingUp => {
                self.features.hold(unit, task);
                return None;
            }
            Readiness::Halted(halt) => return self.pass_over(run, unit, &task, Some(halt), None),
        }
        if let Some((lock, holder)) = self.locks.lost(unit) {
            let failure = Failure::error(format!("the lock {lock} is still held by {holder}, which was abandoned"));
            return self.pass_over(run, unit, &task, None, Some(failure));
        }
        if !will_run {
            return self.pass_over(run, unit, &task, halt, unit.file().problem.clone());
        }
        let task = self.locks.take(unit, task)?;
        self.running_alone = alone;
        Some(Job::Unit(task, self.features.parent(run, unit)))
    }

    /// Concludes the tests of a task that does not run: for `halt`, or else in a dry run or for `problem`.
    fn pass_over(
        &mut self,
        run: &Run,
        unit: &Unit,
        task: &Task,
        halt: Option<Halt>,
        problem: Option<Failure>,
    ) -> Option<Job> {
        let mut from = task.from;
        if let Some(earlier) = task.earlier.as_ref().filter(|_| self.diagnosed.is_none()) {
            self.settle(run, unit, &earlier.last, earlier.last.verdict(run));
            from += 1;
        }
        let is_placed = || unit.tests().any(|test| test.problem().is_some());
        let mut unplaced = problem.as_ref().filter(|_| halt.is_none() && !is_placed());
        let reason = halt.clone().unwrap_or_else(|| match &problem {
            Some(_) => Halt::unchecked("its file has a step that cannot run"),
            None => Halt { reason: "this is a dry run".into(), unchecked: false },
        });
        if self.diagnosed.is_none() {
            for (test, _) in unit.members[from..task.to].iter().filter(|(_, selected)| *selected) {
                let result =
                    unrun::attempt(run, &self.features.parent(run, unit), test, halt.is_none(), unplaced.take());
                self.settle_unrun(run, unit, &result, &reason);
            }
        }
        self.ready.extend(self.features.leave(run, unit));
        None
    }

    fn settle_unrun(&mut self, run: &Run, unit: &Unit, result: &AttemptResult, halt: &Halt) {
        let mut verdict = result.verdict(run);
        if result.outcome.status == Status::NotRun {
            (verdict.unchecked, verdict.note) = (halt.unchecked, Some(halt.reason.clone()));
        }
        self.settle(run, unit, result, verdict);
    }

    fn settle(&mut self, run: &Run, unit: &Unit, result: &AttemptResult, verdict: Verdict) {
        self.note(unit, result, &verdict);
        self.tally.conclude(run, result, verdict);
    }

    fn note(&mut self, unit: &Unit, result: &AttemptResult, verdict: &Verdict) {
        self.features.add_outcome(unit, result.counts_as(verdict));
        if verdict.fails_run && self.run.options.fail_fast {
            self.halt.get_or_insert_with(|| Halt::unchecked("an earlier test failed, and the run fails fast"));
        }
    }

    /// Takes in the end of a job.
    pub(super) fn finish(&mut self, job: Job, report: Report) {
        let run = &*self.run.clone();
        (self.running, self.running_alone) = (self.running - 1, false);
        match job {
            Job::Unit(task, parent) => self.finish_unit(run, task, &parent, report),
            Job::Hooks { parent, outcome, .. } => {
                let failure = report.result.err();
                if self.diagnosed.is_none() {
                    failure.iter().for_each(|failure| self.tally.hook_failed(failure));
                }
                if parent.parent.is_none() {
                    self.halt = self.halt.take().or(failure.as_ref().map(Halt::by_hook));
                } else if outcome.is_some() {
                    self.features.close(run, &parent, failure);
                } else {
                    self.features
                        .set_up(&parent, failure)
                        .into_iter()
                        .rev()
                        .for_each(|task| self.queue.push_front(task));
                }
            }
        }
    }

    fn finish_unit(&mut self, run: &Run, task: Task, parent: &Arc<Node>, report: Report) {
        let unit = &run.plan.units[task.unit];
        self.locks.release(unit);
        if report.abandoned {
            self.locks.lose(unit, &report.attempts.last().map_or(&unit.members[task.from].0, AttemptResult::test).id);
        }
        self.locks.wake(unit, &mut self.queue);
        if let Some(diagnosed) = &mut self.diagnosed {
            report.attempts.iter().for_each(|result| self.features.add_outcome(unit, result.outcome.clone()));
            diagnosed.extend(report.attempts);
            return self.ready.extend(self.features.leave(run, unit));
        }
        if report.attempts.is_empty() {
            let problem =
                report.result.err().unwrap_or_else(|| Failure::of(FailureKind::Error, "the test did not start"));
            self.pass_over(run, unit, &task, None, Some(problem));
            return;
        }
        let mut next = task.from;
        for result in &report.attempts {
            let index = result.test().index - unit.members[0].0.index;
            let earlier = task.earlier.as_ref().filter(|_| index == task.from);
            let (count, first) = earlier.map_or((1, result.span), |earlier| (earlier.count + 1, earlier.first));
            let again = |to| Task {
                from: index,
                to,
                earlier: Some(Box::new(Earlier { count, first, last: result.clone() })),
                waited: None,
                ..task
            };
            let may_repeat = result.may_differ() && !report.abandoned;
            let (retries, wait) = run.options.retry.allowed_to(result.test());
            if may_repeat && count <= retries && self.current_halt().is_none() {
                match wait.is_zero() {
                    true => self.queue.push_front(again(task.to)),
                    false => _ = self.delayed.insert((Timestamp::now() + wait, task.unit), again(task.to)),
                }
                return;
            }
            let verdict = result.verdict(run);
            if may_repeat && verdict.fails_run && run.options.rerun.is_some() && !result.test().controls.no_rerun {
                self.note(unit, result, &verdict);
                self.tally.to_rerun.push(again(index + 1));
            } else {
                self.settle(run, unit, result, verdict);
            }
            next = index + 1;
        }
        let halt = self.current_halt().unwrap_or_else(|| Halt::unchecked("an earlier part of its file failed"));
        for (test, _) in unit.members[next..task.to].iter().filter(|(_, selected)| *selected) {
            self.settle_unrun(run, unit, &unrun::attempt(run, parent, test, false, None), &halt);
        }
        self.ready.extend(self.features.leave(run, unit));
    }
}
