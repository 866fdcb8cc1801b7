//! What the parsers produce. Text is a slice of its source wherever it can be, and is not masked.

use std::sync::Arc;

use crate::Text;

/// A line and a character in it, both from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// The line.
    pub line: u32,
    /// The character.
    pub column: u32,
}

/// Text and where it starts: a tag with its `@`, a table cell, a comment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Located {
    /// Where it starts.
    pub at: Position,
    /// The text.
    pub text: Text,
}

/// A line such as `Scenario: Pay`, with the tags above it and the description below.
#[derive(Clone, Debug, Default)]
pub struct Heading {
    /// Where the keyword starts.
    pub at: Position,
    /// The keyword, without its colon.
    pub keyword: &'static str,
    /// What follows the colon.
    pub name: Text,
    /// The free text below. Always empty in a narrative, where that is prose.
    pub description: Text,
    /// The tags above.
    pub tags: Vec<Located>,
}

/// A Gherkin file.
#[derive(Debug, Default)]
pub struct Document {
    /// Absent from a file that is empty or all comments.
    pub feature: Option<Feature>,
    /// Every `#` line.
    pub comments: Vec<Located>,
    /// The `Activity:` blocks, wherever they stand.
    pub activities: Vec<Activity>,
}

/// A `Feature:` and all that is under it.
#[derive(Debug)]
pub struct Feature {
    /// Its heading.
    pub heading: Heading,
    /// The code of its spoken language, such as `en`.
    pub language: &'static str,
    /// The steps before each of its scenarios.
    pub background: Option<Background>,
    /// The scenarios before the first rule.
    pub scenarios: Vec<Scenario>,
    /// Its rules.
    pub rules: Vec<Rule>,
}

/// A `Rule:`.
#[derive(Debug)]
pub struct Rule {
    /// Its heading.
    pub heading: Heading,
    /// The steps before each of its scenarios, after the feature's.
    pub background: Option<Background>,
    /// Its scenarios.
    pub scenarios: Vec<Scenario>,
}

/// A `Background:`.
#[derive(Debug)]
pub struct Background {
    /// Its heading.
    pub heading: Heading,
    /// Its steps.
    pub steps: Vec<Step>,
}

/// A scenario, or an outline if it has examples.
#[derive(Debug)]
pub struct Scenario {
    /// Its heading.
    pub heading: Heading,
    /// Its steps.
    pub steps: Vec<Step>,
    /// Its `Examples:` blocks.
    pub examples: Vec<Examples>,
}

/// An `Examples:` block.
#[derive(Debug)]
pub struct Examples {
    /// Its heading.
    pub heading: Heading,
    /// The header, then one row for each scenario. Empty if it has no table.
    pub rows: Vec<Row>,
}

/// A row of a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// Where its first `|` is.
    pub at: Position,
    /// Its cells, trimmed and unescaped.
    pub cells: Vec<Located>,
}

/// What a step's keyword says about it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum KeywordType {
    /// `Given`.
    Context,
    /// `When`.
    Action,
    /// `Then`.
    Outcome,
    /// `And` or `But`.
    Conjunction,
    /// `*`, or no keyword.
    #[default]
    Unknown,
}

/// A Gherkin step; or a line of a narrative or an activity, which may yet turn out to be prose.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// Where the line's first character is.
    pub at: Position,
    /// The keyword with its trailing space. In a narrative or an activity: `Given `, `When `, `Then ` or `And ` if the
    /// line starts so, else empty.
    pub keyword: &'static str,
    /// What the keyword says.
    pub keyword_type: KeywordType,
    /// The rest of the line, without a `;;` comment in a narrative or an activity.
    pub text: Text,
    /// What stands under it.
    pub argument: Option<Arc<StepArgument>>,
}

/// The table or doc string under a step, or both.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StepArgument {
    /// The rows of its table.
    pub table: Option<Vec<Row>>,
    /// Its doc string.
    pub doc_string: Option<DocStringBlock>,
}

/// Text between `"""` or three backticks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DocStringBlock {
    /// Where it opens.
    pub at: Position,
    /// What opens and closes it.
    pub delimiter: &'static str,
    /// The word after the opening delimiter.
    pub media_type: Option<Text>,
    /// The text, without the delimiter's indentation.
    pub content: Text,
}

/// A scenario as it runs.
#[derive(Debug)]
pub struct Pickle<'d> {
    /// The name, with an example's values put in.
    pub name: Text,
    /// The tags of its feature, rule, scenario and examples, in that order.
    pub tags: Vec<&'d Located>,
    /// The backgrounds' steps and then its own, with an example's values put in and each conjunction's type replaced
    /// by the type before it.
    pub steps: Vec<Step>,
    /// Its rule.
    pub rule: Option<&'d Rule>,
    /// The scenario or outline that it comes from.
    pub scenario: &'d Scenario,
    /// The block and row of its example.
    pub example: Option<(&'d Examples, &'d Row)>,
}

/// An `Activity:` block.
#[derive(Clone, Debug)]
pub struct Activity {
    /// Its heading.
    pub heading: Heading,
    /// Its lines up to its last waypoint, in order. There is at least one waypoint.
    pub lines: Vec<ActivityLine>,
}

/// A line of an activity.
#[derive(Clone, Debug)]
pub enum ActivityLine {
    /// A step or prose in the body of every waypoint below it.
    Body(Step),
    /// A `waypoint` line. Its text is what follows that word: the outcome, and any ` with ` and proof.
    Waypoint(Step),
}

/// A narrative file, top to bottom.
#[derive(Debug, Default)]
pub struct Narrative {
    /// All that is outside activities, without blank lines, `;;` comments and fenced text.
    pub items: Vec<Item>,
    /// Its activities.
    pub activities: Vec<Activity>,
}

/// A line of a narrative.
#[derive(Clone, Debug)]
pub enum Item {
    /// `Feature: ...`.
    Feature(Heading),
    /// `Scenario: ...`.
    Scenario(Heading),
    /// `Backgrounds: a, b`, with the text after the colon.
    Include(Located),
    /// A step or prose.
    Line(Step),
}
