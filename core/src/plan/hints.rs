//! What to tell the user about a line that does not match.

use super::likeness::suggestion;
use super::matcher::{Found, Matcher, Meaning, STOP_WORDS, Style};
use super::outcomes::Outcomes;
use super::prose::after_word;
use super::{Captures, Target};
use crate::pattern::split_outside_atoms;
use crate::stepper::{Definition, Origin};
use crate::syntax::{KeywordType, Step, strip_stop_word};
use crate::{Failure, FailureKind, closest};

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

pub(super) fn explanation(matcher: &Matcher<'_>, text: &str, style: Style) -> Option<String> {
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
    let mut shorter = std::iter::successors(strip_stop_word(text), |text| strip_stop_word(text)).take(STOP_WORDS);
    if style.in_scenario
        && let Some(rest) = shorter.find(|rest| matches(matcher, rest, style))
    {
        let dropped = text[..text.len() - rest.len()].trim_end();
        return Some(format!(
            "in a Gherkin scenario this step matches only as written: drop `{dropped}`, or define a step of your own"
        ));
    }
    if !style.in_scenario && after_word("but", text).is_some_and(|rest| matches(matcher, rest, style)) {
        return Some("in a narrative a step cannot start with `But`: drop it, or write `And`".into());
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
    let guess = suggestion(matcher, text);
    let is_capitalised = text.starts_with(|c: char| c.is_ascii_uppercase()) && !style.in_scenario && style.depth == 0;
    guess.or_else(|| is_capitalised.then(|| "if it is prose, end it with a full stop or start it with `#`".into()))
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
    let built_in = definition.filter(|definition| is_phrase && definition.origin != Origin::User);
    if let Some(failure) = built_in.and_then(|definition| overrun(&step.text, definition, captures)) {
        return Some(failure);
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

/// The error for an argument that goes on after its closing quote. It would equal nothing, and so pass under `not`.
fn overrun(text: &str, definition: &Definition, captures: &Captures) -> Option<Failure> {
    let rest = captures.iter().enumerate().find_map(|(index, range)| {
        let rest = after_quoted_text(&text[range.start as usize..range.end as usize])?;
        // Quotes are ordinary characters in a template, and group the words of a command.
        match definition.pattern.placeholder(index) {
            Some("template") => None,
            Some("command") if rest.starts_with(char::is_whitespace) => None,
            _ => Some(rest.trim_start()),
        }
    })?;
    let help = if rest.chars().all(|c| ".,!?:;".contains(c)) {
        format!("a step takes no final punctuation: remove the `{rest}`")
    } else if rest.starts_with(['#', ';']) {
        "put the comment on a line of its own, starting with `#`".into()
    } else {
        "write one step on each line; if all of it is one text, put the quotes around the whole".into()
    };
    Some(Failure::error("an argument goes on after its closing quote").help(help))
}

/// What follows the quoted text with which `argument` starts. One text with quotes inside, such as `"say "hi""` or
/// `"{"a": "b"}"`, has nothing after it.
fn after_quoted_text(argument: &str) -> Option<&str> {
    let (first, rest) = argument.strip_prefix('"')?.split_once('"').filter(|(_, rest)| !rest.is_empty())?;
    let Some(inside) = rest.strip_suffix('"') else { return Some(rest) };
    let (between, _) = inside.split_once('"')?;
    let parts_two_texts = !first.ends_with([' ', '=', '\\'])
        && between.trim_start_matches([',', '.', ';']).starts_with(char::is_whitespace)
        && between.ends_with(char::is_whitespace)
        && !between.trim().is_empty();
    parts_two_texts.then_some(rest)
}
