//! What planning produces: tests whose statements are already matched.

use std::sync::Arc;
use std::time::Duration;

use super::Statement;
use crate::stepper::Registry;
use crate::syntax::Dialect;
use crate::{Masked, Place, Text};

/// The tests of a run, in the order in which they start.
#[derive(Debug, Default)]
pub struct Plan {
    /// The steps and hooks that they were matched against.
    pub registry: Arc<Registry>,
    /// Every file that was selected by its path, even one without tests.
    pub files: Vec<Arc<FeatureFile>>,
    /// The work, in pieces that run apart from each other.
    pub units: Vec<Unit>,
    /// What the summary should mention, such as files that were left out.
    pub notes: Vec<Masked>,
}

impl Plan {
    /// The selected tests.
    pub fn tests(&self) -> impl Iterator<Item = &Arc<Test>> {
        self.units.iter().flat_map(Unit::tests)
    }
}

/// A heading's name and place.
#[derive(Clone, Debug)]
pub struct Title {
    /// The name. A file without a `Feature:` heading is named by its path.
    pub name: Masked,
    /// The heading; for an outline, the example's row.
    pub place: Place,
}

/// A feature file.
#[derive(Debug)]
pub struct FeatureFile {
    /// Its name, and through the place its source.
    pub title: Title,
    /// Its path from its base, with `/`: the same from any working directory, on any machine.
    pub key: String,
    /// Its number among all the files of its base or path, from 1.
    pub number: u32,
    /// Its dialect.
    pub dialect: Dialect,
    /// The tags of its feature.
    pub tags: Vec<Text>,
    pub(crate) waypoints: Vec<super::Waypoint>,
}

/// What passes or fails: a scenario, a row of examples, or a narrative without scenarios.
#[derive(Debug)]
pub struct Test {
    /// Its unique name, which stays the same when lines move: `features/cart.feature::Pay`. It holds no secret.
    pub id: String,
    /// Its name and place.
    pub title: Title,
    /// Its file.
    pub file: Arc<FeatureFile>,
    /// Its rule.
    pub rule: Option<Arc<Title>>,
    /// Its index among its file's tests, which in Gherkin are the pickles.
    pub index: usize,
    /// Its own and inherited tags, each with its `@`.
    pub tags: Vec<Text>,
    /// What its tags ask of the runner.
    pub controls: Controls,
    /// Its top-level steps, backgrounds first. In a narrative, prose too.
    pub steps: Vec<Line>,
    /// In a narrative, the lines between the scenario before it and its own heading.
    pub(crate) lead_in: Vec<Line>,
    /// In a narrative's last test, the lines after a closing `Feature:` heading.
    pub(crate) lead_out: Vec<Line>,
    /// Whether it has a `Scenario:` heading.
    pub(crate) has_heading: bool,
    /// The lines that select it through `PATH:LINE`, beside its title's.
    pub(crate) lines: Vec<std::ops::RangeInclusive<u32>>,
}

/// A top-level statement and its number.
#[derive(Clone, Debug)]
pub struct Line {
    /// The statement.
    pub statement: Arc<Statement>,
    pub(crate) id: [u32; 3],
}

/// What control tags ask for.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Controls {
    /// `@serial`: no other test runs meanwhile.
    pub serial: bool,
    /// `@lock(NAME)`: no other test with one of these locks runs meanwhile.
    pub locks: Vec<Text>,
    /// `@allow.skipped`: an undefined step skips the test.
    pub allow_skipped: bool,
    /// `@no-rerun`: no diagnostic rerun.
    pub no_rerun: bool,
    /// `@retry`, `@retry(N)`, `@retry(N).after(1s)`: the number of retries and the wait, where given.
    pub retry: Option<(Option<u32>, Option<Duration>)>,
    /// `@timeout(10s)`: the time allowed to one step.
    pub step_timeout: Option<Duration>,
    /// `@until(2m)`: the time after which `until` gives up.
    pub until_timeout: Option<Duration>,
}

/// Tests that share one state, and so run in order on one worker: a Gherkin scenario, or a whole narrative.
#[derive(Clone, Debug)]
pub struct Unit {
    /// Its tests, each with whether it is selected. One that is not runs only as set-up for a later one.
    pub(crate) members: smallvec::SmallVec<[(Arc<Test>, bool); 1]>,
}

impl Unit {
    /// Its selected tests. There is at least one.
    pub fn tests(&self) -> impl Iterator<Item = &Arc<Test>> {
        self.members.iter().filter(|(_, selected)| *selected).map(|(test, _)| test)
    }

    /// Its file.
    pub fn file(&self) -> &Arc<FeatureFile> {
        &self.members[0].0.file
    }

    /// The locks that it holds while it runs.
    pub fn locks(&self) -> impl Iterator<Item = &Text> {
        self.members.iter().flat_map(|(test, _)| &test.controls.locks)
    }

    /// Whether it runs with no other unit.
    pub fn is_serial(&self) -> bool {
        self.members.iter().any(|(test, _)| test.controls.serial)
    }
}
