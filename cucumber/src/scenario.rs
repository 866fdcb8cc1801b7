//! One scenario's `World`, and the only place where the suite's steps and hooks are called.

use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

use cucumber::codegen::LocalBoxFuture;
use cucumber::event::ScenarioFinished;
use cucumber::{World, step};
use gherkin::{Feature, Rule};
use haibun_core::{Failure, FailureKind, Reporter, Result};

use crate::tree::Placed;

/// A closure that cucumber-rs's `before` takes.
pub trait BeforeHook<W>:
    for<'a> Fn(&'a Feature, Option<&'a Rule>, &'a gherkin::Scenario, &'a mut W) -> LocalBoxFuture<'a, ()> + 'static
{
}

impl<W, F> BeforeHook<W> for F where
    F: for<'a> Fn(&'a Feature, Option<&'a Rule>, &'a gherkin::Scenario, &'a mut W) -> LocalBoxFuture<'a, ()> + 'static
{
}

/// A closure that cucumber-rs's `after` takes.
pub trait AfterHook<W>:
    for<'a> Fn(
        &'a Feature,
        Option<&'a Rule>,
        &'a gherkin::Scenario,
        &'a ScenarioFinished,
        Option<&'a mut W>,
    ) -> LocalBoxFuture<'a, ()>
    + 'static
{
}

impl<W, F> AfterHook<W> for F where
    F: for<'a> Fn(
            &'a Feature,
            Option<&'a Rule>,
            &'a gherkin::Scenario,
            &'a ScenarioFinished,
            Option<&'a mut W>,
        ) -> LocalBoxFuture<'a, ()>
        + 'static
{
}

pub(crate) struct Hooks<B, A> {
    pub(crate) before: Option<B>,
    pub(crate) after: Option<A>,
}

/// A `ScenarioFinished` is not `Send`, so it is made where the hook runs.
pub(crate) type Ending = Box<dyn FnOnce() -> ScenarioFinished + Send>;

pub(crate) enum Call<W> {
    Before(Placed),
    Step(cucumber::Step<W>, Box<step::Context>),
    After(Placed, Ending),
    /// Drops the `World`, while a panic can still fail its test and its locks are still held.
    End,
}

pub(crate) struct Scenario<W, B, A> {
    world: Option<W>,
    hooks: Arc<Hooks<B, A>>,
}

impl<W: World, B: BeforeHook<W>, A: AfterHook<W>> Scenario<W, B, A> {
    pub(crate) fn new(hooks: Arc<Hooks<B, A>>) -> Self {
        Self { world: None, hooks }
    }

    pub(crate) async fn perform(&mut self, reporter: &Reporter, call: Call<W>) -> Result {
        if self.world.is_none() && matches!(call, Call::Before(_) | Call::Step(..)) {
            let made = guarded(reporter, async { W::new().await }).await;
            let made = made.and_then(|made| made.map_err(|error| Failure::error(error.to_string())));
            self.world = Some(made.map_err(|failure| failure.context("cannot make the World"))?);
        }
        guarded(reporter, self.obey(call)).await.map_err(ordinary)
    }

    async fn obey(&mut self, call: Call<W>) {
        match (call, self.world.as_mut(), &*self.hooks) {
            (Call::Before(placed), Some(world), Hooks { before: Some(before), .. }) => {
                let (feature, rule, scenario) = placed.parts();
                before(feature, rule, scenario, world).await;
            }
            (Call::Step(function, arguments), Some(world), _) => function(world, *arguments).await,
            (Call::After(placed, ending), world, Hooks { after: Some(after), .. }) => {
                let (feature, rule, scenario) = placed.parts();
                after(feature, rule, scenario, &ending(), world).await;
            }
            (Call::End, ..) => self.world = None,
            _ => unreachable!("only a hook that exists is called, and the World is made first"),
        }
    }
}

async fn guarded<T>(reporter: &Reporter, work: impl Future<Output = T>) -> Result<T> {
    let mut work = pin!(work);
    std::future::poll_fn(|task| match reporter.enter(|| work.as_mut().poll(task)) {
        Ok(polled) => polled.map(Ok),
        Err(panic) => Poll::Ready(Err(panic)),
    })
    .await
}

/// A panic is how such a step says "false". The generated code also panics, in these words, on an argument that does
/// not parse: then nothing was checked, and `not` must not pass.
pub(crate) fn ordinary(panic: Failure) -> Failure {
    let message = panic.message().expose();
    let is_unparsed = message.starts_with("Failed to parse element at ")
        || message.split_once(' ').is_some_and(|(_, rest)| rest.starts_with("can not be parsed to "));
    panic.as_kind(if is_unparsed { FailureKind::Error } else { FailureKind::False })
}
