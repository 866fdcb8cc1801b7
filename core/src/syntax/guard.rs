//! No check vanishes: Gherkin's grammar reads a mistyped step as description, and these rules refuse that.

use std::sync::Arc;

use super::dialect::ADD_NARRATIVE_LINE;
use super::gherkin::{FreeText, Reading};
use super::language::{Language, Section};
use super::line::{Line, ends_sentence, leaves_sentence_open, starts_lower_case};
use super::narrative::INCLUDE;
use super::scanner::{MOST_ERRORS, error_at};
use super::slip::{Slip, SlipKind};
use super::{Activity, Position, Vocabulary};
use crate::{Diagnostic, Source};

const KEEP_AS_TEXT: &str = "if it is only a remark, reword it or start it with `#`";

/// The lines of `reading` that were meant to run and would not.
pub(super) fn vanishing_checks(source: &Arc<Source>, reading: &Reading, steps: &dyn Vocabulary) -> Vec<Diagnostic> {
    let guard = Guard { source, language: &reading.language, activities: &reading.document.activities, steps };
    let mut errors = Vec::new();
    for text in &reading.free_text {
        errors.extend(guard.misspelt_heading(text));
        let lost = (0..text.lines.len()).filter_map(|index| guard.lost_step(text, index));
        errors.extend(lost.take(MOST_ERRORS.saturating_sub(errors.len())));
    }
    if errors.is_empty() && reading.errors.is_empty() && reading.document.scenarios().next().is_none() {
        errors.extend(guard.step_without_scenario(reading));
    }
    errors
}

/// The error for a line that is a step but for its keyword.
pub(super) fn missing_keyword(source: &Arc<Source>, at: Position) -> Diagnostic {
    error_at(source, at, "this step has no keyword, so Gherkin would not run it")
        .help("start it with `Given`, `When`, `Then` or `And`")
        .help(KEEP_AS_TEXT)
        .help(ADD_NARRATIVE_LINE)
}

struct Guard<'a> {
    source: &'a Arc<Source>,
    language: &'a Language,
    activities: &'a [Activity],
    steps: &'a dyn Vocabulary,
}

impl Guard<'_> {
    fn resolves(&self, text: &str) -> bool {
        !text.is_empty() && text.len() <= crate::limits::STEP_BYTES && self.steps.resolves(text, self.activities)
    }

    fn nearly_resolves(&self, text: &str) -> bool {
        text.len() <= crate::limits::STEP_BYTES && self.steps.nearly_resolves(text, self.activities)
    }

    /// Whether `line` is a keyword and a known step.
    fn is_known_step(&self, line: &Line) -> bool {
        self.language
            .step(line.text)
            .is_some_and(|(keyword, _)| self.resolves(line.after(keyword.trim_end().len()).text))
    }

    /// Whether `line` has a keyword, and is not just a bullet or a sentence that starts with "When".
    fn looks_like_step(&self, line: &Line) -> bool {
        self.language.step(line.text).is_some_and(|(keyword, _)| keyword != "* " && !ends_sentence(line.text))
            || self.is_known_step(line)
    }

    /// A line that is nearly a heading, with steps below it.
    fn misspelt_heading(&self, text: &FreeText) -> Option<Diagnostic> {
        let slips = text.lines.iter().enumerate().filter_map(|(index, line)| {
            let slip = Slip::of_heading(line.text, self.language, Section::has_steps)?;
            (slip.kind != SlipKind::Joined || !text.section.has_steps()).then_some((index, line, slip))
        });
        // Steps below any such line are below the first one too.
        let (index, line, slip) = slips.into_iter().next()?;
        let is_step =
            |line: &Line| self.looks_like_step(line) || starts_lower_case(line.text) && self.resolves(line.text);
        (text.last_step > line.at.line || text.lines[index + 1..].iter().any(is_step)).then(|| {
            error_at(self.source, line.at, "this is not read as a heading, so the steps below it are not its own")
                .help(slip.heading_help())
                .help(KEEP_AS_TEXT)
        })
    }

    /// A line of a scenario's or background's description that is a step, or a slip away from one.
    fn lost_step(&self, text: &FreeText, index: usize) -> Option<Diagnostic> {
        let line = text.lines[index];
        let lost = |help: String| {
            let message = "this looks like a step, but Gherkin reads it as description and would not run it";
            Some(error_at(self.source, line.at, message).help(help).help(KEEP_AS_TEXT))
        };
        if line.text.starts_with(INCLUDE) && !ends_sentence(line.text) {
            return lost(ADD_NARRATIVE_LINE.into());
        }
        if matches!(text.section, Section::Examples | Section::Activity) && self.is_known_step(&line) {
            return lost("move it up among the other steps".into());
        }
        if !text.section.has_steps() {
            return None;
        }
        let above = text.lines[..index].last();
        let is_prose = ends_sentence(line.text) || above.is_some_and(|above| leaves_sentence_open(above.text));
        let has_step_after =
            |slip: &Slip| !ends_sentence(line.text) && (self.resolves(slip.rest) || self.nearly_resolves(slip.rest));
        // Where no step follows, a line that nearly starts with a keyword is all that the scenario would have checked.
        let stands_for_steps = text.last_step == 0 && !(is_prose && starts_lower_case(line.text));
        let is_step = |slip: &Slip| match slip.kind {
            SlipKind::Case | SlipKind::Swap | SlipKind::Spelling if stands_for_steps && !slip.opens_prose() => true,
            // Markdown's own text may start with a keyword, and any text with "When, ...".
            SlipKind::Separator if line.text[slip.written.len()..].starts_with(|c| c != ':') => {
                self.resolves(slip.rest)
            }
            SlipKind::Separator => true,
            SlipKind::Case | SlipKind::Swap => !is_prose || self.resolves(slip.rest) || self.nearly_resolves(slip.rest),
            _ if slip.is_no_word() => !is_prose || self.resolves(slip.rest) || self.nearly_resolves(slip.rest),
            SlipKind::Spelling | SlipKind::Joined => has_step_after(slip),
        };
        let slip = Slip::of_step(line.text, self.language).filter(is_step).min_by_key(|slip| slip.kind);
        if let Some(slip) = slip.or_else(|| Slip::of_garbled_step(line.text, self.language).filter(has_step_after)) {
            return lost(slip.step_help(line));
        }
        // Many a remark is a step but for its capital; few of them end in a value.
        let ends_in_value = line.text.ends_with(|c: char| c == '"' || c.is_ascii_digit());
        let resolves = self.resolves(line.text) || ends_in_value && self.resolves(&without_capital(line.text));
        (resolves || !is_prose && self.nearly_resolves(line.text)).then(|| missing_keyword(self.source, line.at))
    }

    fn step_without_scenario(&self, reading: &Reading) -> Option<Diagnostic> {
        let feature = reading.document.feature.as_ref()?;
        let backgrounds = feature.background.iter().chain(feature.rules.iter().flat_map(|rule| &rule.background));
        let described = reading.free_text.iter().flat_map(|text| &text.lines);
        let mut lines = described.filter(|line| self.looks_like_step(line) || self.resolves(line.text));
        let at =
            lines.next().map(|line| line.at).or(backgrounds.flat_map(|it| &it.steps).map(|step| step.at).next())?;
        let error = error_at(self.source, at, "this file has steps but no scenario, so none of them would run");
        Some(error.help("put `Scenario: NAME` above them").help(ADD_NARRATIVE_LINE))
    }
}

fn without_capital(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_lowercase).chain(chars).collect()
}
