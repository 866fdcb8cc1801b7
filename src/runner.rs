//! A user's way in: steppers and monitors, and then the command line.

use std::ffi::OsString;
use std::process::ExitCode;

use haibun_core::plan::Test;
use haibun_core::stepper::{Origin, RegistryBuilder};
use haibun_core::{Monitor, Stepper, Steps};

use crate::{cli, commands};

type Filter = Box<dyn FnMut(&Test) -> bool>;

/// A test runner with the whole `haibun` command line.
pub struct Runner {
    pub(crate) steppers: RegistryBuilder,
    pub(crate) monitors: Vec<Box<dyn Monitor>>,
    pub(crate) reviewers: Vec<Box<dyn haibun_reports::Reviewer>>,
    pub(crate) default_args: Vec<OsString>,
    pub(crate) default_paths: Vec<String>,
    pub(crate) filter: Option<Filter>,
    pub(crate) runtime: Option<tokio::runtime::Handle>,
    pub(crate) captures_tracing: bool,
    /// Whether it owns the process, and so handles signals and guards the exit code.
    pub(crate) is_main: bool,
}

impl Default for Runner {
    fn default() -> Self {
        Self::new()
    }
}

impl Runner {
    /// A runner with the core steps.
    pub fn new() -> Self {
        let mut steppers = RegistryBuilder::default();
        haibun_steppers::register(&mut steppers);
        Self {
            steppers,
            monitors: Vec::new(),
            reviewers: Vec::new(),
            default_args: Vec::new(),
            default_paths: Vec::new(),
            filter: None,
            runtime: None,
            captures_tracing: true,
            is_main: false,
        }
    }

    /// Adds the stepper `S`.
    pub fn stepper<S: Stepper>(self) -> Self {
        self.stepper_with::<S>(|_| {})
    }

    /// Adds the stepper `S`, and to it steps and hooks that close over values of your own.
    pub fn stepper_with<S: Stepper>(mut self, more: impl FnOnce(&mut Steps<S>)) -> Self {
        self.steppers.add_with(Origin::User, more);
        self
    }

    /// Adds a monitor, which sees every event.
    pub fn monitor(mut self, monitor: impl Monitor + 'static) -> Self {
        self.monitors.push(Box::new(monitor));
        self
    }

    /// Adds flags of `haibun run`, such as `["--with-steppers", "http"]`. The real command line overrides them.
    pub fn args(mut self, args: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.default_args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Adds a file, folder or base to run when the command line names none.
    pub fn path(mut self, path: impl AsRef<std::path::Path>) -> Self {
        self.default_paths.push(path.as_ref().display().to_string());
        self
    }

    /// Runs only the tests that `wanted` accepts, of those that the command line selects.
    pub fn filter(mut self, wanted: impl FnMut(&Test) -> bool + 'static) -> Self {
        self.filter = Some(Box::new(wanted));
        self
    }

    /// Turns diagnostic reruns on or off, as `--rerun` and `--no-rerun` do.
    pub fn rerun(self, on: bool) -> Self {
        self.args([if on { "--rerun" } else { "--no-rerun" }])
    }

    /// Exports the run as one trace with spans down to `level`, as `--otel-traces` does.
    #[cfg(feature = "otel")]
    pub fn otel_traces(self, level: crate::OtelLevel) -> Self {
        self.args(["--otel-traces".into(), format!("{level:?}")])
    }

    /// Chooses what starts a trace, as `--otel-root` does.
    #[cfg(feature = "otel")]
    pub fn otel_root(self, root: crate::OtelRoot) -> Self {
        self.args(["--otel-root".into(), format!("{root:?}")])
    }

    /// Whether `tracing` and `log` records join the run; they do by default. Turn it off if a step or hook installs a
    /// subscriber or logger of its own.
    pub fn capture_tracing(self, on: bool) -> Self {
        Self { captures_tracing: on, ..self }
    }

    /// Runs steps on a multi-threaded runtime of yours, such as the one that made a connection pool.
    pub fn runtime(self, runtime: tokio::runtime::Handle) -> Self {
        Self { runtime: Some(runtime), ..self }
    }

    /// Does what the process's command line says. SIGINT and SIGTERM end the run in good order.
    #[must_use = "return it from `main`, or a failed run exits with 0"]
    pub fn main(self) -> ExitCode {
        self.main_with(std::env::args_os().skip(1)).into()
    }

    /// Like [`Runner::main`], with other arguments, and with the exit code as a number.
    #[must_use = "it is the verdict"]
    pub fn main_with(self, args: impl IntoIterator<Item: Into<OsString>>) -> u8 {
        Self { is_main: true, ..self }.run(crate::libtest::mark(args))
    }

    /// Does what `args` say, which lack the program's name, and gives the exit code. It leaves signals alone.
    #[must_use = "it is the verdict"]
    pub fn run(self, args: impl IntoIterator<Item: Into<OsString>>) -> u8 {
        match cli::parse(&self.default_args, args.into_iter().map(Into::into).collect()) {
            Ok(command) => commands::perform(command, self),
            Err(usage) => commands::show_usage(&usage),
        }
    }
}
