//! The record of one job, which its worker writes and the supervisor can close.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::time::Duration;

use super::cleanup::{Cleanup, Trigger};
use super::outbox::BACKLOG;
use super::{Run, lock, unrun};
use crate::event::{Event, EventKind, Node, NodeKind, Status, StepId, Timestamp};
use crate::{Failure, FailureKind, Outcome, Result};

/// The time that interrupted code has to notice, before it is taken to be blocking.
const GRACE: Duration = Duration::from_millis(500);
/// The time that a job has to clean up after a signal.
const WIND_DOWN: Duration = Duration::from_secs(5);

thread_local! {
    static CURRENT: RefCell<Option<Arc<Journal>>> = const { RefCell::new(None) };
}

pub(crate) struct Journal {
    pub(crate) run: Arc<Run>,
    began: Timestamp,
    state: Mutex<State>,
    /// Whether `State::interruption` is set, to be read without the lock.
    interrupted: AtomicBool,
}

#[derive(Default)]
struct State {
    events: Vec<Event>,
    /// The nodes that have started and not finished, outermost first; custom spans apart.
    open: Vec<Arc<Node>>,
    spans: foldhash::HashMap<crate::event::SpanId, Arc<Node>>,
    /// The custom spans that end with the open scenario, even in a narrative.
    spans_of_test: Vec<crate::event::SpanId>,
    closed: bool,
    results: Vec<AttemptResult>,
    steps_passed: u64,
    failures: u32,
    /// The top-level steps and hooks that the open scenario has begun.
    begun: unrun::Begun,
    passed_on: Vec<Arc<Node>>,
    cleanups: Vec<Trigger>,
    watch: Watch,
}

/// A job is on time as long as some step starts or ends often enough.
#[derive(Default)]
struct Watch {
    limit: Duration,
    progressed: Timestamp,
    pauses: u32,
    held_up: Duration,
    /// Stepper code that has no node of its own, such as `("start", "Cart")`.
    doing: Option<(&'static str, &'static str)>,
    waker: Option<Waker>,
    interruption: Option<(Failure, Timestamp)>,
    told_of_signal: bool,
}

/// How one attempt ended.
#[derive(Clone)]
pub(super) struct AttemptResult {
    pub(super) node: Arc<Node>,
    /// The span that later attempts link to.
    pub(super) span: crate::event::SpanContext,
    pub(super) outcome: Outcome,
    pub(super) steps_passed: u64,
    /// How many of its top-level steps, finalizers and hooks failed.
    pub(super) failures: u32,
}

impl Journal {
    pub(super) fn new(run: &Arc<Run>) -> Arc<Self> {
        let began = Timestamp::now();
        let watch = Watch { limit: run.options.step_timeout, progressed: began, ..Watch::default() };
        let state = Mutex::new(State { watch, events: Vec::with_capacity(32), ..State::default() });
        Arc::new(Self { run: run.clone(), began, state, interrupted: AtomicBool::new(false) })
    }

    /// The journal of the job that this thread is running.
    pub(crate) fn current() -> Option<Arc<Self>> {
        CURRENT.try_with(|current| current.borrow().clone()).ok().flatten()
    }

    pub(super) fn make_current(journal: Option<Arc<Self>>) {
        CURRENT.set(journal);
    }

    pub(crate) fn innermost(&self) -> Option<Arc<Node>> {
        lock(&self.state).open.last().cloned()
    }

    pub(crate) fn start(&self, node: Node) -> Arc<Node> {
        let node = Arc::new(node);
        let mut state = lock(&self.state);
        if let NodeKind::Span(_) = node.kind {
            state.spans.insert(node.id, node.clone());
        } else {
            state.begun.note(&node);
            state.open.push(node.clone());
            state.watch.progressed = node.started;
        }
        state.push(&self.run, Event { node: node.clone(), time: node.started, kind: EventKind::Started });
        node
    }

    /// Ends `node` with `result`, and gives the result back with its origin.
    pub(crate) fn finish(&self, node: Arc<Node>, result: Result) -> Result {
        let result = result.map_err(|failure| failure.arising_in(&node));
        let outcome = Outcome::from(&result);
        let mut state = lock(&self.state);
        let Some(at) = state.open.iter().rposition(|open| Arc::ptr_eq(open, &node)) else { return result };
        // A compound step that drops a running statement leaves it open.
        while let Some(inner) = state.open[at + 1..].iter().rposition(|open| open.ancestry().any(|n| n.id == node.id)) {
            let dropped = Failure::no_answer("the step around this one ended first");
            state.close(&self.run, at + 1 + inner, result.clone().err().unwrap_or(dropped).into());
        }
        state.close(&self.run, at, outcome);
        result
    }

