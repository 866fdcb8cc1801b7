//! Worker threads, started on demand, and the watch over them.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::runtime::Handle;

use super::attempt::run_unit;
use super::hooks::run_hooks;
use super::outbox::BACKLOG;
use super::scheduler::{Job, Report, Scheduler};
use super::step::worse;
use super::{Journal, Run, lock, locks};
use crate::context::{Frame, World};
use crate::event::Timestamp;
use crate::{Context, Failure, Result};

/// How often the supervisor looks round while it may want more workers, and otherwise.
const TICKS: (Duration, Duration) = (Duration::from_millis(1), Duration::from_millis(10));
/// Room for [`crate::limits::DEPTH`] nested steps in a debug build, and for the steps' own needs.
const STACK_BYTES: usize = 8 << 20;
/// The same, where stacks have a budget.
const LEAN_STACK_BYTES: usize = 4 << 20;

pub(super) struct Pool {
    run: Arc<Run>,
    runtime: Handle,
    state: Mutex<State>,
    work_came: Condvar,
    work_ended: Condvar,
}

pub(super) struct State {
    pub(super) scheduler: Scheduler,
    running: Vec<(Arc<Journal>, Job)>,
    workers: usize,
    idle: usize,
    /// The jobs that have started lately. It halves whenever the supervisor looks, so a brief stall adds no worker.
    pace: usize,
    is_closed: bool,
}

impl Pool {
    pub(super) fn new(run: &Arc<Run>, runtime: Handle) -> Arc<Self> {
        let scheduler = Scheduler::new(run);
        let state =
            Mutex::new(State { scheduler, running: Vec::new(), workers: 0, idle: 0, pace: 0, is_closed: false });
        Arc::new(Self { run: run.clone(), runtime, state, work_came: Condvar::new(), work_ended: Condvar::new() })
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Lets the workers end.
    pub(super) fn close(&self) {
        self.state().is_closed = true;
        self.work_came.notify_all();
    }

    /// Supervises the workers until the scheduler has nothing left.
    pub(super) fn drain(self: &Arc<Self>) {
        let affordable = self.run.options.stack_budget.map_or(usize::MAX, |bytes| (bytes / LEAN_STACK_BYTES).max(1));
        let most = self.run.options.jobs.unwrap_or(64).min(affordable);
        let mut inspected = Timestamp::now();
        let mut state = self.state();
        self.work_came.notify_one();
        while !state.scheduler.is_done() {
            let now = Timestamp::now();
            if state.scheduler.release_delayed(now) {
                self.work_came.notify_all();
            }
            // More threads than cores help only if steps wait, or take so long that they might be blocking.
            let are_slow = self.run.has_waited.swap(false, Ordering::Relaxed) | (state.pace < state.workers);
            let are_held_up = self.run.outbox.backlog() > BACKLOG.0;
            if !are_held_up {
                state.pace /= 2;
            }
            let may_grow = state.workers < most && state.scheduler.has_waiting_work() && !are_held_up;
            let wanted = match state.workers {
                0 => 1,
                workers if may_grow && state.idle == 0 && (are_slow || workers < super::cores()) => workers * 2,
                workers => workers,
            };
            while state.workers < wanted.min(most) && self.spawn(state.workers == 0) {
                state.workers += 1;
            }
            if now > inspected + TICKS.1 {
                inspected = now;
                state = self.inspect(state, now);
                continue;
            }
            let waited = self.work_ended.wait_timeout(state, if may_grow { TICKS.0 } else { TICKS.1 });
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn spawn(self: &Arc<Self>, is_needed: bool) -> bool {
        let pool = self.clone();
        let stack = if self.run.options.stack_budget.is_some() { LEAN_STACK_BYTES } else { STACK_BYTES };
        let spawned =
            std::thread::Builder::new().name("haibun worker".into()).stack_size(stack).spawn(move || pool.work());
        assert!(spawned.is_ok() || !is_needed, "cannot start a thread to run tests on");
        spawned.is_ok()
    }

    /// Abandons each job that is stuck. Its thread cannot be killed, so it is no longer counted.
    fn inspect<'a>(&'a self, state: MutexGuard<'a, State>, now: Timestamp) -> MutexGuard<'a, State> {
        let journals: Vec<_> = state.running.iter().map(|(journal, _)| journal.clone()).collect();
        drop(state);
        for journal in journals {
            let Some(failure) = journal.inspect(now) else { continue };
            let failure = journal.innermost().iter().fold(failure, Failure::arising_in);
            if let Some(attempts) = journal.close(Some(failure.clone())) {
                let mut state = self.state();
                state.workers -= 1;
                state.finish(&journal, Report { attempts, result: Err(failure), abandoned: true });
                self.work_came.notify_all();
            }
        }
        self.state()
    }

    fn work(&self) {
        let mut state = self.state();
        while !state.is_closed {
            let Some(job) = state.scheduler.next() else {
                if state.scheduler.is_done() {
                    self.work_ended.notify_one();
                }
                state.idle += 1;
                state = self.work_came.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.idle -= 1;
                continue;
            };
            let journal = Journal::new(&self.run);
            state.running.push((journal.clone(), job.clone()));
            state.pace += 1;
            if state.idle > 0 && state.scheduler.has_waiting_work() {
                self.work_came.notify_one();
            }
            drop(state);

            Journal::make_current(Some(journal.clone()));
            let result = self.runtime.block_on(self.perform(&journal, &job));
            Journal::make_current(None);
            let Some(attempts) = journal.close(None) else { return };
            state = self.state();
            state.finish(&journal, Report { attempts, result, abandoned: false });
        }
    }

    async fn perform(&self, journal: &Arc<Journal>, job: &Job) -> Result {
        match job {
            Job::Unit(task, parent) => {
                let (unit, mut task) = (&self.run.plan.units[task.unit], task.clone());
                let mut _files = Vec::new();
                if let Some(folder) = &self.run.options.lock_folder {
                    let (_paused, since) = (journal.pause(), Timestamp::now());
                    _files = locks::between_processes(folder, unit).map_err(|error| {
                        Failure::error(format!("cannot lock a file in {}: {error}", folder.display()))
                    })?;
                    if Timestamp::now() > since + TICKS.1 {
                        task.waited = Some(("another process's lock".into(), since));
                    }
                }
                run_unit(journal, unit, &task, parent).await;
                Ok(())
            }
            Job::Hooks { hooks, parent, outcome } => {
                let cx = Context::from(Frame::new(&World::new(journal.clone(), None), parent.clone()));
                worse(run_hooks(&cx, hooks, outcome.clone()).await, cx.end_steppers().await)
            }
        }
    }
}

impl State {
    fn finish(&mut self, journal: &Arc<Journal>, report: Report) {
        if let Some(at) = self.running.iter().position(|(running, _)| Arc::ptr_eq(running, journal)) {
            self.scheduler.finish(self.running.swap_remove(at).1, report);
        }
    }
}
