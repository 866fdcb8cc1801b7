//! Choosing a file's dialect.

use std::sync::Arc;

use super::gherkin::{self, Reading};
use super::language::{Language, Section};
use super::line::{Line, ends_sentence, leaves_sentence_open, starts_lower_case};
use super::scanner::{Lines, MOST_ERRORS, Scanner, error_at, unless_errors};
use super::{Dialect, DialectChoice, Item, Narrative, Parsed, Position, Step, Vocabulary, guard, narrative, slip};
use crate::{Diagnostic, Source, limits};

pub(super) const ADD_NARRATIVE_LINE: &str =
    "if this file is a narrative, where steps need no keyword and prose may stand anywhere, add `# dialect: narrative`";
pub(super) const ADD_GHERKIN_LINE: &str = "if this file is Gherkin, make `# dialect: gherkin` its first line";

/// Finds a file's dialect, parses it, and rejects what would make a check vanish.
pub fn parse(source: &Arc<Source>, choice: DialectChoice, steps: &dyn Vocabulary) -> Result<Parsed, Vec<Diagnostic>> {
    let as_narrative = |(narrative, errors)| unless_errors(Parsed::Narrative(narrative), errors);
    let stated = declared(source).map_err(|error| vec![error])?.or(choice.forced);
    if stated == Some(Dialect::Narrative) {
        return as_narrative(narrative::read(source));
    }
    let mut reading = gherkin::read(source);
    let mut keywordless = Vec::new();
    let is_open = stated.is_none() && !gherkin::is_markdown(source) && (choice.haibun_project || !is_plain(&reading));
    if is_open && !has_gherkin_mark(source) {
        let (narrative, errors) = narrative::read(source);
        let survey = Survey::of(&narrative);
        if !survey.has_feature
            && let Some(error) = missing_language(source)
        {
            return Err(vec![error]);
        }
        if choice.haibun_project || survey.has_narrative_shape() {
            return as_narrative((narrative, errors));
        }
        let bare =
            survey.bare_steps(|text| text.len() <= limits::STEP_BYTES && steps.resolves(text, &narrative.activities));
        if !bare.is_empty() && bare.len() >= survey.keyword_steps {
            return as_narrative((narrative, errors));
        }
        keywordless.extend(bare.into_iter().take(MOST_ERRORS).map(|at| guard::missing_keyword(source, at)));
    }
    // Of two errors on one line, the earlier here says more.
    let mut errors = guard::vanishing_checks(source, &reading, steps);
    errors.append(&mut reading.errors);
    errors.append(&mut keywordless);
    unless_errors(Parsed::Gherkin(reading.document), errors)
}

/// The lines that are not blank, outside doc strings and fences.
fn unfenced(source: &Arc<Source>) -> impl Iterator<Item = Line<'_>> {
    let mut scanner = Scanner::new(source, false);
    std::iter::from_fn(move || scanner.narrative_line())
}

/// What the file's `# dialect:` line says.
fn declared(source: &Arc<Source>) -> Result<Option<Dialect>, Diagnostic> {
    if !source.expose().contains("dialect") {
        return Ok(None);
    }
    match unfenced(source).find_map(|line| Some((line.at, line.directive("dialect")?))) {
        None => Ok(None),
        Some((_, name)) if name.eq_ignore_ascii_case("gherkin") => Ok(Some(Dialect::Gherkin)),
        Some((_, name)) if name.eq_ignore_ascii_case("narrative") => Ok(Some(Dialect::Narrative)),
        Some((at, name)) => Err(error_at(source, at, format!("there is no dialect `{name}`"))
            .help("write `# dialect: gherkin` or `# dialect: narrative`")),
    }
}

/// Whether the file is good Gherkin in which nothing hints at a narrative, so that it needs no second look.
fn is_plain(reading: &Reading) -> bool {
    let hints = |line: &Line| starts_lower_case(line.text) || line.text.starts_with(narrative::INCLUDE);
    reading.errors.is_empty()
        && reading.document.feature.is_some()
        && !reading.free_text.iter().flat_map(|text| &text.lines).any(hints)
}

/// Whether the file has something that only Gherkin has, or nothing but comments.
fn has_gherkin_mark(source: &Arc<Source>) -> bool {
    let is_mark =
        |(_, section)| matches!(section, Section::Background | Section::Rule | Section::Outline | Section::Examples);
    Lines::of(source).all(|line| line.text.is_empty() || line.text.starts_with('#'))
        || unfenced(source)
            .any(|line| line.directive("language").is_some() || Language::ENGLISH.headings(line.text).any(is_mark))
}

/// The error for a file that opens with `Feature:` in a language that it does not name.
fn missing_language(source: &Arc<Source>) -> Option<Diagnostic> {
    let first = unfenced(source).find(|line| !line.text.starts_with(['#', '@']))?;
    let is_foreign = !ends_sentence(first.text) && Language::of_feature_line(first.text).is_some();
    is_foreign.then(|| slip::unexpected(source, first, &Language::ENGLISH, None, false))
}

/// What a file's lines outside activities and doc strings say about its dialect.
#[derive(Default)]
struct Survey<'n> {
    has_feature: bool,
    has_include: bool,
    has_lower_case_in_scenario: bool,
    keyword_steps: usize,
    /// The lower-case lines, each with whether the line above leaves a sentence open.
    lower_case: Vec<(&'n Step, bool)>,
}

impl<'n> Survey<'n> {
    fn of(narrative: &'n Narrative) -> Self {
        let english = &Language::ENGLISH;
        let section = |item: &Item| match item {
            Item::Feature(_) => Some(Section::Feature),
            Item::Scenario(_) => Some(Section::Scenario),
            Item::Line(step) if step.keyword.is_empty() => english.headings(&step.text).next().map(|(_, it)| it),
            _ => None,
        };
        let has_scenario = narrative.items.iter().any(|item| section(item) == Some(Section::Scenario));
        let (mut survey, mut in_scenario, mut sentence_goes_on_at) = (Self::default(), false, 0);
        for item in &narrative.items {
            match (section(item), item) {
                (Some(Section::Feature), _) => survey.has_feature = true,
                (Some(_), _) => in_scenario = true,
                (None, Item::Line(step)) => {
                    let has_keyword = !step.keyword.is_empty() || english.step(&step.text).is_some();
                    let is_lower_case = !has_keyword && starts_lower_case(&step.text);
                    survey.has_lower_case_in_scenario |= is_lower_case && in_scenario;
                    survey.lower_case.extend(is_lower_case.then_some((step, sentence_goes_on_at == step.at.line)));
                    if has_keyword && (in_scenario || !has_scenario) {
                        survey.keyword_steps += 1;
                    } else if leaves_sentence_open(&step.text) {
                        sentence_goes_on_at = step.at.line + 1;
                    }
                }
                (None, _) => survey.has_include = true,
            }
        }
        survey
    }

    /// The lower-case lines that are steps, but for those that continue a sentence. A step starts no sentence.
    fn bare_steps(&self, resolves: impl Fn(&str) -> bool) -> Vec<Position> {
        let (mut bare, mut last_step) = (Vec::new(), None);
        for &(step, continues) in self.lower_case.iter().filter(|(step, _)| resolves(&step.text)) {
            if !continues || last_step == Some(step.at.line - 1) {
                bare.push(step.at);
            }
            last_step = Some(step.at.line);
        }
        bare
    }

    fn has_narrative_shape(&self) -> bool {
        !self.has_feature || self.has_include || self.has_lower_case_in_scenario && self.keyword_steps == 0
    }
}
