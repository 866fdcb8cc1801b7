//! The builder that takes the place of cucumber-rs's own.

use std::ffi::OsString;
use std::fmt::Debug;
use std::panic::Location;
use std::path::Path;
use std::pin::pin;
use std::process::{ExitCode, Termination};
use std::sync::Arc;
use std::time::Duration;

use cucumber::codegen::{Regex, WorldInventory};
use cucumber::runner::basic::{AfterHookFn, BeforeHookFn};
use futures::channel::oneshot;
use futures::future::{self, Either};
use gherkin::{Feature, Rule, StepType};
use haibun::Runner;
use tokio::runtime::{Handle, RuntimeFlavor};

use crate::definition::Definition;
use crate::host::{Door, Filter, Host};
use crate::scenario::{AfterHook, BeforeHook, Hooks, Scenario};
use crate::stepper::{Glue, Seats};

/// Adds [`haibun`](WorldExt::haibun) to every `#[derive(World)]`.
pub trait WorldExt: WorldInventory + Debug {
    /// Like `World::cucumber`, for haibun's runner.
    fn haibun() -> Suite<Self> {
        let hooks = Hooks { before: None, after: None };
        Suite { hooks, setup: Setup { definitions: Definition::all(), filter: None, changes: Vec::new(), args: None } }
    }
}

impl<W: WorldInventory + Debug> WorldExt for W {}

/// A cucumber-rs suite on haibun's runner. Its methods have the names and take the closures of `cucumber::Cucumber`'s.
#[must_use = "a suite does nothing until it is run"]
pub struct Suite<W, B = BeforeHookFn<W>, A = AfterHookFn<W>> {
    hooks: Hooks<B, A>,
    setup: Setup<W>,
}

struct Setup<W> {
    definitions: Vec<Definition<W>>,
    filter: Option<Filter>,
    /// A runner stays on the thread that makes it, so it is these that travel.
    changes: Vec<Box<dyn FnOnce(Runner) -> Runner + Send>>,
    /// What stands in for the process's command line.
    args: Option<Vec<OsString>>,
}

impl<W: cucumber::World, B: BeforeHook<W>, A: AfterHook<W>> Suite<W, B, A> {
    /// Sets the hook that runs before each scenario.
    pub fn before<F: BeforeHook<W>>(self, hook: F) -> Suite<W, F, A> {
        Suite { hooks: Hooks { before: Some(hook), after: self.hooks.after }, setup: self.setup }
    }

    /// Sets the hook that runs after each scenario, whatever its result.
    pub fn after<F: AfterHook<W>>(self, hook: F) -> Suite<W, B, F> {
        Suite { hooks: Hooks { before: self.hooks.before, after: Some(hook) }, setup: self.setup }
    }

    /// Runs only the scenarios that `filter` accepts.
    pub fn filter(mut self, filter: impl Fn(&Feature, Option<&Rule>, &gherkin::Scenario) -> bool + 'static) -> Self {
        self.setup.filter = Some(Box::new(filter));
        self
    }

    /// Adds a `Given` step that has no attribute.
    #[track_caller]
    pub fn given(self, regex: Regex, function: cucumber::Step<W>) -> Self {
        self.step(StepType::Given, regex, function)
    }

    /// Adds a `When` step that has no attribute.
    #[track_caller]
    pub fn when(self, regex: Regex, function: cucumber::Step<W>) -> Self {
        self.step(StepType::When, regex, function)
    }

    /// Adds a `Then` step that has no attribute.
    #[track_caller]
    pub fn then(self, regex: Regex, function: cucumber::Step<W>) -> Self {
        self.step(StepType::Then, regex, function)
    }

    #[track_caller]
    fn step(mut self, kind: StepType, regex: Regex, function: cucumber::Step<W>) -> Self {
        let caller = Location::caller();
        let location = cucumber::step::Location { path: caller.file(), line: caller.line(), column: caller.column() };
        self.setup.definitions.push(Definition { kind, regex, location, function });
        self
    }

