//! What a stepper registers.

use std::borrow::Cow;
use std::fmt;
use std::panic::Location;

use super::{Action, ParamKind};
use crate::Text;
use crate::pattern::Pattern;
use crate::syntax::{KeywordType, TagExpression};

/// Where a stepper comes from. A user's step beats a built-in one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The language itself. In a Gherkin scenario these steps match only as written.
    Core,
    /// A stepper that ships with the runner and is turned on by name.
    BuiltIn,
    /// The user's own.
    User,
}

/// A step definition.
#[derive(Debug)]
pub struct Definition {
    /// Its index in the registry.
    pub index: usize,
    /// Its turn among all definitions and hooks, in the order of registration.
    pub turn: usize,
    /// Its stepper's name.
    pub stepper: &'static str,
    /// Its own name, by default its function's.
    pub action: Cow<'static, str>,
    /// What it matches.
    pub pattern: Pattern,
    /// What it does, for `haibun steps`.
    pub about: &'static str,
    /// The Rust file and line that define it.
    pub location: (&'static str, u32),
    /// Where its stepper comes from.
    pub origin: Origin,
    /// The only type of keyword that it matches, if it cares.
    pub keyword_type: Option<KeywordType>,
    /// The kind of each placeholder.
    pub(crate) slots: Vec<ParamKind>,
    /// The placeholders that are named as secrets.
    pub(crate) secret_slots: Vec<usize>,
    pub(crate) takes_table: bool,
    pub(crate) takes_doc_string: bool,
    pub(crate) run: Box<dyn Action>,
}

impl Definition {
    pub(crate) fn is_compound(&self) -> bool {
        self.slots.iter().any(|kind| kind.holds_statements())
    }
}

/// When a hook runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookPoint {
    /// Before any test.
    BeforeRun,
    /// After all tests and reruns.
    AfterRun,
    /// Before a file's first test.
    BeforeFeature,
    /// After a file's last test.
    AfterFeature,
    /// Before each attempt at a scenario.
    BeforeScenario,
    /// After each attempt at a scenario.
    AfterScenario,
    /// Before each top-level step.
    BeforeStep,
    /// After each top-level step that ran.
    AfterStep,
    /// A stepper's `end`, which is reported only if it fails.
    StepperEnd,
}

impl HookPoint {
    /// The point in words, such as `before scenario`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::BeforeRun => "before run",
            Self::AfterRun => "after run",
            Self::BeforeFeature => "before feature",
            Self::AfterFeature => "after feature",
            Self::BeforeScenario => "before scenario",
            Self::AfterScenario => "after scenario",
            Self::BeforeStep => "before step",
            Self::AfterStep => "after step",
            Self::StepperEnd => "end",
        }
    }

    /// Whether it comes after what it wraps.
    pub fn is_after(self) -> bool {
        !matches!(self, Self::BeforeRun | Self::BeforeFeature | Self::BeforeScenario | Self::BeforeStep)
    }
}

/// Code that runs around a run, a feature, a scenario or a step.
#[derive(Debug)]
pub struct Hook {
    /// Its turn among all definitions and hooks, in the order of registration.
    pub turn: usize,
    /// When it runs.
    pub point: HookPoint,
    /// Its stepper's name.
    pub stepper: &'static str,
    /// The name that it was given.
    pub name: Option<Cow<'static, str>>,
    /// Its function's name, unless that is a closure.
    pub function: Option<&'static str>,
    /// The tags that it is for, as written and parsed.
    pub tags: Option<(String, TagExpression)>,
    /// The Rust file and line that define it.
    pub location: (&'static str, u32),
    pub(crate) run: Option<Box<dyn Action>>,
}

impl Hook {
    /// Stands for a stepper's `end` in reports. It is never run.
    pub(crate) fn end_of(stepper: &'static str) -> Self {
        let (point, location) = (HookPoint::StepperEnd, (stepper, 0));
        Self { turn: usize::MAX, point, stepper, name: None, function: None, tags: None, location, run: None }
    }

    /// How reports and spans name it: `before scenario (open the database)`.
    pub fn title(&self) -> String {
        format!("{} ({})", self.point.as_str(), self.name.as_deref().or(self.function).unwrap_or(self.stepper))
    }

    /// Whether it runs for a test or feature with these tags.
    pub fn applies_to(&self, tags: &[Text]) -> bool {
        self.tags.as_ref().is_none_or(|(_, condition)| condition.matches(tags))
    }
}

/// One thing that a stepper has seen, for `every x observed in SOURCE is ...`.
#[derive(Clone, Debug)]
pub struct Observation {
    /// The value of `x`.
    pub item: Text,
    /// What is known of it. Each fact becomes the variable `{x}/NAME`.
    pub facts: Vec<(Text, Text)>,
}

impl Observation {
    /// An item with no facts yet.
    pub fn new(item: impl fmt::Display) -> Self {
        Self { item: item.to_string().into(), facts: Vec::new() }
    }

    /// Adds a fact. One that reads as a number is a number, and so can be compared.
    pub fn with(mut self, name: impl fmt::Display, value: impl fmt::Display) -> Self {
        self.facts.push((name.to_string().into(), value.to_string().into()));
        self
    }
}

#[track_caller]
pub(super) fn caller() -> (&'static str, u32) {
    (Location::caller().file(), Location::caller().line())
}
