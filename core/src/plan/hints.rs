//! What to tell the user about a line that does not match.

use super::matcher::{Found, Matcher, Meaning, Style};
use super::outcomes::Outcomes;
use super::{Captures, Target};
use crate::pattern::split_outside_atoms;
use crate::syntax::{KeywordType, Step, strip_stop_word};
use crate::{Diagnostic, Failure, FailureKind, closest};

const CURLY: [char; 3] = ['“', '”', '„'];
const STRAIGHTEN: &str = "the line has curly quotes, as word processors type them; write straight ones: \"";

pub(super) fn undefined(matcher: &Matcher<'_>, step: &Step, style: Style, suggest: bool) -> Failure {
    let text = &*step.text;
    let message =
        if style.depth == 0 { "no step matches this line".into() } else { format!("no step matches `{text}`") };
    let failure = Failure::of(FailureKind::Undefined, message);
    // A sentence that happens to start like `not ...` or `finalizer ...` is read as that step.
    let failure = match style.depth > 0 && !style.in_scenario && text.ends_with(['.', '!', '?', ':']) {
        true => failure.help("the line starts like a step; if it is prose, reword it or start it with `#`"),
        false => failure.with_snippet(snippet(step)),
    };
    match suggest.then(|| explanation(matcher, text, style)).flatten() {
        Some(help) => failure.help(help),
        None => failure,
    }
}

fn explanation(matcher: &Matcher<'_>, text: &str, style: Style) -> Option<String> {
    let matches = |matcher: &Matcher<'_>, text: &str, style| {
        Some(matcher.find(text, style)).is_some_and(|f| f.is_whole() && !f.is_incidental())
    };
    if let Found::One { meaning: Meaning::Waypoint(outcome), .. } =
        matcher.find(text, Style { above: u32::MAX, ..style })
    {
        return Some(format!(
            "this waypoint is defined further down, at {}; move its activity above this line",
            outcome.place()
        ));
    }
    if !style.any_case && matches(matcher, text, Style { any_case: true, ..style }) {
        return Some("a capital letter starts prose; write the step in lower case".into());
    }
    let other_keyword = matcher.find(text, Style { keyword_type: KeywordType::Unknown, ..style });
    if let Found::One { meaning: Meaning::Step(step), .. } = other_keyword {
        let keyword = match step.keyword_type {
            Some(KeywordType::Context) => "Given",
            Some(KeywordType::Action) => "When",
            _ => "Then",
        };
        return Some(format!("it is defined only after `{keyword}`, at {}:{}", step.location.0, step.location.1));
    }
    let none = Outcomes::default();
    for (name, registry) in matcher.registry.dormant() {
        let dormant = Matcher { registry, own: &none, shared: &none };
        if dormant.find(text, style).is_whole() {
            return Some(format!(
                "the `{name}` steps are off; add \"{name}\" to `steppers` in config.json, or pass `--with-steppers {name}`"
            ));
        }
    }
    if text.contains(CURLY) {
        return Some(STRAIGHTEN.into());
    }
    let heading =
        text.split_once(':').and_then(|(word, _)| closest(word, ["Feature", "Scenario", "Activity", "Backgrounds"]));
    if let Some(heading) = heading.filter(|_| !style.in_scenario) {
        return Some(format!("did you mean `{heading}:`?"));
    }
    let guess = most_alike(matcher, text).map(|pattern| format!("did you mean `{pattern}`?"));
    let is_capitalised = text.starts_with(|c: char| c.is_ascii_uppercase()) && !style.in_scenario && style.depth == 0;
    guess.or_else(|| is_capitalised.then(|| "if it is prose, end it with a full stop or start it with `#`".into()))
}

/// Each phrase or pattern, and the words that it needs.
fn phrases<'a>(matcher: &Matcher<'a>) -> impl Iterator<Item = (&'a str, &'a [String])> {
    let steps =
        matcher.registry.definitions.iter().map(|definition| (&*definition.pattern.text, definition.pattern.words()));
    let waypoints = matcher.own.all.iter().chain(&matcher.shared.all);
    waypoints.map(|outcome| (outcome.phrase.text(), outcome.phrase.words())).chain(steps)
}

fn is_slip(written: &str, wanted: &str) -> bool {
    let allowed = 1 + usize::from(wanted.len() > 6);
    wanted.len() > 2
        && written.len().abs_diff(wanted.len()) <= allowed
        && strsim::osa_distance(written, wanted) <= allowed
}

/// The pattern of which the line has most words, or near misses for them.
fn most_alike<'a>(matcher: &Matcher<'a>, text: &str) -> Option<&'a str> {
    let text = text.to_lowercase();
    let written: Vec<_> = split_outside_atoms(&text, char::is_whitespace).into_iter().take(40).collect();
    let scored = phrases(matcher).filter_map(|(pattern, words)| {
        let has = |wanted: &&String| written.iter().any(|word| word == wanted || is_slip(word, wanted));
        let (found, all) =
            (words.iter().filter(has).map(String::len).sum::<usize>(), words.iter().map(String::len).sum::<usize>());
        let opens_alike = words.first().zip(written.first()).is_some_and(|(a, b)| a == b || is_slip(b, a));
        (found * 3 >= all * 2 && (opens_alike || words.iter().filter(has).count() > 1))
            .then_some(((found * 2 + 4 * usize::from(opens_alike)).saturating_sub(all), pattern))
    });
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, pattern)| pattern)
}

