//! The stepper that stands for a `World`.

use std::sync::Arc;

use cucumber::World;
use cucumber::event::{ScenarioFinished, StepError};
use cucumber::step::AmbiguousMatchError;
use haibun_core::event::NodeKind;
use haibun_core::{Captures, Context, FailureKind, Outcome, Result, Stepper, Steps, async_trait};

use crate::definition::Definition;
use crate::scenario::{AfterHook, BeforeHook, Call, Ending, Scenario};
use crate::tree::{Placed, Trees};

/// Where one scenario's `World` lives: on its worker, or with the host.
#[async_trait(?Send)]
pub(crate) trait Seat<W> {
    async fn call(&mut self, cx: &Context, call: Call<W>) -> Result;
}

#[async_trait(?Send)]
impl<W: World, B: BeforeHook<W>, A: AfterHook<W>> Seat<W> for Scenario<W, B, A> {
    async fn call(&mut self, cx: &Context, call: Call<W>) -> Result {
        self.perform(cx, call).await
    }
}

pub(crate) type Seats<W> = Box<dyn Fn() -> Box<dyn Seat<W>> + Send + Sync>;

pub(crate) struct Bridge<W>(Option<Box<dyn Seat<W>>>);

#[async_trait(?Send)]
impl<W: World> Stepper for Bridge<W> {
    const NAME: &'static str = "Cucumber";

    fn steps(_: &mut Steps<Self>) {}

    async fn start(_: &Context) -> Result<Self> {
        Ok(Self(None))
    }

    async fn end(&mut self, cx: &Context) -> Result {
        let Some(seat) = &mut self.0 else { return Ok(()) };
        seat.call(cx, Call::End).await
    }
}

/// What all scenarios share.
pub(crate) struct Glue<W> {
    definitions: Vec<Arc<Definition<W>>>,
    seats: Seats<W>,
    pub(crate) trees: Trees,
}

impl<W: World> Glue<W> {
    pub(crate) fn new(definitions: Vec<Definition<W>>, seats: Seats<W>) -> Self {
        Self { definitions: definitions.into_iter().map(Arc::new).collect(), seats, trees: Trees::default() }
    }

    pub(crate) fn declare(self: &Arc<Self>, steps: &mut Steps<Bridge<W>>, has_before: bool, has_after: bool) {
        for definition in &self.definitions {
            let (glue, own) = (self.clone(), definition.clone());
            definition.declare(steps, async move |bridge: &mut Bridge<W>, cx: Context, _: Captures| {
                glue.call(bridge, &cx, Call::Step(own.function, Box::new(own.arguments(&cx)?))).await
            });
        }
        if has_before {
            let glue = self.clone();
            steps.before_scenario(async move |bridge: &mut Bridge<W>, cx: Context| {
                glue.call(bridge, &cx, Call::Before(glue.place(&cx))).await
            });
        }
        if has_after {
            let glue = self.clone();
            steps.after_scenario(async move |bridge: &mut Bridge<W>, cx: Context, outcome: Outcome| {
                glue.call(bridge, &cx, Call::After(glue.place(&cx), glue.ending(outcome))).await
            });
        }
    }

    async fn call(&self, bridge: &mut Bridge<W>, cx: &Context, call: Call<W>) -> Result {
        bridge.0.get_or_insert_with(&self.seats).call(cx, call).await
    }

    /// In a narrative, the scenario may be an earlier one than the test that is being tried.
    fn place(&self, cx: &Context) -> Placed {
        let scenario = cx.node().ancestry().find_map(|node| match &node.kind {
            NodeKind::Scenario(test) => Some(test),
            _ => None,
        });
        self.trees.place(scenario.or(cx.test()).expect("a scenario's hook runs in a test"))
    }

    fn ending(&self, outcome: Outcome) -> Ending {
        let Some(failure) = outcome.failure else { return Box::new(|| ScenarioFinished::StepPassed) };
        let statement = failure.origin().and_then(|node| node.step()).map(|step| &step.statement);
        let declared = statement.map(|statement| statement.definitions()).unwrap_or_default();
        let mut matched = self.definitions.iter().filter(|own| declared.iter().any(|it| own.is_declared_as(it)));
        let message = failure.message().expose().to_string();
        match (failure.kind(), statement) {
            (FailureKind::Undefined | FailureKind::Skip, _) => Box::new(|| ScenarioFinished::StepSkipped),
            (FailureKind::Ambiguous, _) => {
                let possible_matches = matched.map(|own| (own.regex.clone().into(), Some(own.location))).collect();
                let error = AmbiguousMatchError { possible_matches };
                Box::new(|| ScenarioFinished::StepFailed(None, None, StepError::AmbiguousMatch(error)))
            }
            (_, None) => Box::new(|| ScenarioFinished::BeforeHookFailed(Arc::new(message))),
            (_, Some(statement)) => {
                let found = matched.next().map(|own| {
                    let mut captures = own.regex.capture_locations();
                    own.regex.captures_read(&mut captures, statement.text.expose());
                    (captures, own.location)
                });
                let (captures, location) = found.unzip();
                Box::new(move || ScenarioFinished::StepFailed(captures, location, StepError::Panic(Arc::new(message))))
            }
        }
    }
}
