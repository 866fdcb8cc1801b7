//! Putting an example's values into an outline, and refusing a file that would grow too large that way.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::pickle::Placed;
use super::scanner::{error_at, step_too_long, too_many_scenarios};
use super::{Document, Examples, Located, Position, Row, Scenario, Step, StepArgument};
use crate::{Diagnostic, Source, Text, limits};

/// Bytes that the outlines and tags of one file may expand to.
const EXPANDED_BYTES: usize = 256 << 20;
/// Angle brackets in the name of a column, past which a search for it would not be linear.
const NAME_BRACKETS: usize = 8;
/// The most names in one outline that are compared with its columns, in search of a slip.
const UNKNOWN_NAMES: usize = 200;

/// An outline, under the header of one of its tables.
pub(super) struct Outline<'d> {
    scenario: &'d Scenario,
    columns: HashMap<&'d str, usize>,
    /// The most angle brackets in any column's name.
    brackets: usize,
    /// For each step, its argument if that has placeholders. Other arguments are shared by all rows.
    varying: Vec<Option<&'d StepArgument>>,
}

impl<'d> Outline<'d> {
    pub fn new(scenario: &'d Scenario, header: &'d Row) -> Self {
        // Reversed, so that the first of two columns with one name wins.
        let columns = header.cells.iter().enumerate().rev().map(|(index, name)| (name.text.as_str(), index)).collect();
        let brackets = header.cells.iter().map(|name| name.text.matches(['<', '>']).count()).max().unwrap_or(0);
        let mut outline = Self { scenario, columns, brackets: brackets.min(NAME_BRACKETS), varying: Vec::new() };
        let varies = |argument: &&StepArgument| texts(argument).any(|text| outline.holes(text, 0).next().is_some());
        outline.varying = scenario.steps.iter().map(|step| step.argument.as_deref().filter(varies)).collect();
        outline
    }

    /// Adds the steps of one example to `steps`, and gives its name.
    pub fn expand(&self, row: &Row, steps: &mut Vec<Step>) -> Text {
        // Cucumber replaces column by column, so a value may use the columns to its right.
        let mut values: SmallVec<[Text; 8]> = row.cells.iter().map(|cell| cell.text.clone()).collect();
        for column in (0..values.len()).rev() {
            values[column] = self.fill(&values[column], &values, column + 1);
        }
        let fill = |text: &Text| self.fill(text, &values, 0);
        steps.extend(self.scenario.steps.iter().zip(&self.varying).map(|(step, varying)| {
            let argument = varying.map(|argument| Arc::new(fill_argument(argument, fill)));
            Step { text: fill(&step.text), argument: argument.or_else(|| step.argument.clone()), ..*step }
        }));
        fill(&self.scenario.heading.name)
    }

    /// Each `<name>` in `text` that names a column from `first` on, with that column.
    fn holes(&self, text: &str, first: usize) -> impl Iterator<Item = (Range<usize>, usize)> {
        let (bytes, mut from) = (text.as_bytes(), 0);
        memchr::memchr_iter(b'<', bytes).filter_map(move |open| {
            let brackets = memchr::memchr2_iter(b'<', b'>', &bytes[open + 1..]).map(|found| open + 1 + found);
            let mut closes = brackets.take(self.brackets + 1).filter(|close| open >= from && bytes[*close] == b'>');
            let named = |close| Some((close, *self.columns.get(&text[open + 1..close]).filter(|it| **it >= first)?));
            let (close, column) = closes.find_map(named)?;
            from = close + 1;
            Some((open..from, column))
        })
    }

    fn fill(&self, text: &Text, values: &[Text], first: usize) -> Text {
        let (mut filled, mut from) = (String::new(), 0);
        for (hole, column) in self.holes(text, first) {
            filled.reserve(text.len() - from + values[column].len());
            filled.extend([&text[from..hole.start], &values[column]]);
            from = hole.end;
        }
        if from == 0 { text.clone() } else { (filled + &text[from..]).into() }
    }

    /// The length of what [`Self::fill`] gives for values of these lengths.
    fn filled_length(&self, text: &str, lengths: &[usize], first: usize) -> usize {
        self.holes(text, first)
            .fold(text.len(), |sum, (hole, column)| (sum - hole.len()).saturating_add(lengths[column]))
    }
}

impl Scenario {
    /// Each `<name>` that is no column of one of its tables, but is one slip from one: its place, and both names.
    pub(crate) fn misspelt_columns(&self) -> Vec<(Position, &str, &str)> {
        let mut slips = Vec::new();
        for header in self.examples.iter().filter_map(|examples| examples.rows.first()) {
            let outline = Outline::new(self, header);
            let in_steps = self.steps.iter().flat_map(|step| {
                let under = step.argument.as_deref().into_iter().flat_map(texts);
                std::iter::once(&step.text).chain(under).map(|text| (step.at, text))
            });
            let names =
                std::iter::once((self.heading.at, &self.heading.name)).chain(in_steps).flat_map(|(at, text)| {
                    text.split('<').skip(1).filter_map(move |rest| Some((at, rest.split_once('>')?.0)))
                });
            let unknown = names.filter(|(_, name)| !outline.columns.contains_key(name) && !name.starts_with('/'));
            slips.extend(unknown.take(UNKNOWN_NAMES).filter_map(|(at, name)| {
                let mut columns = header.cells.iter().map(|cell| cell.text.as_str());
                Some((at, name, columns.find(|column| is_slip(name, column))?))
            }));
        }
        slips
    }
}