    pub(crate) fn finish_span(&self, node: &Arc<Node>, outcome: Outcome, time: Option<Timestamp>) {
        let mut state = lock(&self.state);
        if let Some(node) = state.spans.remove(&node.id) {
            let time = time.unwrap_or_else(Timestamp::now).max(node.started);
            state.push(&self.run, Event { node, time, kind: EventKind::Finished(outcome) });
        }
    }

    pub(crate) fn end_with_test(&self, span: &Node) {
        lock(&self.state).spans_of_test.push(span.id);
    }

    pub(crate) fn emit(&self, node: &Arc<Node>, kind: EventKind) {
        lock(&self.state).push(&self.run, Event { node: node.clone(), time: Timestamp::now(), kind });
    }

    /// Records a step or hook that does not run.
    pub(super) fn record(&self, node: Node, outcome: Outcome) {
        let mut state = lock(&self.state);
        state.begun.note(&node);
        unrun::events(node, outcome).into_iter().for_each(|event| state.push(&self.run, event));
    }

    pub(crate) fn pass_on(&self, node: &Arc<Node>) {
        lock(&self.state).passed_on.push(node.clone());
        lock(&self.run.passed_on).insert(node.context.span_id);
    }

    pub(crate) fn passed_on(&self) -> Vec<Arc<Node>> {
        lock(&self.state).passed_on.clone()
    }

    pub(crate) fn keep(&self, cleanup: Cleanup) -> Cleanup {
        lock(&self.state).cleanups.push(cleanup.trigger());
        cleanup
    }

    pub(super) fn set_limit(&self, limit: Duration) {
        lock(&self.state).watch.limit = limit;
    }

    pub(crate) fn describe(&self, doing: Option<(&'static str, &'static str)>) {
        let watch = &mut lock(&self.state).watch;
        watch.doing = doing;
        if doing.is_some_and(|(what, _)| what != "start") {
            watch.progressed = Timestamp::now();
        }
    }

