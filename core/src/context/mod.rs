//! What a running step can reach.

mod reporter;
mod statement;
mod steppers;
mod world;

use std::cell::Cell;
use std::fmt::Display;
use std::ops::Deref;
use std::rc::Rc;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use crate::event::{Node, NodeKind, SpanContext};
use crate::plan::{self, FeatureFile, Test};
use crate::run::{Cleanup, Options};
use crate::stepper::{Observation, Registry, Setting};
use crate::syntax::StepArgument;
use crate::value::Scope;
use crate::{Arg, Failure, Outcome, Result, Text, closest};
pub use reporter::{Reporter, Span, SpanOptions};
pub use statement::Statement;
pub use steppers::Lease;
pub(crate) use world::{Deferred, World};

/// A running step or hook: its test's variables, the run's settings, and through [`Reporter`] its logs, attachments and
/// spans. Cloning is cheap.
#[derive(Clone)]
pub struct Context(pub(crate) Rc<Frame>);

pub(crate) struct Frame {
    pub(crate) world: Rc<World>,
    pub(crate) reporter: Reporter,
    /// The stepper whose code is running.
    pub(crate) stepper: Option<&'static str>,
    pub(crate) scope: Scope,
    pub(crate) mode: Mode,
    /// For an after-hook, how things went.
    pub(crate) outcome: Option<Outcome>,
    /// How many steps have started under this one.
    pub(crate) children: Cell<u32>,
}

/// What a step inherits from the steps around it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mode {
    pub(crate) depth: u32,
    pub(crate) speculative: bool,
    pub(crate) polling: bool,
    /// Whether it is part of an `after every` statement, which sets off no other.
    pub(crate) following_up: bool,
    pub(crate) for_whole_run: bool,
}

impl Deref for Context {
    type Target = Reporter;

    fn deref(&self) -> &Reporter {
        &self.0.reporter
    }
}

impl Frame {
    /// The frame of a node that is no step.
    pub(crate) fn new(world: &Rc<World>, node: Arc<Node>) -> Self {
        let (reporter, world) = (Reporter { journal: world.journal.clone(), node }, world.clone());
        Self {
            world,
            reporter,
            stepper: None,
            scope: None,
            mode: Mode::default(),
            outcome: None,
            children: Cell::new(0),
        }
    }
}

impl From<Frame> for Context {
    fn from(frame: Frame) -> Self {
        Self(Rc::new(frame))
    }
}

impl Context {
    pub(crate) fn world(&self) -> &Rc<World> {
        &self.0.world
    }

    pub(crate) fn options(&self) -> &Options {
        &self.journal.run.options
    }

    pub(crate) fn scope(&self) -> &Scope {
        &self.0.scope
    }

    pub(crate) fn outcome(&self) -> Option<Outcome> {
        self.0.outcome.clone()
    }

    /// The same place in the run, for another stepper's code.
    pub(crate) fn for_stepper(&self, stepper: &'static str) -> Self {
        Frame { stepper: Some(stepper), mode: self.0.mode, ..Frame::new(self.world(), self.node.clone()) }.into()
    }

    /// The running step, as it was matched.
    pub fn statement(&self) -> Option<&Arc<plan::Statement>> {
        self.node.step().map(|step| &step.statement)
    }

    pub(crate) fn step_argument(&self) -> Option<&StepArgument> {
        self.statement()?.argument()
    }

    /// Reads `text` as if it stood in a placeholder of this step: a table's cell, or a word of a command line.
    pub fn arg_from(&self, text: impl Into<Text>) -> Arg {
        Arg::detached(self, text.into())
    }

    /// The test that is being tried. Hooks around a run or a feature have none.
    pub fn test(&self) -> Option<&Arc<Test>> {
        self.node.attempt().map(|attempt| &attempt.test)
    }

    /// The file that is running. Hooks around a run have none.
    pub fn file(&self) -> Option<&Arc<FeatureFile>> {
        self.node.ancestry().find_map(|node| if let NodeKind::Feature(file) = &node.kind { Some(file) } else { None })
    }

    /// The steppers of the run.
    pub fn registry(&self) -> &Registry {
        &self.plan().registry
    }

    /// The tests of the run.
    pub fn plan(&self) -> &plan::Plan {
        &self.journal.run.plan
    }

    /// Whether a failure of this step is only an answer to a step around it.
    pub fn is_speculative(&self) -> bool {
        self.0.mode.speculative
    }

    /// Whether this step is under `until`, and so will be tried again.
    pub fn is_polling(&self) -> bool {
        self.0.mode.polling
    }

    /// Whether this step is under `once per run`, so that what it starts should outlive its test.
    pub fn is_once_per_run(&self) -> bool {
        self.0.mode.for_whole_run
    }

    /// Whether this is a diagnostic rerun that collects whole bodies and output.
    pub fn collects_payloads(&self) -> bool {
        self.node.diagnostic && self.options().rerun.as_ref().is_some_and(|rerun| rerun.collect_payloads)
    }

