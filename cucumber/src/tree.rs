//! Our syntax tree as the `gherkin` crate's, which steps, hooks and filters take.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use gherkin::{LineCol, Span, StepType};
use haibun_core::Text;
use haibun_core::plan::Test;
use haibun_core::syntax::{self, Dialect, DocStringBlock, Heading, KeywordType, Located, Pickle, Row, StepArgument};

/// A scenario in its feature.
pub(crate) struct Placed {
    feature: Arc<gherkin::Feature>,
    /// Among the feature's own scenarios and then each rule's.
    index: usize,
}

impl Placed {
    pub(crate) fn parts(&self) -> (&gherkin::Feature, Option<&gherkin::Rule>, &gherkin::Scenario) {
        let mut index = self.index;
        for (rule, scenarios) in groups(&self.feature) {
            match scenarios.get(index) {
                Some(scenario) => return (&self.feature, rule, scenario),
                None => index -= scenarios.len(),
            }
        }
        unreachable!("each test of a Gherkin file is one of its pickles")
    }
}

/// A feature's scenarios, by rule.
pub(crate) fn groups(
    feature: &gherkin::Feature,
) -> impl Iterator<Item = (Option<&gherkin::Rule>, &[gherkin::Scenario])> {
    let rules = feature.rules.iter().map(|rule| (Some(rule), &rule.scenarios[..]));
    std::iter::once((None, &feature.scenarios[..])).chain(rules)
}

/// The trees of the files that a hook or filter has asked for, by path.
#[derive(Default)]
pub(crate) struct Trees(Mutex<HashMap<String, Arc<gherkin::Feature>>>);

impl Trees {
    pub(crate) fn place(&self, test: &Test) -> Placed {
        if test.file.dialect == Dialect::Narrative {
            return Placed { feature: Arc::new(narrative(test)), index: 0 };
        }
        let source = &test.file.title.place.source;
        let mut trees = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let feature = trees.entry(source.path().into()).or_insert_with(|| {
            let document = syntax::parse_gherkin(source).expect("a file that has tests parses");
            Arc::new(feature(&document, source.path()))
        });
        Placed { feature: feature.clone(), index: test.index }
    }
}

fn feature(document: &syntax::Document, path: &str) -> gherkin::Feature {
    let own = document.feature.as_ref().expect("a file that has tests has a feature");
    let mut pickles = document.pickles().peekable();
    let mut scenarios = |rule: Option<&syntax::Rule>| {
        let is_in_rule = |pickle: &Pickle| pickle.rule.map(|rule| rule.heading.at) == rule.map(|rule| rule.heading.at);
        std::iter::from_fn(|| pickles.next_if(is_in_rule)).map(scenario).collect()
    };
    let mut feature = empty_feature(&own.heading, path);
    (feature.background, feature.scenarios) = (own.background.as_ref().map(background), scenarios(None));
    feature.rules.extend(own.rules.iter().map(|rule| gherkin::Rule {
        keyword: rule.heading.keyword.into(),
        name: rule.heading.name.to_string(),
        description: description(&rule.heading),
        background: rule.background.as_ref().map(background),
        scenarios: scenarios(Some(rule)),
        tags: tags(&rule.heading.tags),
        span: Span::default(),
        position: at(rule.heading.at),
    }));
    feature
}

/// A narrative has no such tree, so its test stands alone in its feature, without steps.
fn narrative(test: &Test) -> gherkin::Feature {
    let heading = |keyword, title: &haibun_core::plan::Title, tags: &[Text]| {
        let at = syntax::Position { line: title.place.line, column: title.place.column };
        let tags = tags.iter().map(|text| Located { at, text: text.clone() }).collect();
        Heading { at, keyword, name: title.name.expose().clone(), tags, ..Heading::default() }
    };
    let mut feature = empty_feature(&heading("Feature", &test.file.title, &test.file.tags), test.title.place.path());
    let own_tags = test.tags.strip_prefix(&test.file.tags[..]).unwrap_or(&test.tags);
    feature.scenarios.push(empty_scenario(&heading("Scenario", &test.title, own_tags)));
    feature
}

fn empty_feature(heading: &Heading, path: &str) -> gherkin::Feature {
    gherkin::Feature {
        keyword: heading.keyword.into(),
        name: heading.name.to_string(),
        description: description(heading),
        background: None,
        scenarios: Vec::new(),
        rules: Vec::new(),
        tags: tags(&heading.tags),
        span: Span::default(),
        position: at(heading.at),
        path: Some(std::fs::canonicalize(path).unwrap_or_else(|_| path.into())),
    }
}

