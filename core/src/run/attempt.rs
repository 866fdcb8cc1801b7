//! Runs a unit once, with one fresh state: an attempt at a Gherkin scenario, or at each test of a narrative in turn.

use std::rc::Rc;
use std::sync::Arc;

use super::hooks::run_hooks;
use super::scheduler::Task;
use super::step::worse;
use super::{Invocation, Journal, unrun};
use crate::context::{Frame, World};
use crate::event::{Attempt, Node, NodeKind, StepId};
use crate::plan::{Line, Target, Test, Unit};
use crate::stepper::HookPoint;
use crate::syntax::Dialect;
use crate::{Context, Failure, FailureKind, Outcome, Result, SpanOptions, limits};

/// Tries the tests of `unit` that `task` asks for, until one fails. Their results go in the journal.
pub(super) async fn run_unit(journal: &Arc<Journal>, unit: &Unit, task: &Task, parent: &Arc<Node>) {
    let world = World::new(journal.clone(), Some(unit.file().clone()));
    let outer = Context::from(Frame::new(&world, parent.clone()));
    let mut targets = (task.from..task.to).filter(|&index| unit.members[index].1).peekable();
    let mut next = 0;
    while let Some(target) = targets.next() {
        let test = &unit.members[target].0;
        let earlier = task.earlier.as_ref().filter(|_| target == task.from);
        let attempt =
            Attempt { test: test.clone(), number: earlier.map_or(1, |e| e.count + 1), first: earlier.map(|e| e.first) };
        let cx = open(&outer, NodeKind::Attempt(Box::new(attempt)));
        if let Some((lock, since)) = task.waited.as_ref().filter(|_| next == 0) {
            cx.span_with(
                format!("waiting for {lock}"),
                SpanOptions { started: Some(*since), ..SpanOptions::default() },
            );
        }
        let mut result = Ok(());
        for starter in cx.registry().starters.iter().filter(|_| next == 0) {
            result = result.and(super::guarded(&cx, starter.run(&cx)).await);
        }
        for (index, (member, _)) in unit.members.iter().enumerate().take(target + 1).skip(next) {
            result = run_member(&cx, member, result, index == target).await;
        }
        next = target + 1;
        let is_last = targets.peek().is_none() || is_failure(&result) || cx.options().interrupt.raised().is_some();
        if is_last && test.file.dialect == Dialect::Narrative {
            let finalized = run_finalizers(&cx).await;
            result = worse(worse(result, finalized), cx.end_steppers().await);
        }
        let _reported = journal.finish(cx.node.clone(), result);
        if is_last {
            break;
        }
    }
}

fn open(parent: &Context, kind: NodeKind) -> Context {
    Frame::new(parent.world(), parent.journal.start(parent.child(kind))).into()
}

fn is_failure(result: &Result) -> bool {
    result.as_ref().is_err_and(|failure| failure.status().is_failure())
}

/// Runs a test or, if it is not the attempt's target, a narrative's earlier scenario as set-up.
async fn run_member(attempt: &Context, test: &Arc<Test>, before: Result, is_target: bool) -> Result {
    // A scenario that skipped itself keeps no later one from running.
    let before = if is_failure(&before) { before } else { Ok(()) };
    if before.is_err() && !is_target {
        return before;
    }
    attempt.journal.set_limit(test.controls.step_timeout.unwrap_or(attempt.options().step_timeout));
    let before = run_lines(attempt, &test.lead_in, before).await;
    // Without a span for each, the attempts at a file that has no heading could not be told apart.
    let is_repeat = attempt.node.attempt().is_some_and(|attempt| attempt.number > 1);
    let scenario = (test.has_heading || is_repeat).then(|| open(attempt, NodeKind::Scenario(test.clone())));
    let mut result = run_scenario(scenario.as_ref().unwrap_or(attempt), test, before).await;
    if let Some(scenario) = scenario {
        result = attempt.journal.finish(scenario.node.clone(), result);
    }
    if test.lead_out.is_empty() {
        return result;
    }
    let after = run_lines(attempt, &test.lead_out, if is_failure(&result) { result.clone() } else { Ok(()) }).await;
    worse(result, after)
}

