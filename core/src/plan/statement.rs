//! A line of a feature, matched once and then run as often as needed.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::pattern::Phrase;
use crate::stepper::Definition;
use crate::syntax::StepArgument;
use crate::{Failure, Masked, Place};

/// The stepper that prose and headings belong to, as in Haibun.
pub(crate) const PROSE_STEPPER: &str = "Haibun";
/// The stepper that waypoints belong to, as in Haibun.
pub(crate) const WAYPOINT_STEPPER: &str = "ActivitiesStepper";

/// A step or a line of prose, with what it matched.
#[derive(Debug)]
pub struct Statement {
    /// Its text, without the keyword.
    pub text: Masked,
    /// Its Gherkin keyword with the trailing space, or nothing.
    pub keyword: &'static str,
    /// Where it stands. A statement inside another has that one's line.
    pub place: Place,
    pub(crate) argument: Option<Arc<StepArgument>>,
    pub(crate) target: Target,
    /// Where in the text each placeholder or group matched.
    pub(crate) captures: Captures,
}

/// Where in a text each placeholder or group matched. A group that took no part has a range outside any text.
pub type Captures = SmallVec<[Range<u32>; 2]>;
pub(crate) const ABSENT: Range<u32> = u32::MAX..u32::MAX;

#[derive(Debug)]
pub(crate) enum Target {
    Step(Arc<Definition>),
    /// A step with statements in it, by capture.
    Compound(Arc<Definition>, Box<[Vec<Arc<Statement>>]>),
    /// A waypoint, by its index in the file, and its outcome.
    Waypoint(usize, Arc<Phrase>),
    Prose,
    /// A narrative's `Feature:` heading, which discards what scenarios changed.
    FeatureHeading,
    ScenarioHeading,
    /// A line that cannot run: why, and the definitions that compete for it.
    Unmatched(Failure, Box<[Arc<Definition>]>),
}

/// A phrase that an activity defines.
#[derive(Debug, Default)]
pub(crate) struct Waypoint {
    pub(crate) proof: Option<Arc<Statement>>,
    pub(crate) body: Vec<Arc<Statement>>,
    /// An unmatched line in it, or in a waypoint that it reaches.
    pub(crate) problem: Option<Failure>,
}

impl Statement {
    /// The name of the stepper that it belongs to.
    pub fn stepper(&self) -> Option<&'static str> {
        match &self.target {
            Target::Step(definition) | Target::Compound(definition, _) => Some(definition.stepper),
            Target::Waypoint(..) => Some(WAYPOINT_STEPPER),
            Target::Prose | Target::FeatureHeading | Target::ScenarioHeading => Some(PROSE_STEPPER),
            Target::Unmatched(..) => None,
        }
    }

    /// The name of its action. A waypoint's is its outcome.
    pub fn action(&self) -> Option<&str> {
        match &self.target {
            Target::Step(definition) | Target::Compound(definition, _) => Some(&definition.action),
            Target::Waypoint(_, outcome) => Some(outcome.text()),
            Target::Prose => Some("prose"),
            Target::FeatureHeading => Some("feature"),
            Target::ScenarioHeading => Some("scenario"),
            Target::Unmatched(..) => None,
        }
    }

    /// The definitions that match it: one, or several if it is ambiguous. A waypoint has none.
    pub fn definitions(&self) -> &[Arc<Definition>] {
        match &self.target {
            Target::Step(definition) | Target::Compound(definition, _) => std::slice::from_ref(definition),
            Target::Unmatched(_, rivals) => rivals,
            _ => &[],
        }
    }

    /// The table or doc string under it. Its text is not masked.
    pub fn argument(&self) -> Option<&StepArgument> {
        self.argument.as_deref()
    }

    /// Why it cannot run, if no definition matches it or several do.
    pub fn unmatched(&self) -> Option<&Failure> {
        if let Target::Unmatched(failure, _) = &self.target { Some(failure) } else { None }
    }

    /// Whether it is no step.
    pub fn is_prose(&self) -> bool {
        matches!(self.target, Target::Prose | Target::FeatureHeading | Target::ScenarioHeading)
    }

    pub(crate) fn is_heading(&self) -> bool {
        matches!(self.target, Target::FeatureHeading | Target::ScenarioHeading)
    }

    /// Why it cannot run: it is unmatched, or reaches a line that is.
    pub(crate) fn problem<'a>(&'a self, waypoints: &'a [Waypoint]) -> Option<&'a Failure> {
        match &self.target {
            Target::Unmatched(failure, _) => Some(failure),
            Target::Waypoint(index, _) => waypoints[*index].problem.as_ref(),
            _ => self.nested().find_map(|nested| nested.problem(waypoints)),
        }
    }

    pub(crate) fn has_same_target(&self, other: &Self) -> bool {
        use Target::{Compound, Step, Waypoint};
        match (&self.target, &other.target) {
            (Step(own), Step(other)) | (Compound(own, _), Compound(other, _)) => Arc::ptr_eq(own, other),
            (Waypoint(own, _), Waypoint(other, _)) => own == other,
            (own, other) => std::mem::discriminant(own) == std::mem::discriminant(other),
        }
    }

    /// The statements inside it.
    pub(crate) fn nested(&self) -> impl Iterator<Item = &Arc<Statement>> {
        let lists = if let Target::Compound(_, lists) = &self.target { &**lists } else { &[] };
        lists.iter().flatten()
    }

    pub(crate) fn capture(&self, index: usize) -> Option<crate::Text> {
        let range = self.captures.get(index).filter(|range| **range != ABSENT)?;
        Some(self.text.expose().substr(range.start as usize..range.end as usize))
    }
}