    /// Sets the default of `--jobs`. `None` is no limit.
    pub fn max_concurrent_scenarios(self, most: impl Into<Option<usize>>) -> Self {
        self.flag("--jobs", Some(most.into().unwrap_or(usize::MAX)))
    }

    /// Sets the default of `--retry`.
    pub fn retries(self, retries: impl Into<Option<usize>>) -> Self {
        self.flag("--retry", retries.into())
    }

    /// Sets the default of `--retry-after`.
    pub fn retry_after(self, wait: impl Into<Option<Duration>>) -> Self {
        self.flag("--retry-after", wait.into().map(|wait| format!("{}us", wait.as_micros())))
    }

    /// Sets the default of `--retry-tag-filter`.
    pub fn retry_filter(self, tags: impl Into<Option<gherkin::tagexpr::TagOperation>>) -> Self {
        self.flag("--retry-tag-filter", tags.into().as_ref().map(tag_expression))
    }

    /// Starts no scenario after one has failed.
    pub fn fail_fast(self) -> Self {
        self.runner(|runner| runner.args(["--fail-fast"]))
    }

    /// Changes nothing: here an undefined step always fails, unless its scenario is tagged `@allow.skipped`.
    pub fn fail_on_skipped(self) -> Self {
        self
    }

    /// Ignores the process's command line and leaves its signals alone, as a `#[test]` function must.
    pub fn with_default_cli(self) -> Self {
        self.with_args::<&str>([])
    }

    /// Like [`Suite::with_default_cli`], with arguments of your own.
    pub fn with_args<T: Into<OsString>>(mut self, args: impl IntoIterator<Item = T>) -> Self {
        self.setup.args = Some(args.into_iter().map(Into::into).collect());
        self
    }

    /// Sets up the runner itself, with more steppers, monitors or default flags.
    pub fn runner(mut self, change: impl FnOnce(Runner) -> Runner + Send + 'static) -> Self {
        self.setup.changes.push(Box::new(change));
        self
    }

    fn flag(self, name: &'static str, value: Option<impl ToString>) -> Self {
        let Some(value) = value.map(|value| value.to_string()) else { return self };
        self.runner(move |runner| runner.args([name, &value]))
    }

    /// Runs the features at `path`, unless the command line names others. Steps and hooks run on the awaiting task.
    pub async fn run(self, path: impl AsRef<Path>) -> Verdict {
        self.run_seated(path.as_ref(), |door, _| Box::new(move || door.seat())).await
    }

    /// Like [`Suite::run`], but each scenario has a thread, so synchronous steps run at the same time too.
    pub async fn run_in_parallel(self, path: impl AsRef<Path>) -> Verdict
    where
        B: Send + Sync,
        A: Send + Sync,
    {
        // Only a runtime with threads of its own is sure to be driven while the workers wait on it.
        let runtime = Handle::try_current().ok().filter(|it| it.runtime_flavor() == RuntimeFlavor::MultiThread);
        let suite = self.runner(|runner| runtime.into_iter().fold(runner, Runner::runtime));
        let seats = |_, hooks: &Arc<Hooks<B, A>>| -> Seats<W> {
            // What the hooks hold is dropped with this future, even if the runner never drops its steps.
            let hooks = Arc::downgrade(hooks);
            Box::new(move || Box::new(Scenario::new(hooks.upgrade().expect("the run's future is not dropped"))))
        };
        suite.run_seated(path.as_ref(), seats).await
    }

    /// Runs the features at `path`, and ends the process if the run fails.
    pub async fn run_and_exit(self, path: impl AsRef<Path>) {
        drop(self.run(path).await);
    }

    /// [`Suite::filter`], then [`Suite::run`].
    pub async fn filter_run(
        self,
        path: impl AsRef<Path>,
        filter: impl Fn(&Feature, Option<&Rule>, &gherkin::Scenario) -> bool + 'static,
    ) -> Verdict {
        self.filter(filter).run(path).await
    }

