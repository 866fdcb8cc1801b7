//! The attempts at one scenario of cucumber-rs's.

use std::sync::Arc;

use cucumber::event::{Hook, HookType, Info, RetryableScenario, Scenario, Step, StepError};
use cucumber::step::Location;
use haibun_core::event::{
    Attempt, EventKind, Log, Node, NodeKind, SpanContext, StepId, StepNode, TestStatus, Timestamp, Verdict,
};
use haibun_core::plan::{Statement, Test};
use haibun_core::stepper::Definition;
use haibun_core::{Failure, FailureKind, Level, Outcome, Result, Status};

use super::{Export, worsen};
use crate::scenario::ordinary;

pub(super) struct Attempts {
    test: Arc<Test>,
    /// The id of its heading, which its steps count on from.
    heading: [u32; 3],
    first: Option<SpanContext>,
    running: Option<Running>,
    /// That of the latest attempt.
    pub(super) outcome: Outcome,
}

struct Running {
    attempt: Arc<Node>,
    scenario: Arc<Node>,
    steps: u32,
    /// When the current step or hook started. Its node is made at its end, since only then is its definition known.
    since: Timestamp,
    logs: Vec<(Timestamp, String)>,
}

impl Attempts {
    pub(super) fn new(test: Arc<Test>, heading: [u32; 3]) -> Self {
        Self { test, heading, first: None, running: None, outcome: Outcome::NOT_RUN }
    }

    pub(super) fn follow<W>(&mut self, export: &mut Export<W>, parent: &Arc<Node>, event: RetryableScenario<W>) {
        let (retried, retries_left) = event.retries.map_or((0, 0), |retries| (retries.current, retries.left));
        let running = self.running.get_or_insert_with(|| {
            let attempt = Attempt { test: self.test.clone(), number: retried as u32 + 1, first: self.first };
            let attempt = export.open(parent, NodeKind::Attempt(Box::new(attempt)), export.time);
            let scenario = export.open(&attempt, NodeKind::Scenario(self.test.clone()), export.time);
            (self.first, self.outcome) = (self.first.or(Some(scenario.context)), Outcome::NOT_RUN);
            Running { attempt, scenario, steps: 0, since: export.time, logs: Vec::new() }
        });
        let (kind, result) = match event.event {
            Scenario::Started => return,
            Scenario::Log(message) => return running.logs.push((export.time, message)),
            Scenario::Hook(_, Hook::Started)
            | Scenario::Background(_, Step::Started)
            | Scenario::Step(_, Step::Started) => {
                return running.since = export.time;
            }
            Scenario::Hook(point, ended) => {
                let hook = export.registry.hooks[usize::from(matches!(point, HookType::After))].clone();
                (
                    NodeKind::Hook(hook),
                    if let Hook::Failed(_, panic) = ended { Err(from_panic(&panic)) } else { Ok(()) },
                )
            }
            Scenario::Background(step, ended) | Scenario::Step(step, ended) => {
                let (matched, result) = judge(export, &step, ended);
                let place = self.test.title.place.source.place(step.position.line as u32, step.position.col as u32);
                let statement = Arc::new(Statement::foreign(step.value.as_str().into(), place, matched));
                running.steps += 1;
                let id = StepId::Top([self.heading[0], self.heading[1], self.heading[2] + running.steps]);
                (NodeKind::Step(StepNode { statement, id, bindings: Box::default(), has_item: false }), result)
            }
            Scenario::Finished => return self.finish(export, retried > 0, retries_left > 0),
        };
        let node = export.open(&running.scenario, kind, running.since);
        running.release_logs(export, &node);
        let result = result.map_err(|failure| failure.arising_in(&node));
        export.finish(&node, Outcome::from(&result));
        result.err().into_iter().for_each(|failure| worsen(&mut self.outcome, failure.into()));
    }

    fn finish<W>(&mut self, export: &mut Export<W>, is_retry: bool, may_retry: bool) {
        let Some(mut running) = self.running.take() else { return };
        if self.outcome.status == Status::NotRun {
            self.outcome = Outcome::PASSED;
        }
        running.release_logs(export, &running.scenario.clone());
        export.finish(&running.scenario, self.outcome.clone());
        export.finish(&running.attempt, self.outcome.clone());
        let status = match self.outcome.status {
            Status::Failed | Status::Ambiguous if may_retry => return,
            Status::Passed if is_retry => TestStatus::Flaky,
            Status::Passed => TestStatus::Passed,
            Status::Skipped => TestStatus::Skipped,
            Status::Undefined => TestStatus::Undefined,
            _ => TestStatus::Failed,
        };
        let verdict = Verdict { status, fails_run: self.outcome.status.is_failure(), unchecked: false, note: None };
        export.emit(&running.attempt, EventKind::Concluded(Box::new(verdict)));
    }
}

impl Running {
    fn release_logs<W>(&mut self, export: &mut Export<W>, node: &Arc<Node>) {
        let now = export.time;
        for (time, message) in self.logs.drain(..) {
            export.time = time;
            let log = Log { level: Level::Info, message: message.trim_end().into(), target: None };
            export.emit(node, EventKind::Log(Box::new(log)));
        }
        export.time = now;
    }
}

/// What a step that has ended matched, and its result.
fn judge<W>(export: &Export<W>, step: &gherkin::Step, ended: Step<W>) -> (Result<Arc<Definition>>, Result) {
    // The definitions that one macro writes share their location.
    let definition = |location: Option<Location>| {
        let mut known = export.definitions.iter();
        let at = known.position(|it| Some(it.location) == location && it.regex.is_match(&step.value));
        Ok(export.registry.definitions[at.unwrap_or(export.definitions.len())].clone())
    };
    let (kind, message) = match ended {
        Step::Passed(_, location) => return (definition(location), Ok(())),
        Step::Failed(_, location, _, StepError::Panic(panic)) => {
            return (definition(location), Err(from_panic(&panic)));
        }
        Step::Failed(.., StepError::AmbiguousMatch(rivals)) => (FailureKind::Ambiguous, rivals.to_string()),
        Step::Failed(.., StepError::NotFound) => (FailureKind::Undefined, UNMATCHED.into()),
        Step::Skipped | Step::Started => (FailureKind::Skip, UNMATCHED.into()),
    };
    let failure = Failure::of(kind, message);
    (Err(failure.clone()), Err(failure))
}

const UNMATCHED: &str = "no step matches this line";

fn from_panic(panic: &Info) -> Failure {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
    ordinary(Failure::of(FailureKind::Panic, text.unwrap_or("the step panicked")))
}