/// Any letter is one slip from any other, so `<p>` beside a column `a` is taken for markup.
fn is_slip(name: &str, column: &str) -> bool {
    let allowed = usize::from(name.len().max(column.len()) > 1);
    (1..=64).contains(&name.len())
        && name.len().abs_diff(column.len()) <= 4
        && strsim::osa_distance(&name.trim().to_lowercase(), &column.to_lowercase()) <= allowed
}

fn texts(argument: &StepArgument) -> impl Iterator<Item = &Text> {
    let cells = argument.table.iter().flatten().flat_map(|row| &row.cells).map(|cell| &cell.text);
    cells.chain(argument.doc_string.iter().flat_map(|block| block.media_type.iter().chain([&block.content])))
}

fn fill_argument(argument: &StepArgument, fill: impl Fn(&Text) -> Text) -> StepArgument {
    let mut argument = argument.clone();
    for cell in argument.table.iter_mut().flatten().flat_map(|row| &mut row.cells) {
        cell.text = fill(&cell.text);
    }
    if let Some(block) = &mut argument.doc_string {
        block.content = fill(&block.content);
        block.media_type = block.media_type.as_ref().map(&fill);
    }
    argument
}

/// Refuses a document whose pickles would pass a limit, without making them.
pub(super) fn check_size(source: &Arc<Source>, document: &Document) -> Result<(), Diagnostic> {
    let mut size = Size { source, rows: 0, steps: 0, bytes: 0 };
    for (before, placed) in document.scenarios().enumerate() {
        if before == limits::FILE_SCENARIOS {
            return Err(too_many_scenarios(source, placed.scenario.heading.at));
        }
        if placed.scenario.examples.is_empty() {
            size.add_pickle(placed, None, placed.scenario.heading.at)?;
        }
        for examples in placed.scenario.examples.iter().filter(|examples| examples.rows.len() > 1) {
            size.add_examples(placed, examples)?;
        }
    }
    Ok(())
}

struct Size<'s> {
    source: &'s Arc<Source>,
    rows: usize,
    steps: usize,
    bytes: usize,
}

impl Size<'_> {
    fn add_examples(&mut self, placed: Placed, examples: &Examples) -> Result<(), Diagnostic> {
        let scenario = placed.scenario;
        let outline = Outline::new(scenario, &examples.rows[0]);
        for text in scenario.steps.iter().filter_map(|step| step.argument.as_deref()).flat_map(texts) {
            self.add_text(text.len());
        }
        for row in &examples.rows[1..] {
            self.rows += 1;
            let mut lengths: SmallVec<[usize; 8]> = SmallVec::from_elem(0, row.cells.len());
            for (column, cell) in row.cells.iter().enumerate().rev() {
                lengths[column] = outline.filled_length(&cell.text, &lengths, column + 1);
                self.add_text(lengths[column]);
            }
            for step in &scenario.steps {
                let length = outline.filled_length(&step.text, &lengths, 0);
                if length > limits::STEP_BYTES {
                    return Err(step_too_long(self.source, row.at));
                }
                self.add_text(length.max(step.text.len()));
            }
            for text in outline.varying.iter().flatten().flat_map(|it| texts(it)).chain([&scenario.heading.name]) {
                self.add_text(outline.filled_length(text, &lengths, 0).max(text.len()));
            }
            self.add_pickle(placed, Some(examples), row.at)?;
        }
        Ok(())
    }

    fn add_text(&mut self, length: usize) {
        self.bytes = self.bytes.saturating_add(length).saturating_add(size_of::<Located>());
    }

    fn add_pickle(&mut self, placed: Placed, examples: Option<&Examples>, at: Position) -> Result<(), Diagnostic> {
        self.steps += placed.scenario.steps.len() + placed.backgrounds().iter().map(|it| it.len()).sum::<usize>();
        self.bytes = self.bytes.saturating_add(placed.tags(examples).into_iter().map(size_of_val).sum());
        let limit = match *self {
            Self { rows, .. } if rows > limits::OUTLINE_ROWS => format!("{} rows of examples", limits::OUTLINE_ROWS),
            Self { steps, .. } if steps > limits::FILE_STEPS => format!("{} steps", limits::FILE_STEPS),
            Self { bytes, .. } if bytes > EXPANDED_BYTES => format!("{} MiB", EXPANDED_BYTES >> 20),
            _ => return Ok(()),
        };
        let message = format!("with its outlines and backgrounds expanded, this file passes the limit of {limit}");
        Err(error_at(self.source, at, message).help("split it into several files"))
    }
}
