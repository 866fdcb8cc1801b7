//! A file whose tests have all ended, as a Gherkin document.
//!
//! Both formats quote a file's source, which can be masked in full only once its steps have marked their secrets. So
//! they are written a file at a time.

use std::collections::HashMap;
use std::sync::Arc;

use haibun_core::syntax::{
    self, Dialect, DocStringBlock, Document, Heading, Located, Pickle, Position, Row, Scenario, Step, StepArgument,
};
use haibun_core::{Source, secret};

use super::case::written_steps;
use crate::record::{FileRecord, Kind, NodeRecord, RunInfo, TestRecord};

/// Holds each file's tests until the last of them has ended.
#[derive(Default)]
pub(super) struct OpenFiles {
    numbers: HashMap<String, usize>,
    /// By the file's number; `None` once it is written.
    tests: Vec<Option<Vec<TestRecord>>>,
}

impl OpenFiles {
    pub fn new(run: &RunInfo) -> Self {
        let numbers = run.files.iter().enumerate().map(|(number, file)| (file.key.clone(), number)).collect();
        Self { numbers, tests: vec![Some(Vec::new()); run.files.len()] }
    }

    /// Takes a test, and gives its file if that is now complete.
    pub fn add<'r>(&mut self, run: &'r RunInfo, test: &TestRecord) -> std::io::Result<Option<Feature<'r>>> {
        let number = self.numbers.get(&test.file).copied();
        let Some((number, tests)) = number.and_then(|number| Some((number, self.tests[number].as_mut()?))) else {
            return Err(std::io::Error::other(format!("`{}` is not among the selected tests of its file", test.id)));
        };
        tests.push(test.clone());
        let is_complete = tests.len() == run.files[number].selected.len();
        Ok(if is_complete { self.close(run, number) } else { None })
    }

    /// The files without a selected test, and those that the run did not finish.
    pub fn rest(mut self, run: &RunInfo) -> impl Iterator<Item = Feature<'_>> {
        (0..self.tests.len()).filter_map(move |number| self.close(run, number))
    }

    fn close<'r>(&mut self, run: &'r RunInfo, number: usize) -> Option<Feature<'r>> {
        Some(Feature::new(number, &run.files[number], self.tests[number].take()?))
    }
}

/// A file and its tests.
pub(super) struct Feature<'r> {
    pub number: usize,
    pub file: &'r FileRecord,
    pub source: Arc<Source>,
    pub document: Document,
    /// In the file's order. Each one's `index` is that of its pickle in `document`.
    tests: Vec<TestRecord>,
}

impl<'r> Feature<'r> {
    fn new(number: usize, file: &'r FileRecord, mut tests: Vec<TestRecord>) -> Self {
        tests.sort_by_key(|test| test.index);
        let source = Source::new(&file.path, &secret::mask(&file.source));
        let parsed = (file.dialect == Dialect::Gherkin).then(|| syntax::parse_gherkin(&source).ok()).flatten();
        // Masking may have changed the file's structure, if a secret is one of its keywords.
        let document = parsed.filter(|document| fits(document, &tests)).unwrap_or_else(|| {
            tests.iter_mut().enumerate().for_each(|(index, test)| test.index = index);
            retold(file, &tests)
        });
        Self { number, file, source, document, tests }
    }

    /// Each test with its pickle, in the file's order.
    pub fn tests(&self) -> impl Iterator<Item = (&TestRecord, Pickle<'_>)> {
        paired(&self.document, &self.tests)
    }

    /// The file's path as Cucumber writes it.
    pub fn uri(&self) -> String {
        self.file.path.replace(std::path::MAIN_SEPARATOR, "/")
    }
}

fn paired<'a>(document: &'a Document, tests: &'a [TestRecord]) -> impl Iterator<Item = (&'a TestRecord, Pickle<'a>)> {
    let mut pickles = document.pickles().enumerate();
    tests.iter().map_while(move |test| Some((test, pickles.find(|(index, _)| *index == test.index)?.1)))
}

fn fits(document: &Document, tests: &[TestRecord]) -> bool {
    let has_room = |(test, pickle): &(&TestRecord, Pickle)| {
        test.attempts.iter().all(|attempt| written_steps(attempt).count() <= pickle.steps.len())
    };
    paired(document, tests).filter(has_room).count() == tests.len()
}

/// A narrative as Gherkin would have it: a scenario for each test, with its prose as the description.
fn retold(file: &FileRecord, tests: &[TestRecord]) -> Document {
    let scenario = |test: &TestRecord| {
        let attempts = test.attempts.iter().filter(|attempt| !attempt.diagnostic);
        let fullest = attempts.max_by_key(|attempt| written_steps(attempt).count());
        let prose = fullest.iter().flat_map(|attempt| &attempt.steps).filter(|node| node.kind == Kind::Prose);
        let description = prose.map(|node| format!("{}{}", node.keyword, node.name)).collect::<Vec<_>>().join("\n");
        let own_tags = test.tags.iter().filter(|tag| !file.tags.contains(tag));
        Scenario {
            heading: heading("Scenario", test.line, &test.name, &description, own_tags),
            steps: fullest.into_iter().flat_map(written_steps).map(|node| step(node, test.line)).collect(),
            examples: Vec::new(),
        }
    };
    let feature = syntax::Feature {
        heading: heading("Feature", 1, &file.name, "", &file.tags),
        language: "en",
        background: None,
        scenarios: tests.iter().map(scenario).collect(),
        rules: Vec::new(),
    };
    Document { feature: Some(feature), ..Document::default() }
}

fn heading<'a>(
    keyword: &'static str,
    line: u32,
    name: &str,
    description: &str,
    tags: impl IntoIterator<Item = &'a String>,
) -> Heading {
    let tags =
        (1..).zip(tags).map(|(column, tag)| Located { at: Position { line, column }, text: masked(tag) }).collect();
    Heading { at: Position { line, column: 1 }, keyword, name: masked(name), description: masked(description), tags }
}

fn step(node: &NodeRecord, heading_line: u32) -> Step {
    use syntax::KeywordType::*;
    const KEYWORDS: [(&str, syntax::KeywordType); 4] =
        [("Given ", Context), ("When ", Action), ("Then ", Outcome), ("And ", Conjunction)];
    let (keyword, keyword_type) =
        KEYWORDS.into_iter().find(|(word, _)| *word == node.keyword).unwrap_or(("* ", Unknown));
    // A step from a background has no line in this file.
    let at = Position { line: if node.path.is_some() { heading_line } else { node.line }, column: 1 };
    let row = |(line, cells): (u32, &Vec<String>)| {
        let at = Position { line, ..at };
        Row { at, cells: cells.iter().map(|cell| Located { at, text: masked(cell) }).collect() }
    };
    let table = (!node.table.is_empty()).then(|| (at.line + 1..).zip(&node.table).map(row).collect());
    let block = |text: &String| DocStringBlock { at, delimiter: "\"\"\"", media_type: None, content: masked(text) };
    let argument = StepArgument { table, doc_string: node.doc_string.as_ref().map(block) };
    let argument = (argument != StepArgument::default()).then(|| Arc::new(argument));
    Step { at, keyword, keyword_type, text: masked(&node.name), argument }
}

fn masked(text: &str) -> haibun_core::Text {
    secret::mask(text).into()
}