fn empty_scenario(heading: &Heading) -> gherkin::Scenario {
    let scenario = gherkin::Scenario::builder().keyword(heading.keyword.into()).name(heading.name.to_string());
    let scenario = scenario.description(description(heading)).tags(tags(&heading.tags)).position(at(heading.at));
    scenario.steps(Vec::new()).build()
}

/// As in cucumber-rs, an outline's row is a scenario that has only that row of its examples.
fn scenario(pickle: Pickle) -> gherkin::Scenario {
    let mut scenario = empty_scenario(&pickle.scenario.heading);
    scenario.name = pickle.name.to_string();
    scenario.steps = steps(&pickle.steps[pickle.steps.len() - pickle.scenario.steps.len()..]);
    if let Some((syntax::Examples { heading, rows }, row)) = pickle.example {
        scenario.position = position(row.at.line, heading.at.column);
        scenario.tags.extend(tags(&heading.tags));
        scenario.examples.push(gherkin::Examples {
            keyword: heading.keyword.into(),
            name: Some(heading.name.to_string()).filter(|name| !name.is_empty()),
            description: description(heading),
            table: Some(table(&[&rows[0], row], Text::clone)),
            tags: tags(&heading.tags),
            span: Span::default(),
            position: at(heading.at),
        });
    }
    scenario
}

fn background(syntax::Background { heading, steps: own }: &syntax::Background) -> gherkin::Background {
    gherkin::Background {
        keyword: heading.keyword.into(),
        name: heading.name.to_string(),
        description: description(heading),
        steps: steps(own),
        span: Span::default(),
        position: at(heading.at),
    }
}

fn steps(own: &[syntax::Step]) -> Vec<gherkin::Step> {
    let mut kind = StepType::Given;
    let convert = |own: &syntax::Step| {
        kind = match own.keyword_type {
            KeywordType::Context | KeywordType::Unknown => StepType::Given,
            KeywordType::Action => StepType::When,
            KeywordType::Outcome => StepType::Then,
            KeywordType::Conjunction => kind,
        };
        step(own.keyword, kind, &own.text, at(own.at), own.argument.as_deref(), Text::clone)
    };
    own.iter().map(convert).collect()
}

/// `fill` is applied to each cell and to the doc string.
pub(crate) fn step(
    keyword: &str,
    kind: StepType,
    text: &str,
    position: LineCol,
    argument: Option<&StepArgument>,
    fill: impl Fn(&Text) -> Text,
) -> gherkin::Step {
    gherkin::Step {
        keyword: keyword.into(),
        ty: kind,
        value: text.into(),
        docstring: argument.and_then(|under| under.doc_string.as_ref()).map(|block| doc_string(block, &fill)),
        table: argument.and_then(|under| under.table.as_ref()).map(|rows| table(&Vec::from_iter(rows), &fill)),
        span: Span::default(),
        position,
    }
}

/// Existing steps expect what the `gherkin` crate gives: all that is between the delimiters, with the media type and
/// the outer line breaks, less its common indentation.
fn doc_string(block: &DocStringBlock, fill: impl Fn(&Text) -> Text) -> String {
    let margin = " ".repeat(block.at.column as usize - 1);
    let mut between = block.media_type.as_deref().unwrap_or_default().to_owned();
    for line in fill(&block.content).split('\n').filter(|_| !block.content.is_empty()).chain([""]) {
        between.extend(["\n", &margin, line]);
    }
    textwrap::dedent(&between)
}

fn table(rows: &[&Row], fill: impl Fn(&Text) -> Text) -> gherkin::Table {
    let cells = |row: &&Row| row.cells.iter().map(|cell| fill(&cell.text).to_string()).collect();
    let position = rows.first().map(|row| at(row.at)).unwrap_or_default();
    gherkin::Table { rows: rows.iter().map(cells).collect(), span: Span::default(), position }
}

fn description(heading: &Heading) -> Option<String> {
    let lines: Vec<_> = heading.description.lines().map(str::trim_start).filter(|line| !line.is_empty()).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn tags(own: &[Located]) -> Vec<String> {
    own.iter().map(|tag| tag.text.strip_prefix('@').unwrap_or(&tag.text).into()).collect()
}

fn at(syntax::Position { line, column }: syntax::Position) -> LineCol {
    position(line, column)
}

pub(crate) fn position(line: u32, column: u32) -> LineCol {
    LineCol { line: line as usize, col: column as usize }
}
