//! From the text of a file to its structure, in either dialect. Nothing here knows which steps exist, except through a
//! [`Vocabulary`].

mod activity;
mod dialect;
mod gherkin;
mod guard;
mod language;
mod line;
mod narrative;
mod outline;
mod pickle;
mod scanner;
mod slip;
mod tag_expression;
mod tree;

use std::sync::Arc;

use crate::{Diagnostic, Source};
pub use dialect::parse;
pub use line::strip_stop_word;
pub use tag_expression::TagExpression;
pub use tree::*;

/// The two languages that a feature file can be in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Standard Gherkin, plus `Activity:` blocks.
    Gherkin,
    /// Haibun's narrative language.
    Narrative,
}

/// What the run says about dialects, beside what each file says.
#[derive(Clone, Copy, Debug, Default)]
pub struct DialectChoice {
    /// From `--dialect` or `config.json`.
    pub forced: Option<Dialect>,
    /// Whether `config.json` lists one of Haibun's core steppers by its module name.
    pub haibun_project: bool,
}

/// Knows the steps of a run, so that a line which was meant as one cannot pass for description.
pub trait Vocabulary {
    /// Whether `text`, which has no Gherkin keyword, resolves fully to a step, as written or without stop words.
    /// `activities` are those of the file, whose waypoints are steps too.
    fn resolves(&self, text: &str, activities: &[Activity]) -> bool;

    /// Whether `text` ends in a quoted text or a number, and is a step but for its capital, its final punctuation or one
    /// misspelt word.
    fn nearly_resolves(&self, _text: &str, _activities: &[Activity]) -> bool {
        false
    }
}

/// A parsed file.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "there is one for each file, and it is taken apart at once")]
pub enum Parsed {
    /// A file in Gherkin.
    Gherkin(Document),
    /// A file in the narrative language.
    Narrative(Narrative),
}

/// Parses a file by Gherkin's grammar alone; as Markdown if its path ends in `.md`.
pub fn parse_gherkin(source: &Arc<Source>) -> Result<Document, Vec<Diagnostic>> {
    let reading = gherkin::read(source);
    scanner::unless_errors(reading.document, reading.errors)
}

/// Parses a file as a narrative.
pub fn parse_narrative(source: &Arc<Source>) -> Result<Narrative, Vec<Diagnostic>> {
    let (narrative, errors) = narrative::read(source);
    scanner::unless_errors(narrative, errors)
}
