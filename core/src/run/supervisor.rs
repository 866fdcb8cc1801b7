//! The phases of a run: hooks, tests, diagnostic reruns, hooks.

use std::sync::Arc;
use std::time::Duration;

use super::pool::Pool;
use super::scheduler::{Job, Task};
use super::{Rerun, Run, guard};
use crate::Outcome;
use crate::event::{Status, Summary, TestStatus, Timestamp};
use crate::stepper::HookPoint;

pub(super) fn supervise(run: &Arc<Run>, runtime: &tokio::runtime::Handle) -> (Summary, Outcome) {
    guard::capture_panics();
    let pool = Pool::new(run, runtime.clone());
    run_hooks(run, &pool, HookPoint::BeforeRun, None);
    let units = run.plan.units.iter().enumerate();
    let tasks = units.map(|(unit, tests)| Task { unit, from: 0, to: tests.members.len(), earlier: None, waited: None });
    pool.state().scheduler.add_tasks(tasks);
    pool.drain();

    let (main_ended, mut rerun_duration) = (Timestamp::now(), Duration::ZERO);
    if let Some(rerun) = run.options.rerun.as_ref().filter(|_| !pool.state().scheduler.tally.to_rerun.is_empty()) {
        rerun_failures(run, &pool, rerun);
        rerun_duration = Timestamp::now().since(main_ended);
    }

    let outcome = pool.state().scheduler.tally.failure.clone().map_or(Outcome::PASSED, Outcome::from);
    run_hooks(run, &pool, HookPoint::AfterRun, Some(outcome));
    pool.close();
    let _in_runtime = runtime.enter();
    run.options.resources.clear();

    let (mut summary, outcome) = std::mem::take(&mut pool.state().scheduler.tally).close(run);
    summary.rerun_duration = rerun_duration;
    summary.duration = Timestamp::now().since(run.root.started).saturating_sub(rerun_duration);
    run.outbox.close();
    (summary, outcome)
}

fn run_hooks(run: &Run, pool: &Arc<Pool>, point: HookPoint, outcome: Option<Outcome>) {
    let hooks = run.plan.registry.hooks_at(point, &[]);
    if !hooks.is_empty() && !run.options.dry_run {
        pool.state().scheduler.add_job(Job::Hooks { hooks, parent: run.root.clone(), outcome });
        pool.drain();
    }
}

/// Runs each failed test again, alone, and only then concludes it.
fn rerun_failures(run: &Run, pool: &Arc<Pool>, rerun: &Rerun) {
    let mut tasks = std::mem::take(&mut pool.state().scheduler.tally.to_rerun);
    tasks.sort_by_key(|task| task.unit);
    let now = Timestamp::now();
    let budget = rerun.max_time.unwrap_or((now.since(run.root.started) / 2).max(Duration::from_secs(60)));
    let mut left_out = 0;
    for (turn, task) in tasks.into_iter().enumerate() {
        let last = task.earlier.as_ref().expect("a rerun follows an attempt").last.clone();
        let mut verdict = last.verdict(run);
        if turn >= rerun.max_tests || Timestamp::now() > now + budget {
            verdict.note = Some("it was not rerun, since the budget for reruns was spent".into());
            left_out += 1;
        } else if passes_again(run, pool, task, rerun.attempts) {
            verdict.status = TestStatus::Flaky;
        }
        pool.state().scheduler.tally.conclude(run, &last, verdict);
    }
    if left_out > 0 {
        let note = format!(
            "{left_out} failed test(s) were not rerun: the budget is {} tests and {}s (`rerun.maxTests` and `rerun.maxTime`)",
            rerun.max_tests,
            budget.as_secs()
        );
        pool.state().scheduler.tally.summary.notes.push(note.into());
    }
}

fn passes_again(run: &Run, pool: &Arc<Pool>, mut task: Task, attempts: u32) -> bool {
    for _ in (0..attempts).take_while(|_| run.options.interrupt.raised().is_none()) {
        let mut state = pool.state();
        state.scheduler.diagnosed = Some(Vec::new());
        state.scheduler.add_tasks(std::iter::once(task.clone()));
        drop(state);
        pool.drain();
        let results = pool.state().scheduler.diagnosed.take().unwrap_or_default();
        if results.iter().any(|result| result.outcome.status == Status::Passed) {
            return true;
        }
        task.earlier.iter_mut().for_each(|earlier| earlier.count += 1);
    }
    false
}
