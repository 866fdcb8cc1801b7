//! Tests that another runner runs, described so that monitors can be told of them.

use std::sync::Arc;

use super::{Captures, Controls, FeatureFile, Ids, Statement, Target, Test, Title};
use crate::stepper::Definition;
use crate::syntax::Dialect;
use crate::{Failure, Masked, Place, Text};

/// A Gherkin file of another runner's, which gives its tests the ids that they would have here.
pub struct ForeignFile {
    /// The file.
    pub file: Arc<FeatureFile>,
    ids: Ids,
}

impl ForeignFile {
    /// See [`FeatureFile`] for the arguments.
    pub fn new(title: Title, key: String, number: u32, tags: Vec<Text>) -> Self {
        let (dialect, waypoints) = (Dialect::Gherkin, Vec::new());
        let file =
            FeatureFile { title, key, number, dialect, tags, waypoints, backgrounds: Arc::default(), problem: None };
        Self { file: Arc::new(file), ids: Ids::default() }
    }

    /// Its next test, which has no steps. `row` is the example's columns and cells, unless the name shows them.
    pub fn test(&mut self, title: Title, rule: Option<Arc<Title>>, tags: Vec<Text>, row: &[(&str, &str)]) -> Test {
        let name = title.name.expose();
        let name = if row.is_empty() { name.to_string() } else { super::gherkin::with_row(name, row.iter().copied()) };
        let index = self.ids.0.len();
        let masked: Vec<_> = rule.iter().map(|rule| rule.name.get()).chain([crate::secret::mask(&name)]).collect();
        let id = self.ids.next(&self.file.key, masked.iter().map(|name| &**name));
        let (file, controls, lines) = (self.file.clone(), Controls::default(), Default::default());
        let [steps, lead_in, lead_out] = Default::default();
        Test { id, title, file, rule, index, tags, controls, steps, lead_in, lead_out, has_heading: true, lines }
    }
}

impl Statement {
    /// A step of another runner's, with the definition that it matched or why it matched none.
    pub fn foreign(text: Masked, place: Place, matched: Result<Arc<Definition>, Failure>) -> Self {
        let target = matched.map_or_else(|failure| Target::Unmatched(failure, Box::default()), Target::Step);
        Self { text, keyword: "", place, argument: None, target, captures: Captures::new() }
    }
}
