//! The step at which a test failed, named so that moving lines changes nothing.

use std::fmt;

use haibun_core::Failure;
use haibun_core::event::NodeKind;
use haibun_core::plan::Test;
use haibun_core::secret::mask;
use haibun_reports::record::{AttemptRecord, FailureRecord, Kind};
use serde::{Deserialize, Serialize};

/// A step's or a hook's name, and its line.
type Named = (String, u32);

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Site {
    /// The top-level step or hook.
    pub(crate) text: String,
    /// How many steps before it in the test have the same text.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) repeat: usize,
    /// The innermost step, if the failure arose under a waypoint or a compound step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) inner: Option<String>,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

impl Site {
    pub(crate) fn live(test: &Test, failure: &Failure) -> Self {
        let nodes = failure.origin().into_iter().flat_map(|origin| origin.ancestry());
        let mut chain: Vec<_> = nodes
            .filter(|node| matches!(node.kind, NodeKind::Step(_) | NodeKind::Prose(_) | NodeKind::Hook(_)))
            .map(|node| (node.name().to_string(), node.place().map_or(0, |place| place.line)))
            .collect();
        chain.reverse();
        Self::new(&chain, test.steps.iter().map(|line| (line.statement.text.to_string(), line.statement.place.line)))
    }

    pub(crate) fn recorded(attempt: &AttemptRecord, failure: &FailureRecord) -> Self {
        let chain: Vec<_> = failure.chain.iter().map(|frame| (frame.name.clone(), frame.line)).collect();
        let steps = attempt.steps.iter().skip(attempt.lead_in).filter(|node| node.kind == Kind::Step);
        Self::new(&chain, steps.map(|node| (node.name.clone(), node.line)))
    }

    fn new(chain: &[Named], steps: impl Iterator<Item = Named>) -> Self {
        let Some(((text, line), nested)) = chain.split_first() else {
            return Self { text: "(outside any step)".into(), repeat: 0, inner: None };
        };
        Self {
            text: text.clone(),
            repeat: steps.filter(|(name, _)| name == text).position(|(_, own)| own == *line).unwrap_or(0),
            inner: nested.last().map(|(name, _)| without_bindings(name).into()),
        }
    }

    pub(crate) fn innermost(&self) -> &str {
        self.inner.as_ref().unwrap_or(&self.text)
    }

    /// A site that names no inner step covers them all.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        (&self.text, self.repeat) == (&other.text, other.repeat) && (self.inner.is_none() || self.inner == other.inner)
    }

    pub(crate) fn mask(&mut self) {
        self.inner.iter_mut().chain([&mut self.text]).for_each(|text| *text = mask(text).into());
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.text)?;
        if self.repeat > 0 {
            write!(f, " (use {} of it)", self.repeat + 1)?;
        }
        self.inner.iter().try_for_each(|inner| write!(f, " > `{inner}`"))
    }
}

/// `variable item exists (item=Tea)` without its end, whose values may differ from run to run.
fn without_bindings(name: &str) -> &str {
    let binds = |rest: &str| rest.split_once('=').is_some_and(|(name, _)| !name.contains(['(', ')', '"']));
    let start = name.match_indices(" (").find(|(at, _)| name.ends_with(')') && binds(&name[at + 2..]));
    start.map_or(name, |(at, _)| &name[..at])
}
