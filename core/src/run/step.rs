//! Runs one statement, at any depth.

use std::cell::Cell;
use std::sync::Arc;

use super::guarded;
use super::hooks::run_hooks;
use super::journal::interrupted;
use super::waypoint::{self, Call};
use crate::context::{Frame, Mode};
use crate::event::{NodeKind, Status, StepId, StepNode};
use crate::plan::{Statement, Target};
use crate::stepper::{HookPoint, LocalFuture};
use crate::value::Scope;
use crate::{Context, Failure, Outcome, Result, Text, limits};

/// A statement that is about to run under `parent`.
pub(crate) struct Invocation<'a> {
    pub(crate) parent: &'a Context,
    pub(crate) statement: &'a Arc<Statement>,
    pub(crate) id: StepId,
    pub(crate) mode: Mode,
    pub(crate) scope: Scope,
    /// The name and item that a quantifier has bound.
    pub(crate) item: Option<(Text, Text)>,
    pub(crate) call: Call,
}

impl<'a> Invocation<'a> {
    pub(crate) fn new(parent: &'a Context, statement: &'a Arc<Statement>, id: StepId) -> Self {
        let mode = Mode { depth: parent.0.mode.depth + 1, ..parent.0.mode };
        Self { parent, statement, id, mode, scope: None, item: None, call: Call::Plain }
    }

    /// Boxed, since steps run steps.
    pub(crate) fn run(self) -> LocalFuture<'a> {
        Box::pin(self.run_in_place())
    }

    pub(super) async fn run_in_place(mut self) -> Result {
        let (world, statement, call) = (self.parent.world(), self.statement, self.call);
        let is_top_level = matches!(self.id, StepId::Top(_));
        world.journal.keep_pace(is_top_level);
        let arguments = waypoint::bind(&mut self);
        let cx = self.open(arguments.as_deref().unwrap_or_default());
        let mut result = arguments.map(drop).and_then(|()| may_run(&cx, statement, is_top_level));
        let has_hooks = is_top_level && result.is_ok() && !statement.is_prose() && !cx.registry().hooks.is_empty();
        if has_hooks {
            result = Box::pin(run_step_hooks(&cx, HookPoint::BeforeStep, None)).await;
        }
        if result.is_ok() {
            world.count_use(statement);
            result = match &statement.target {
                Target::Step(definition) | Target::Compound(definition, _) => {
                    guarded(&cx, definition.run.run(&cx)).await
                }
                Target::Waypoint(index, _) => Box::pin(waypoint::call(&cx, *index, call)).await,
                Target::Unmatched(failure, _) => Err(failure.clone()),
                Target::Prose | Target::FeatureHeading | Target::ScenarioHeading => Ok(()),
            };
            if !world.follow_ups.borrow().is_empty() {
                result = Box::pin(follow_up(&cx, statement, result)).await;
            }
        }
        let is_watched = result.is_err() || has_hooks || cx.is_diagnostic() || cx.options().checkpoint_every_step;
        if is_top_level && is_watched {
            result = Box::pin(wrap_up(&cx, result, has_hooks)).await;
        }
        cx.journal.finish(cx.node.clone(), result)
    }

    /// Starts the step's node. `arguments` are those of a waypoint that its text does not show.
    fn open(self, arguments: &[(Text, Text)]) -> Context {
        let Self { parent, statement, id, mode, scope, item, .. } = self;
        let bindings = item.iter().chain(arguments).map(|(name, value)| (name.clone().into(), value.clone().into()));
        let step =
            StepNode { statement: statement.clone(), id, bindings: bindings.collect(), has_item: item.is_some() };
        let mut node = parent.child(if statement.is_prose() { NodeKind::Prose(step) } else { NodeKind::Step(step) });
        node.speculative = mode.speculative;
        let frame = Frame::new(parent.world(), parent.journal.start(node));
        Frame { stepper: statement.stepper(), scope, mode, children: Cell::new(0), ..frame }.into()
    }
}

fn may_run(cx: &Context, statement: &Statement, is_top_level: bool) -> Result {
    if cx.options().interrupt.raised().is_some() && !cx.world().tearing_down.get() {
        return Err(interrupted());
    }
    if cx.0.mode.depth > limits::DEPTH {
        return Err(Failure::error(format!("steps are nested past the limit of {} levels", limits::DEPTH))
            .help("does a waypoint call itself without end?"));
    }
    if !is_top_level {
        // Waypoints and prose poll no stepper's code, and so would never notice an interruption.
        return cx.journal.take_interruption(None).map_or(Ok(()), Err);
    }
    let problem = cx.world().file.as_ref().and_then(|file| statement.problem(&file.waypoints));
    problem.map_or(Ok(()), |problem| Err(problem.clone()))
}

async fn run_step_hooks(cx: &Context, point: HookPoint, outcome: Option<Outcome>) -> Result {
    let tags = cx.test().map(|test| &test.tags[..]).unwrap_or_default();
    run_hooks(cx, &cx.registry().hooks_at(point, tags), outcome).await
}

/// Runs the `after every` statement of the step's stepper.
async fn follow_up(cx: &Context, step: &Statement, result: Result) -> Result {
    let follow_ups = cx.world().follow_ups.borrow().clone();
    let found = follow_ups.into_iter().find(|(stepper, _)| Some(*stepper) == step.stepper());
    let found = found.map(|(_, deferred)| deferred).filter(|deferred| deferred.statement.action() != step.action());
    let may_go_on = !cx.0.mode.following_up && result.as_ref().err().is_none_or(Failure::is_recoverable);
    let Some(statement) = found.filter(|_| may_go_on).map(|deferred| deferred.under(cx)) else { return result };
    let mut invocation = statement.invocation();
    invocation.mode.following_up = true;
    match invocation.run().await {
        Err(failure) if !failure.is_recoverable() => Err(failure),
        after => result.and(after),
    }
}

/// What follows a top-level step while it is still open: evidence, recorded state and hooks.
async fn wrap_up(cx: &Context, result: Result, has_hooks: bool) -> Result {
    let mut result = result.map_err(|failure| failure.arising_in(&cx.node));
    let outcome = Outcome::from(&result);
    let Some(step) = cx.statement().filter(|step| !step.is_prose()) else { return result };
    cx.journal.acknowledge_signal();
    let is_interrupted = cx.options().interrupt.raised().is_some();
    if outcome.status == Status::Failed && !is_interrupted {
        cx.gather_evidence().await;
    }
    if cx.options().checkpoint_every_step && result.is_ok() {
        result = cx.checkpoint(step.text.clone()).await;
    } else if cx.is_diagnostic() && !is_interrupted {
        if let Err(failure) = cx.record_state(None).await {
            cx.warn(format!("a stepper could not offer its state: {}", failure.message().expose()));
        }
    } else if outcome.status == Status::Failed {
        cx.record_variables(None);
    }
    if has_hooks {
        result = worse(result, run_step_hooks(cx, HookPoint::AfterStep, Some(outcome)).await);
    }
    result
}

/// The result of `first` and then its tear-down: the first failure counts, but a skip hides none.
pub(super) fn worse(first: Result, then: Result) -> Result {
    match (&first, &then) {
        (Err(skip), Err(failure)) if !skip.status().is_failure() && failure.status().is_failure() => then,
        _ => first.and(then),
    }
}