    /// How long a step that waits for something should keep trying.
    pub fn until_timeout(&self) -> Duration {
        self.test().and_then(|test| test.controls.until_timeout).unwrap_or(self.options().until_timeout)
    }

    /// The value of a setting.
    pub fn setting<T: FromStr<Err: Display>>(&self, setting: Setting<T>) -> Result<T> {
        self.setting_if_set(setting)?.ok_or_else(|| {
            let variable = setting.info.variable(self.0.stepper.unwrap_or_default());
            Failure::error(format!("{variable} is not set")).help(setting.info.about)
        })
    }

    /// The value of a setting that may have none.
    pub fn setting_if_set<T: FromStr<Err: Display>>(&self, Setting { info, .. }: Setting<T>) -> Result<Option<T>> {
        let owners = self.registry().steppers.iter();
        let owners = owners.filter(|owner| owner.settings.iter().any(|s| (s.name, s.about) == (info.name, info.about)));
        let Some(owner) = owners.max_by_key(|owner| Some(owner.name) == self.0.stepper) else {
            return Err(Failure::error(format!("the setting {} is not declared", info.name))
                .help("pass it to `steps.setting(...)`"));
        };
        let variable = info.variable(owner.name);
        let text = self.options().settings.get(&variable).map(String::as_str).or(info.default);
        text.map(|text| text.parse().map_err(|error| Failure::error(format!("{variable}: {error}")))).transpose()
    }

    /// The run's one `T`, for what tests share: a connection pool, a server. It is dropped when the run ends.
    pub fn shared<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        self.options().resources.get()
    }

    /// Waits without the time counting against the step: for a turn at something that tests share.
    pub async fn untimed<T>(&self, wait: impl Future<Output = T>) -> T {
        let _paused = self.journal.pause();
        wait.await
    }

    /// The time that has passed, less that spent waiting for monitors. Deadlines of compound steps are taken from it.
    pub fn clock(&self) -> Duration {
        self.journal.clock()
    }

    /// Runs `clean_up` if the test is abandoned, as when a step blocks past its time, or if the process must exit.
    /// Dropping the result runs it too, so that it runs exactly once.
    pub fn clean_up(&self, clean_up: impl FnOnce() + Send + 'static) -> Cleanup {
        self.journal.keep(Cleanup::new(clean_up))
    }

    /// Reports under the running scenario and not this step: for a span that a later step ends.
    pub fn scenario_reporter(&self) -> Reporter {
        let mut node = &self.node;
        while let (Some(parent), NodeKind::Step(_) | NodeKind::Prose(_) | NodeKind::Hook(_)) =
            (&node.parent, &node.kind)
        {
            node = parent;
        }
        Reporter { journal: self.journal.clone(), node: node.clone() }
    }

    /// Each span whose context was passed on since this state began, with the reporter of the node that passed it.
    pub fn contexts_passed_on(&self) -> Vec<(SpanContext, Reporter)> {
        let reporter = |node: Arc<Node>| (node.context, Reporter { journal: self.journal.clone(), node });
        self.journal.passed_on().into_iter().map(reporter).collect()
    }

    /// Whether any test or hook of the run has passed on the context of this span.
    pub fn was_passed_on(&self, span: crate::event::SpanId) -> bool {
        crate::run::lock(&self.journal.run.passed_on).contains(&span)
    }

    /// Whether a signal is stopping the run, so that clean-up should wait for nothing.
    pub fn is_interrupted(&self) -> bool {
        self.options().interrupt.raised().is_some()
    }

    /// Has the summary mention something about this step, once, with its place.
    pub fn note(&self, note: impl Display) {
        let place = self.node.place().map_or_else(String::new, |place| format!("{place}: "));
        self.journal.run.note(format!("{place}{note}").into());
    }

    /// Sleeps for `delay` after each top-level step from now on.
    pub fn set_step_delay(&self, delay: Duration) {
        self.world().step_delay.set(delay);
    }

    /// How often each stepper's actions have run with this state.
    pub fn step_usage(&self) -> Vec<(&'static str, String, u32)> {
        let usage = self.world().usage.borrow();
        let named =
            |(step, count): &(Arc<plan::Statement>, u32)| Some((step.stepper()?, step.action()?.into(), *count));
        usage.iter().filter_map(named).collect()
    }

    /// What the source `name` has seen. An unknown source is an error, never just false.
    pub async fn observe(&self, name: &str) -> Result<Vec<Observation>> {
        let mut sources =
            self.registry().sources.iter().filter(|(known, _)| known.eq_ignore_ascii_case(name)).peekable();
        if sources.peek().is_none() {
            let help = match closest(name, self.registry().source_names()) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("the sources are: {}", self.registry().source_names().collect::<Vec<_>>().join(", ")),
            };
            return Err(Failure::error(format!("there is no observation source `{name}`")).help(help));
        }
        let mut observations = Vec::new();
        for (_, source) in sources {
            observations.extend(source.run(self).await?);
        }
        Ok(observations)
    }
}