    /// [`Suite::filter`], then [`Suite::run_and_exit`].
    pub async fn filter_run_and_exit(
        self,
        path: impl AsRef<Path>,
        filter: impl Fn(&Feature, Option<&Rule>, &gherkin::Scenario) -> bool + 'static,
    ) {
        self.filter(filter).run_and_exit(path).await;
    }

    async fn run_seated(self, path: &Path, seats: impl FnOnce(Arc<Door<W>>, &Arc<Hooks<B, A>>) -> Seats<W>) -> Verdict {
        let (hooks, Setup { definitions, filter, changes, args }) = (Arc::new(self.hooks), self.setup);
        let (host, door) = Host::new();
        let glue = Arc::new(Glue::new(definitions, seats(door.clone(), &hooks)));
        let (has_before, has_after, has_filter) = (hooks.before.is_some(), hooks.after.is_some(), filter.is_some());
        let (path, (done, exit_code)) = (path.to_owned(), oneshot::channel());
        let owns_process = args.is_none();
        let run = move || {
            let mut runner = Runner::new().path(path).stepper_with(|steps| glue.declare(steps, has_before, has_after));
            if has_filter {
                let door = door.clone();
                runner = runner.filter(move |test| door.admits(glue.trees.place(test)));
            }
            let runner = changes.into_iter().fold(runner, |runner, change| change(runner));
            let exit_code = match args {
                Some(args) => runner.run(args),
                None => with_tags_from_environment(runner).main_with(std::env::args_os().skip(1)),
            };
            if door.is_stuck() {
                std::process::exit(exit_code.max(1).into());
            }
            _ = done.send(exit_code);
        };
        let runner = std::thread::Builder::new().name("haibun".into()).stack_size(STACK_BYTES);
        runner.spawn(run).expect("a thread can be started");
        let exit_code = match future::select(pin!(host.serve(&hooks, filter)), exit_code).await {
            Either::Left(((), exit_code)) => exit_code.await,
            Either::Right((exit_code, _)) => exit_code,
        };
        Verdict { exit_code: exit_code.expect("the runner does not panic"), owns_process }
    }
}

/// As much as the main thread has, where a runner usually is.
const STACK_BYTES: usize = 8 << 20;

fn with_tags_from_environment(runner: Runner) -> Runner {
    let tags = std::env::var_os("CUCUMBER_FILTER_TAGS").filter(|tags| !tags.is_empty());
    tags.into_iter().fold(runner, |runner, tags| runner.args(["--tags".into(), tags]))
}

fn tag_expression(operation: &gherkin::tagexpr::TagOperation) -> String {
    use gherkin::tagexpr::TagOperation::{And, Not, Or, Tag};
    match operation {
        And(left, right) => format!("({} and {})", tag_expression(left), tag_expression(right)),
        Or(left, right) => format!("({} or {})", tag_expression(left), tag_expression(right)),
        Not(inner) => format!("(not {})", tag_expression(inner)),
        Tag(name) => format!("@{}", name.replace('\\', r"\\").replace('(', r"\(").replace(')', r"\)")),
    }
}

/// How a run ended. Return it from `main`.
///
/// A failure cannot be lost: if it is dropped unread, it ends the process with the run's exit code; or, after
/// [`Suite::with_default_cli`] or [`Suite::with_args`], it panics.
#[derive(Debug)]
pub struct Verdict {
    exit_code: u8,
    owns_process: bool,
}

impl Verdict {
    /// The exit code, which is now yours to act on.
    #[must_use = "it is the verdict"]
    pub fn exit_code(mut self) -> u8 {
        std::mem::take(&mut self.exit_code)
    }
}

impl Termination for Verdict {
    fn report(self) -> ExitCode {
        self.exit_code().into()
    }
}

impl Drop for Verdict {
    fn drop(&mut self) {
        if self.exit_code != 0 && !std::thread::panicking() {
            assert!(self.owns_process, "the run failed with exit code {}", self.exit_code);
            std::process::exit(self.exit_code.into());
        }
    }
}