/// Rust that defines the step, to paste into `fn steps`.
fn snippet(step: &Step) -> String {
    let (mut phrase, mut params) = (Vec::new(), vec!["_: &mut Self".to_owned()]);
    let mut add = |name: &str, rust_type: &str| {
        let count = params.iter().filter(|param| param.starts_with(name)).count();
        let name = if count == 0 { name.into() } else { format!("{name}{}", count + 1) };
        params.push(format!("{name}: {rust_type}"));
        format!("{{{name}}}")
    };
    let words = split_outside_atoms(&step.text, char::is_whitespace);
    let (mut slots, mut literals) = (0, 0);
    for word in words.iter().filter(|word| !word.is_empty()) {
        let value = word.trim_end_matches([',', '.', ':', ';', '!', '?']);
        let is_number = value.contains(|c: char| c.is_ascii_digit()) && value.parse::<f64>().is_ok();
        let is_text = value.len() > 1
            && [('"', '"'), ('{', '}')].iter().any(|&(a, z)| value.starts_with(a) && value.ends_with(z));
        let kind = if is_text {
            ("text", "String")
        } else if value.parse::<i64>().is_ok() {
            ("number", "i64")
        } else {
            ("number", "f64")
        };
        // A function takes only so many parameters, and a phrase needs a word of its own.
        if (is_text || is_number) && slots < 6 && (literals > 0 || slots + 1 < words.len()) {
            slots += 1;
            phrase.push(add(kind.0, kind.1) + &word[value.len()..]);
        } else {
            literals += 1;
            phrase.push(word.replace('{', "{{").replace('}', "}}"));
        }
    }
    let under = step.argument.as_deref();
    params.extend(under.and_then(|under| under.table.as_ref()).map(|_| "table: haibun::Table".into()));
    params.extend(under.and_then(|under| under.doc_string.as_ref()).map(|_| "doc: haibun::DocString".into()));
    let (phrase, params) = (phrase.join(" "), params.join(", "));
    format!(
        "steps.step({phrase:?}, async |{params}| -> haibun::Result {{\n    Err(haibun::Failure::pending(\"not written yet\"))\n}});"
    )
}

pub(super) fn ambiguous(rivals: &[Meaning<'_>]) -> Failure {
    let failure = Failure::of(FailureKind::Ambiguous, format!("{} definitions match this line", rivals.len()));
    rivals.iter().fold(failure, |failure, rival| {
        failure.help(match rival {
            Meaning::Step(step) => format!("`{}` at {}:{}", step.pattern.text, step.location.0, step.location.1),
            Meaning::Waypoint(outcome) => format!("the waypoint `{}` at {}", outcome.phrase.text(), outcome.place()),
        })
    })
}

/// Why a line that matched still cannot be run as it is written.
pub(super) fn misfit(step: &Step, target: &Target, captures: &Captures, style: Style) -> Option<Failure> {
    let (definition, is_phrase) = match target {
        Target::Step(definition) => (Some(definition), definition.pattern.phrase().is_some()),
        Target::Waypoint(..) => (None, true),
        _ => return None,
    };
    if is_phrase && captures.iter().any(|range| step.text[range.start as usize..].starts_with(CURLY)) {
        return Some(Failure::error("an argument is between curly quotes").help(STRAIGHTEN));
    }
    // In a narrative, what a step does not take is prose. In Gherkin it would be data that nothing checks.
    let under = step.argument.as_ref().filter(|_| style.in_scenario)?;
    let ignored = match (&under.table, &under.doc_string) {
        (Some(_), _) if !definition.is_some_and(|definition| definition.takes_table) => ("table", "Table"),
        (_, Some(_)) if !definition.is_some_and(|definition| definition.takes_doc_string) => {
            ("doc string", "DocString")
        }
        _ => return None,
    };
    let failure = Failure::error(format!("this step has a {} under it, but takes none", ignored.0));
    Some(failure.help(format!("remove the {}, or give the step's function a `{}` parameter", ignored.0, ignored.1)))
}

/// The error for a line that would pass as prose, though it was meant as a step.
pub(super) fn would_be_step(matcher: &Matcher<'_>, step: &Step, is_over_argument: bool) -> Option<Diagnostic> {
    const PROSE: &str = "if it is meant as prose, start it with `#` or `-`";
    if is_over_argument {
        let error = Diagnostic::new("no step matches this line, which stands over a table or doc string");
        return Some(
            explanation(matcher, &step.text, Style::BODY).into_iter().fold(error, Diagnostic::help).help(PROSE),
        );
    }
    let text = step.text.trim_end_matches(['.', '!', '?', ':', ';']).trim_start_matches(['*', ' ']);
    if !text.ends_with(|c: char| c == '"' || c.is_ascii_digit()) {
        return None;
    }
    let text = std::iter::successors(Some(text), |text| strip_stop_word(text)).last()?;
    let resolves = |text: &str| {
        let found = matcher.find(text, Style { any_case: true, ..Style::BODY });
        found.is_whole() && !found.is_incidental()
    };
    let words = split_outside_atoms(text, char::is_whitespace);
    let mended = (0..words.len().min(40)).flat_map(|index| {
        let (words, written) = (&words, words[index].to_lowercase());
        let mut near: Vec<_> =
            phrases(matcher).flat_map(|(_, known)| known).filter(|known| is_slip(&written, known)).collect();
        near.sort();
        near.dedup();
        near.into_iter().map(move |known| [&words[..index], &[known.as_str()], &words[index + 1..]].concat().join(" "))
    });
    let meant = std::iter::once(text.to_owned()).chain(mended).find(|text| resolves(text))?;
    let lower_case = meant.chars().take(1).flat_map(char::to_lowercase).chain(meant.chars().skip(1)).collect();
    let meant = if matcher.find(&meant, Style::BODY).is_whole() { meant } else { lower_case };
    Some(
        Diagnostic::new("this line reads as prose, so it would check nothing, but it is nearly a step")
            .help(format!("did you mean `{meant}`?"))
            .help(PROSE),
    )
}