    /// Stops the step's clock until the result is dropped.
    pub(crate) fn pause(&self) -> impl Drop {
        struct Pause<'a>(&'a Journal);
        impl Drop for Pause<'_> {
            fn drop(&mut self) {
                let watch = &mut lock(&self.0.state).watch;
                (watch.pauses, watch.progressed) = (watch.pauses - 1, Timestamp::now());
            }
        }
        lock(&self.state).watch.pauses += 1;
        Pause(self)
    }

    pub(crate) fn clock(&self) -> Duration {
        Timestamp::now().since(self.began).saturating_sub(lock(&self.state).watch.held_up)
    }

    /// Waits while the monitors are too far behind, so that memory does not grow with the steps already run.
    pub(super) fn keep_pace(&self, top_level: bool) {
        let allowed = if top_level { BACKLOG.0 } else { BACKLOG.1 };
        if self.run.outbox.backlog() > allowed {
            let (_paused, since) = (self.pause(), Timestamp::now());
            self.run.outbox.wait_for_room(allowed, || self.run.options.interrupt.raised().is_some());
            lock(&self.state).watch.held_up += Timestamp::now().since(since);
        }
    }

    /// The supervisor's reason to stop the running code. Code that is going to sleep leaves its waker.
    pub(super) fn take_interruption(&self, waker: Option<&Waker>) -> Option<Failure> {
        if waker.is_none() && !self.interrupted.load(Ordering::Acquire) {
            return None;
        }
        let watch = &mut lock(&self.state).watch;
        if let Some(waker) = waker {
            watch.waker = Some(waker.clone());
            self.run.has_waited.store(true, Ordering::Relaxed);
        }
        let (failure, _) = watch.interruption.take()?;
        self.interrupted.store(false, Ordering::Release);
        watch.progressed = Timestamp::now();
        Some(failure)
    }

    /// The supervisor's round: passes events on, and interrupts what is late. Gives the failure of a job that is stuck.
    pub(super) fn inspect(&self, now: Timestamp) -> Option<Failure> {
        let mut state = lock(&self.state);
        self.run.outbox.post(state.events.drain(..));
        let watch = &mut state.watch;
        let signalled = self.run.options.interrupt.raised().map(|(_, time)| time);
        let wound_down = signalled.is_some_and(|time| now > time.max(self.began) + WIND_DOWN);
        if let Some((failure, since)) = &watch.interruption {
            return (now > *since + GRACE).then(|| failure.clone());
        }
        let failure = if wound_down || (signalled > Some(self.began) && !watch.told_of_signal) {
            watch.told_of_signal = true;
            interrupted()
        } else if watch.pauses == 0 && now > watch.progressed + watch.limit {
            let what = watch.doing.map_or(String::new(), |(what, stepper)| format!("the {what} of {stepper} "));
            Failure::of(FailureKind::Timeout, format!("{what}timed out after {:?}", watch.limit))
                .help("if it needs longer, use `--step-timeout 10m`, or the tag `@timeout(10m)`")
        } else {
            return None;
        };
        watch.interruption = Some((failure, now));
        self.interrupted.store(true, Ordering::Release);
        watch.waker.take().into_iter().for_each(Waker::wake);
        None
    }

    /// The worker has seen the signal for itself, so that its clean-up need not be interrupted.
    pub(super) fn acknowledge_signal(&self) {
        if self.run.options.interrupt.raised().is_some() {
            lock(&self.state).watch.told_of_signal = true;
            self.take_interruption(None);
        }
    }

    /// Ends the record, and gives the results of its attempts. With `stuck`, the job is abandoned as it stands.
    pub(super) fn close(&self, stuck: Option<Failure>) -> Option<Vec<AttemptResult>> {
        let mut state = lock(&self.state);
        if state.closed {
            return None;
        }
        let mut cleanups = Vec::new();
        if let Some(failure) = &stuck {
            let failure =
                failure.clone().help("it was blocking its thread, so it was abandoned, and nothing ran after it");
            let failure = state.open.last().into_iter().fold(failure, Failure::arising_in);
            while let Some(node) = state.open.last().cloned() {
                unrun::remainder(&self.run, &node, &state.begun)
                    .into_iter()
                    .for_each(|event| state.push(&self.run, event));
                let last = state.open.len() - 1;
                state.close(&self.run, last, failure.clone().into());
            }
            cleanups = std::mem::take(&mut state.cleanups);
        }
        let mut spans: Vec<_> = state.spans.drain().map(|(_, node)| node).collect();
        spans.sort_by_key(|node| std::cmp::Reverse(node.started));
        for node in spans {
            let outcome = stuck.clone().map_or(Outcome::PASSED, Outcome::from);
            state.push(&self.run, Event { node, time: Timestamp::now(), kind: EventKind::Finished(outcome) });
        }
        self.run.outbox.post(state.events.drain(..));
        state.closed = true;
        let results = std::mem::take(&mut state.results);
        drop(state);
        cleanups.into_iter().rev().for_each(Trigger::pull);
        Some(results)
    }
}

pub(super) fn interrupted() -> Failure {
    Failure::of(FailureKind::Cancelled, "the run was interrupted")
}

impl State {
    fn push(&mut self, run: &Run, event: Event) {
        if !self.closed {
            self.events.push(event);
            if self.events.len() >= 512 {
                run.outbox.post(self.events.drain(..));
            }
        }
    }

    fn close(&mut self, run: &Run, at: usize, outcome: Outcome) {
        let (node, time) = (self.open.remove(at), Timestamp::now());
        while let Some(id) = self.spans_of_test.pop_if(|_| matches!(node.kind, NodeKind::Scenario(_))) {
            if let Some(node) = self.spans.remove(&id) {
                self.push(run, Event { node, time, kind: EventKind::Finished(Outcome::PASSED) });
            }
        }
        match &node.kind {
            NodeKind::Step(step) if matches!(step.id, StepId::Top(_)) && outcome.status == Status::Passed => {
                self.steps_passed += 1;
            }
            NodeKind::Step(_) | NodeKind::Hook(_) if outcome.status.is_failure() => {
                let above = node.parent.as_ref().map(|parent| &parent.kind);
                self.failures += u32::from(matches!(above, Some(NodeKind::Attempt(_) | NodeKind::Scenario(_))));
            }
            NodeKind::Attempt(_) => {
                let (span, steps_passed) =
                    (self.begun.scenario.take().unwrap_or(node.context), std::mem::take(&mut self.steps_passed));
                let (outcome, failures) = (outcome.clone(), std::mem::take(&mut self.failures));
                self.results.push(AttemptResult { node: node.clone(), span, outcome, steps_passed, failures });
            }
            _ => {}
        }
        self.watch.progressed = time;
        self.push(run, Event { node, time, kind: EventKind::Finished(outcome) });
    }
}