async fn run_scenario(cx: &Context, test: &Test, before: Result) -> Result {
    if before.is_err() {
        return run_lines(cx, &test.steps, before).await;
    }
    let is_gherkin = test.file.dialect == Dialect::Gherkin;
    let hooks = |point| cx.registry().hooks_at(point, &test.tags);
    let mut result = run_hooks(cx, &hooks(HookPoint::BeforeScenario), None).await;
    result = run_lines(cx, &test.steps, result).await;
    cx.journal.acknowledge_signal();
    if is_gherkin {
        result = worse(result, run_finalizers(cx).await);
    }
    let outcome = Outcome::from(&result);
    result = worse(result, run_hooks(cx, &hooks(HookPoint::AfterScenario), Some(outcome)).await);
    if is_gherkin {
        result = worse(result, cx.end_steppers().await);
    }
    result
}

/// Runs top-level lines until one does not pass, and reports the rest. As in Cucumber, an unmatched step is still
/// shown as such after a failure, but not after a skip.
async fn run_lines(cx: &Context, lines: &[Line], mut result: Result) -> Result {
    let world = cx.world();
    for line in lines {
        let statement = &line.statement;
        if statement.is_heading() {
            mark_heading(world, &statement.target);
            if result.is_err() || world.follow_ups.borrow().is_empty() {
                continue;
            }
        }
        if result.is_err() {
            let waypoints = world.file.as_ref().map(|file| &file.waypoints[..]).unwrap_or_default();
            let problem = statement.problem(waypoints).filter(|_| is_failure(&result));
            let node = unrun::line_node(&cx.journal.run, &cx.node, line);
            cx.journal.record(node, problem.cloned().map_or(Outcome::NOT_RUN, Outcome::from));
            continue;
        }
        result = match statement.problem_allowed(cx) {
            Some(skip) => {
                cx.journal.record(unrun::line_node(&cx.journal.run, &cx.node, line), skip.clone().into());
                Err(skip)
            }
            None => Invocation::new(cx, statement, StepId::Top(line.id)).run_in_place().await,
        };
        if !world.step_delay.get().is_zero() && result.is_ok() && !statement.is_prose() {
            let delay = async {
                cx.untimed(tokio::time::sleep(world.step_delay.get())).await;
                Ok(())
            };
            result = super::guarded(cx, Box::pin(delay)).await;
        }
    }
    result
}

impl crate::plan::Statement {
    /// Under `@allow.skipped`, the skip that an undefined step comes to.
    fn problem_allowed(&self, cx: &Context) -> Option<Failure> {
        let test = cx.test().filter(|test| test.controls.allow_skipped)?;
        let problem = self.problem(&test.file.waypoints).filter(|problem| problem.kind() == FailureKind::Undefined)?;
        Some(problem.clone().as_kind(FailureKind::Skip))
    }
}

/// A later `Feature:` heading discards what scenarios changed.
fn mark_heading(world: &Rc<World>, heading: &Target) {
    let mut saved = world.variables_before_scenarios.borrow_mut();
    if let Target::ScenarioHeading = heading {
        saved.get_or_insert_with(|| world.variables.borrow().clone());
    } else if let Some(variables) = saved.take() {
        world.variables.replace(variables);
    }
}

/// Runs every finalizer, those that finalizers add included: last first in Gherkin, in order in a narrative.
async fn run_finalizers(cx: &Context) -> Result {
    let (world, mut result, mut turn) = (cx.world(), Ok(()), 0);
    cx.journal.acknowledge_signal();
    world.tearing_down.set(true);
    let most = world.finalizers.borrow().len() + limits::ADDED_FINALIZERS;
    for _ in 0..limits::DEPTH {
        let mut finalizers = world.finalizers.take();
        if finalizers.is_empty() {
            return result;
        }
        if turn as usize + finalizers.len() > most {
            break;
        }
        if world.file.as_ref().is_some_and(|file| file.dialect == Dialect::Gherkin) {
            finalizers.reverse();
        }
        for finalizer in finalizers {
            turn += 1;
            let invocation = Invocation::new(cx, &finalizer.statement, StepId::Finalizer(turn));
            result = worse(result, Invocation { scope: finalizer.scope.clone(), ..invocation }.run().await);
        }
    }
    let (levels, count) = (limits::DEPTH, limits::ADDED_FINALIZERS);
    let message = format!("finalizers keep adding finalizers, past the limit of {levels} levels or {count} in all");
    result.and(Err(Failure::error(message)))
}
