//! Reports what does not run, so that nothing is missing from a report in silence.

use std::sync::Arc;

use super::Run;
use super::journal::AttemptResult;
use crate::event::{Attempt, Event, EventKind, Node, NodeKind, SpanContext, Status, StepId, StepNode};
use crate::plan::{Line, Test};
use crate::stepper::{Hook, HookPoint};
use crate::{Failure, Outcome};

/// How far a scenario has come.
#[derive(Default)]
pub(super) struct Begun {
    pub(super) scenario: Option<SpanContext>,
    step: [u32; 3],
    hooks: Vec<usize>,
}

impl Begun {
    pub(super) fn note(&mut self, node: &Node) {
        match &node.kind {
            NodeKind::Scenario(_) => *self = Self { scenario: Some(node.context), ..Self::default() },
            NodeKind::Step(StepNode { id: StepId::Top(id), .. }) => self.step = *id,
            NodeKind::Prose(StepNode { id: StepId::Top(id), .. }) => self.step = *id,
            NodeKind::Hook(hook) if hook.point != HookPoint::BeforeStep && hook.point != HookPoint::AfterStep => {
                self.hooks.push(hook.turn);
            }
            _ => {}
        }
    }
}

/// The start and end of a node that takes no time.
pub(super) fn events(node: Node, outcome: Outcome) -> [Event; 2] {
    let node = Arc::new(if outcome.status == Status::NotRun { node.unexported() } else { node });
    let outcome = Outcome { failure: outcome.failure.map(|failure| failure.arising_in(&node)), ..outcome };
    let time = node.started;
    [
        Event { node: node.clone(), time, kind: EventKind::Started },
        Event { node, time, kind: EventKind::Finished(outcome) },
    ]
}

pub(super) fn line_node(run: &Run, parent: &Arc<Node>, Line { statement, id }: &Line) -> Node {
    let step =
        StepNode { statement: statement.clone(), id: StepId::Top(*id), bindings: Box::default(), has_item: false };
    parent.child(if statement.is_prose() { NodeKind::Prose(step) } else { NodeKind::Step(step) }, &run.options.trace)
}

pub(super) fn hook_node(run: &Run, parent: &Arc<Node>, hook: &Arc<Hook>) -> Node {
    parent.child(NodeKind::Hook(hook.clone()), &run.options.trace)
}

/// The steps and hooks that an abandoned `node` will never reach.
pub(super) fn remainder(run: &Run, node: &Arc<Node>, begun: &Begun) -> Vec<Event> {
    let test = match &node.kind {
        NodeKind::Scenario(test) => test,
        NodeKind::Attempt(attempt) if begun.scenario.is_none() && !attempt.test.has_heading => &attempt.test,
        _ => return Vec::new(),
    };
    let hooks =
        |point| run.plan.registry.hooks_at(point, &test.tags).into_iter().filter(|h| !begun.hooks.contains(&h.turn));
    let hooks = |point| hooks(point).map(|hook| hook_node(run, node, &hook));
    let steps = test.steps.iter().filter(|line| line.id[2] > begun.step[2]).map(|line| line_node(run, node, line));
    let nodes = hooks(HookPoint::BeforeScenario).chain(steps).chain(hooks(HookPoint::AfterScenario));
    nodes.flat_map(|node| events(node, Outcome::NOT_RUN)).collect()
}

/// Reports an attempt at `test` in which nothing runs. With `checked`, its unmatched steps are shown and fail it, and
/// so does `problem`.
pub(super) fn attempt(
    run: &Run,
    parent: &Arc<Node>,
    test: &Arc<Test>,
    checked: bool,
    problem: Option<&Failure>,
) -> AttemptResult {
    let trace = &run.options.trace;
    let attempt = Attempt { test: test.clone(), number: 1, first: None };
    let node = run.open(parent.child(NodeKind::Attempt(Box::new(attempt)), trace));
    let mut first_problem = None;
    let mut report = |parent: &Arc<Node>, lines: &[Line]| {
        for line in lines.iter().filter(|line| !line.statement.is_heading()) {
            let problem = line.statement.problem(&test.file.waypoints).filter(|_| checked);
            let events = events(line_node(run, parent, line), problem.cloned().map_or(Outcome::NOT_RUN, Outcome::from));
            if let EventKind::Finished(Outcome { failure: Some(failure), .. }) = &events[1].kind {
                first_problem.get_or_insert_with(|| failure.clone());
            }
            run.outbox.post(events);
        }
        first_problem.clone()
    };
    report(&node, &test.lead_in);
    let scenario = test.has_heading.then(|| run.open(node.child(NodeKind::Scenario(test.clone()), trace)));
    let outcome = |found: Option<Failure>| {
        found.or_else(|| Some(problem?.clone().arising_in(&node))).map_or(Outcome::NOT_RUN, Outcome::from)
    };
    let found = report(scenario.as_ref().unwrap_or(&node), &test.steps);
    if let Some(scenario) = &scenario {
        run.emit(scenario, EventKind::Finished(outcome(found)));
    }
    let outcome = outcome(report(&node, &test.lead_out));
    run.emit(&node, EventKind::Finished(outcome.clone()));
    AttemptResult { span: node.context, node, outcome, steps_passed: 0, failures: 0 }
}
