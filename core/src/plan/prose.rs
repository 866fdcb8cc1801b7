//! Lines that would pass as prose, though they may have been meant as steps.

use super::hints::explanation;
use super::likeness::{respellings, without_stop_words};
use super::matcher::{Found, Matcher, Meaning, Style};
use crate::Diagnostic;
use crate::pattern::split_outside_atoms;
use crate::syntax::Step;

const PROSE: &str = "if it is meant as prose, start it with `#` or `-`";
const ANY_CASE: Style = Style { any_case: true, ..Style::BODY };

/// What to say about a line of prose.
pub(super) enum Doubt {
    /// It can hardly be anything but a step.
    Error(Diagnostic),
    /// It may be honest prose.
    Note(String),
}

/// The error for an unmatched line that has a keyword, and a table or doc string under it.
pub(super) fn over_argument(matcher: &Matcher<'_>, step: &Step) -> Diagnostic {
    let error = Diagnostic::new("no step matches this line, which stands over a table or doc string");
    explanation(matcher, &step.text, Style::BODY).into_iter().fold(error, Diagnostic::help).help(PROSE)
}

/// The step that `line` was meant as, if it ends in a value and is one but for its capital, its final punctuation or
/// one misspelt word.
pub(super) fn meant_step(matcher: &Matcher<'_>, line: &str) -> Option<String> {
    let text = without_stop_words(Some(unpunctuated(line)).filter(|text| ends_in_value(text))?);
    std::iter::once(text.to_owned()).chain(respellings(matcher, text)).find(|text| {
        let found = matcher.find(text, ANY_CASE);
        found.is_whole() && !found.is_incidental()
    })
}

pub(super) fn doubt(matcher: &Matcher<'_>, step: &Step) -> Option<Doubt> {
    if let Some(meant) = meant_step(matcher, &step.text) {
        return Some(refusal(matcher, meant));
    }
    let line = unpunctuated(&step.text);
    let after_but = after_word("but", line);
    let text = without_stop_words(after_but.unwrap_or(line));
    let has_keyword = step.keyword.starts_with(char::is_alphabetic)
        || after_but.is_some()
        || after_word("ensure", text).is_some_and(|outcome| is_waypoint(&matcher.find(outcome, ANY_CASE)));
    let respelt = has_keyword.then(|| respellings(matcher, text)).into_iter().flatten();
    let (meant, found) = std::iter::once(text.to_owned()).chain(respelt).find_map(|meant| {
        let found = matcher.find(&meant, ANY_CASE);
        found.is_whole().then_some((meant, found))
    })?;
    let Found::One { meaning, .. } = found else { return None };
    let (pattern, words) = match meaning {
        Meaning::Step(definition) => (&*definition.pattern.text, definition.pattern.words()),
        Meaning::Waypoint(outcome) => (outcome.phrase.text(), outcome.phrase.words()),
    };
    let fit = fit(&found, &meant);
    let is_certain = ends_in_value(text) && fit >= Fit::Terse || meant == text && fit == Fit::Exact;
    if has_keyword && is_certain && !found.is_incidental() && !step.text.ends_with([':', '?']) {
        return Some(refusal(matcher, meant));
    }
    let is_likely = match found.is_incidental() {
        true => fit >= Fit::Terse && (has_keyword || text.starts_with(['"', '`', '{', '$'])),
        false if has_keyword => fit >= Fit::Terse || meant == text && words.len() > 1,
        false => fit == Fit::Exact || fit == Fit::Terse && words.len() > 1,
    };
    is_likely.then(|| {
        Doubt::Note(format!(
            "this line is prose and checks nothing, but is nearly `{pattern}`; \
             write it as that step, with no full stop, or start it with `#` or `-`"
        ))
    })
}

fn refusal(matcher: &Matcher<'_>, meant: String) -> Doubt {
    let lower_case = meant.chars().take(1).flat_map(char::to_lowercase).chain(meant.chars().skip(1)).collect();
    let meant = if matcher.find(&meant, Style::BODY).is_whole() { meant } else { lower_case };
    let error = Diagnostic::new("this line reads as prose, so it would check nothing, but it is nearly a step");
    Doubt::Error(error.help(format!("did you mean `{meant}`?")).help(PROSE))
}

/// How little room a match leaves for free English.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// A placeholder took several words, as in `But set the oven to hot`.
    Loose,
    /// Each took one word or value.
    Terse,
    /// Also, no bare word in a placeholder starts or ends the line, and a waypoint is written with its own capital.
    Exact,
}

fn fit(found: &Found<'_>, text: &str) -> Fit {
    let Found::One { meaning, captures, nested } = found else { return Fit::Loose };
    let arguments = captures.iter().enumerate().map(|(index, range)| {
        let statements = nested.get(index).into_iter().flatten();
        let inner = statements.map(|(range, found)| fit(found, &text[range.clone()])).min();
        let argument = text.get(range.start as usize..range.end as usize).unwrap_or_default();
        let is_at_edge = range.end as usize == text.len() || without_stop_words(text).starts_with(argument);
        inner.unwrap_or_else(|| match split_outside_atoms(argument, char::is_whitespace).len() {
            2.. => Fit::Loose,
            _ if is_at_edge && argument.starts_with(char::is_alphabetic) => Fit::Terse,
            _ => Fit::Exact,
        })
    });
    let is_recased = matches!(meaning, Meaning::Waypoint(outcome)
        if outcome.phrase.text().starts_with(char::is_uppercase) && without_stop_words(text).starts_with(char::is_lowercase));
    arguments.fold(if is_recased { Fit::Terse } else { Fit::Exact }, Fit::min)
}

fn is_waypoint(found: &Found<'_>) -> bool {
    matches!(found, Found::One { meaning: Meaning::Waypoint(_), .. })
}

/// What follows `word`, if `text` starts with it in any case.
pub(super) fn after_word<'t>(word: &str, text: &'t str) -> Option<&'t str> {
    let (first, rest) = text.split_once(char::is_whitespace)?;
    first.eq_ignore_ascii_case(word).then(|| rest.trim_start())
}

fn unpunctuated(line: &str) -> &str {
    line.trim_end_matches(['.', '!', '?', ':', ';']).trim_start_matches(['*', ' '])
}

fn ends_in_value(text: &str) -> bool {
    text.ends_with(|c: char| c == '"' || c.is_ascii_digit())
}
