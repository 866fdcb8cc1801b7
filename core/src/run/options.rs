//! How a plan is to be run.

use std::any::Any;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use indexmap::IndexMap;

use super::lock;
use crate::event::{Level, Timestamp, TracePolicy};
use crate::plan::Test;
use crate::syntax::TagExpression;
use crate::{Failure, Masked, Text};

/// Decides whether a test's failure is forgiven, as by a quarantine. It is never asked about an undefined step.
pub type Forgive = Box<dyn Fn(&Test, &Failure) -> bool + Send + Sync>;

/// How a plan is to be run.
pub struct Options {
    /// The run's name.
    pub name: Masked,
    /// The profile in use, for reports.
    pub profile: Option<String>,
    /// How many units may run at once. By default 64 scenarios do, and a narrative runs alone.
    pub jobs: Option<usize>,
    /// The address space that the workers' stacks may take together, if that is scarce.
    pub stack_budget: Option<usize>,
    /// Whether the first unforgiven failure keeps later tests from starting.
    pub fail_fast: bool,
    /// Whether steps are only matched.
    pub dry_run: bool,
    /// Whether a run in which no step passes may still succeed.
    pub may_check_nothing: bool,
    /// The time allowed to one step or hook.
    pub step_timeout: Duration,
    /// The time after which `until` gives up.
    pub until_timeout: Duration,
    /// A sleep after each top-level step.
    pub step_delay: Duration,
    /// The least level of message that is kept.
    pub log_level: Level,
    /// Retries, after which a pass forgives.
    pub retry: Retry,
    /// Diagnostic reruns, which change no verdict.
    pub rerun: Option<Rerun>,
    /// The quarantine.
    pub forgive: Option<Forgive>,
    /// Whether each top-level step is a checkpoint.
    pub checkpoint_every_step: bool,
    /// How the run maps onto traces.
    pub trace: TracePolicy,
    /// The entries that steps read as `$NAME$`.
    pub environment: IndexMap<Text, Text>,
    /// Steppers' settings, by the names of their variables.
    pub settings: HashMap<String, String>,
    /// A folder whose files make `@serial` and `@lock` hold between processes.
    pub lock_folder: Option<PathBuf>,
    /// What steps reach through `Context::shared`.
    pub resources: Resources,
    /// The way to stop the run early.
    pub interrupt: Interrupt,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            name: "haibun".into(),
            profile: None,
            jobs: None,
            stack_budget: None,
            fail_fast: false,
            dry_run: false,
            may_check_nothing: false,
            step_timeout: Duration::from_secs(300),
            until_timeout: Duration::from_secs(30),
            step_delay: Duration::ZERO,
            log_level: Level::default(),
            retry: Retry::default(),
            rerun: None,
            forgive: None,
            checkpoint_every_step: false,
            trace: TracePolicy::default(),
            environment: IndexMap::new(),
            settings: HashMap::new(),
            lock_folder: None,
            resources: Resources::default(),
            interrupt: Interrupt::default(),
        }
    }
}

/// When a failed test is tried again.
#[derive(Clone, Debug, Default)]
pub struct Retry {
    /// How many times, where no `@retry(N)` says.
    pub count: Option<u32>,
    /// The wait before each, where no tag says.
    pub after: Duration,
    /// The tests that it applies to, beside those tagged `@retry`.
    pub tags: Option<TagExpression>,
    /// Whether a test that passes only on a retry still fails the run.
    pub fail_on_flaky: bool,
}

impl Retry {
    /// The number of retries for `test`, and the wait before each.
    pub fn allowed_to(&self, test: &Test) -> (u32, Duration) {
        match (test.controls.retry, &self.tags) {
            (Some((count, after)), _) => (count.or(self.count).unwrap_or(1), after.unwrap_or(self.after)),
            (None, Some(tags)) if tags.matches(&test.tags) => (self.count.unwrap_or(1), self.after),
            (None, Some(_)) => (0, self.after),
            (None, None) => (self.count.unwrap_or(0), self.after),
        }
    }
}

/// How failed tests are run again after the main run, to explain them.
#[derive(Clone, Debug)]
pub struct Rerun {
    /// How many times a test that keeps failing is rerun.
    pub attempts: u32,
    /// The least level of message that is kept.
    pub log_level: Level,
    /// Whether steppers attach whole bodies and output.
    pub collect_payloads: bool,
    /// The most tests that are rerun.
    pub max_tests: usize,
    /// The time after which no rerun starts. By default half the main run's, and at least a minute.
    pub max_time: Option<Duration>,
}

impl Default for Rerun {
    fn default() -> Self {
        Self { attempts: 1, log_level: Level::Debug, collect_payloads: true, max_tests: 20, max_time: None }
    }
}

/// At most one value of each type, for all tests to share.
#[derive(Default)]
pub struct Resources(Mutex<Vec<Arc<dyn Any + Send + Sync>>>);

impl Resources {
    /// Provides the value of its type.
    pub fn insert<T: Send + Sync + 'static>(&mut self, value: T) {
        lock(&self.0).insert(0, Arc::new(value));
    }

    pub(crate) fn get<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut values = lock(&self.0);
        values.iter().find(|value| value.is::<T>()).and_then(|value| value.clone().downcast().ok()).unwrap_or_else(
            || {
                let value = Arc::new(T::default());
                values.push(value.clone());
                value
            },
        )
    }

    /// Drops the values, last first.
    pub(super) fn clear(&self) {
        let values = std::mem::take(&mut *lock(&self.0));
        values.into_iter().rev().for_each(drop);
    }
}

/// Stops a run as a signal would: steps are cancelled, clean-up gets a few seconds, and the reports are whole.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<OnceLock<(u8, Timestamp)>>);

impl Interrupt {
    /// Stops the run, which ends with `exit_code`.
    pub fn raise(&self, exit_code: u8) {
        self.0.get_or_init(|| (exit_code, Timestamp::now()));
    }

    /// The exit code and the time, once it is raised.
    pub fn raised(&self) -> Option<(u8, Timestamp)> {
        self.0.get().copied()
    }
}
