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

    /// Keeps only the selected tests that are `wanted`. What stands before one in a narrative stays, as its set-up.
    pub fn select(&mut self, mut wanted: impl FnMut(&Test) -> bool) {
        self.units.retain_mut(|unit| {
            unit.members.iter_mut().for_each(|(test, selected)| *selected = *selected && wanted(test));
            unit.members.truncate(unit.members.iter().rposition(|(_, selected)| *selected).map_or(0, |last| last + 1));
            !unit.members.is_empty()
        });
    }

    /// Every statement that the selected tests can reach, at any depth. One may come more than once.
    pub fn statements(&self) -> impl Iterator<Item = &Arc<Statement>> {
        let members = self.units.iter().flat_map(|unit| &unit.members);
        let top = members.flat_map(|(test, _)| test.all_lines()).map(|line| &line.statement);
        let waypoints = self.files.iter().flat_map(|file| &file.waypoints);
        let mut roots = top.chain(waypoints.flat_map(|waypoint| waypoint.body.iter().chain(&waypoint.proof)));
        let mut inner = Vec::new();
        std::iter::from_fn(move || inner.pop().or_else(|| roots.next()).inspect(|&next| inner.extend(next.nested())))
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
    /// The paths of the backgrounds that it can include.
    pub backgrounds: Arc<[String]>,
    pub(crate) waypoints: Vec<super::Waypoint>,
    /// In a narrative, the first unmatched line. It keeps the whole file from running.
    pub(crate) problem: Option<crate::Failure>,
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
    /// In a narrative, the lines after the scenario before it, up to and with its own heading.
    pub(crate) lead_in: Vec<Line>,
    /// In a narrative's last test, the lines after a closing `Feature:` heading.
    pub(crate) lead_out: Vec<Line>,
    /// Whether it has a `Scenario:` heading.
    pub(crate) has_heading: bool,
    /// The lines that select it through `PATH:LINE`, beside its title's.
    pub(crate) lines: smallvec::SmallVec<[std::ops::RangeInclusive<u32>; 2]>,
}

impl Test {
    /// Whether `PATH:LINE` with this line selects it.
    pub fn covers_line(&self, line: u32) -> bool {
        self.title.place.line == line || self.lines.iter().any(|lines| lines.contains(&line))
    }

    pub(crate) fn all_lines(&self) -> impl Iterator<Item = &Line> {
        self.lead_in.iter().chain(&self.steps).chain(&self.lead_out)
    }

    /// Why one of its steps cannot run.
    pub(crate) fn problem(&self) -> Option<&crate::Failure> {
        self.all_lines().find_map(|line| line.statement.problem(&self.file.waypoints))
    }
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
