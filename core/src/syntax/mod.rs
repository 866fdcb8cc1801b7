//! From the text of a file to its structure, in either dialect. Nothing here knows which steps exist, except through a
//! [`Vocabulary`].

mod tree;

use std::sync::Arc;

use crate::{Diagnostic, Source};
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
}

/// A parsed file.
#[derive(Debug)]
pub enum Parsed {
    /// A file in Gherkin.
    Gherkin(Document),
    /// A file in the narrative language.
    Narrative(Narrative),
}

/// Finds a file's dialect, parses it, and rejects what would make a check vanish.
pub fn parse(_: &Arc<Source>, _: DialectChoice, _: &dyn Vocabulary) -> Result<Parsed, Vec<Diagnostic>> {
    unimplemented!()
}

/// Parses a file by Gherkin's grammar alone; as Markdown if its path ends in `.md`.
pub fn parse_gherkin(_: &Arc<Source>) -> Result<Document, Vec<Diagnostic>> {
    unimplemented!()
}

/// Parses a file as a narrative.
pub fn parse_narrative(_: &Arc<Source>) -> Result<Narrative, Vec<Diagnostic>> {
    unimplemented!()
}

impl Document {
    /// The scenarios as they run: outlines expanded, backgrounds put first and tags inherited.
    pub fn pickles(&self) -> impl Iterator<Item = Pickle<'_>> {
        std::iter::empty()
    }
}

/// `text` without its first word, if that is one of the narrative language's stop words.
pub fn strip_stop_word(text: &str) -> Option<&str> {
    const STOP_WORDS: [&str; 11] = ["given", "when", "then", "and", "should", "the", "it", "i'm", "i", "an", "a"];
    let (word, rest) = text.split_once(char::is_whitespace)?;
    let rest = rest.trim_start();
    match rest.split_once(char::is_whitespace) {
        Some((am, rest)) if word.eq_ignore_ascii_case("i") && am.eq_ignore_ascii_case("am") => Some(rest.trim_start()),
        _ => STOP_WORDS.iter().any(|stop| stop.eq_ignore_ascii_case(word)).then_some(rest),
    }
}

/// A condition on tags, such as `@smoke and not (@slow or @wip)`.
#[derive(Clone, Debug)]
pub struct TagExpression(());

impl TagExpression {
    /// Whether a test with these tags, each with its `@`, meets the condition.
    pub fn matches(&self, _tags: &[crate::Text]) -> bool {
        unimplemented!()
    }
}

impl std::fmt::Display for TagExpression {
    fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        unimplemented!()
    }
}

impl std::str::FromStr for TagExpression {
    type Err = Diagnostic;
    fn from_str(_: &str) -> Result<Self, Diagnostic> {
        unimplemented!()
    }
}
