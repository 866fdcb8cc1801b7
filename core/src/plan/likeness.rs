//! Which known phrase a text resembles.

use super::matcher::Matcher;
use crate::pattern::split_outside_atoms;
use crate::syntax::strip_stop_word;

const NEGATIONS: [&str; 6] = ["not", "nto", "no", "never", "cannot", "without"];
const NEGATING_PREFIXES: [&str; 5] = ["un", "in", "dis", "de", "non"];
/// Each word on the left is the opposite of each on its right.
const OPPOSITES: [(&[&str], &[&str]); 10] = [
    (&["less", "fewer", "smaller"], &["more", "greater", "larger"]),
    (&["least"], &["most"]),
    (&["start", "starts", "begin"], &["stop", "stops", "end", "ends"]),
    (&["add", "create"], &["remove", "delete", "clear"]),
    (&["increment", "increase"], &["decrement", "decrease"]),
    (&["enable", "enabled", "accept"], &["disable", "disabled", "dismiss", "reject"]),
    (&["open", "opened"], &["close", "closed"]),
    (&["upload"], &["download"]),
    (&["before", "above", "over"], &["after", "below", "under"]),
    (&["in", "on"], &["out", "off"]),
];
/// Fewer letters than this are shared by chance, as those of `set` and `to` are.
const TELLING_LETTERS: usize = 7;
/// The most words of a line that are compared.
const WORDS: usize = 40;

/// Each phrase or pattern, and the words that it needs.
fn phrases<'a>(matcher: &Matcher<'a>) -> impl Iterator<Item = (&'a str, &'a [String])> {
    let steps =
        matcher.registry.definitions.iter().map(|definition| (&*definition.pattern.text, definition.pattern.words()));
    let waypoints = matcher.own.all.iter().chain(&matcher.shared.all);
    waypoints.map(|outcome| (outcome.phrase.text(), outcome.phrase.words())).chain(steps)
}

fn are_opposites(one: &str, other: &str) -> bool {
    [(one, other), (other, one)].into_iter().any(|(a, b)| {
        a.strip_suffix(b).is_some_and(|prefix| b.len() > 2 && NEGATING_PREFIXES.contains(&prefix))
            || OPPOSITES.iter().any(|(left, right)| left.contains(&a) && right.contains(&b))
    })
}

fn is_slip(written: &str, wanted: &str) -> bool {
    let allowed = 1 + usize::from(wanted.len() > 6);
    wanted.len() > 2
        && written.len().abs_diff(wanted.len()) <= allowed
        && strsim::osa_distance(written, wanted) <= allowed
        && !are_opposites(written, wanted)
}

fn is_negation(word: &str) -> bool {
    NEGATIONS.contains(&word) || word.ends_with("n't") || word.ends_with("n’t")
}

pub(super) fn without_stop_words(text: &str) -> &str {
    std::iter::successors(Some(text), |text| strip_stop_word(text)).last().unwrap_or(text)
}

/// `text` with one word replaced by a known one that it may be a slip for, in every way.
pub(super) fn respellings(matcher: &Matcher<'_>, text: &str) -> impl Iterator<Item = String> {
    let words = split_outside_atoms(text, char::is_whitespace);
    (0..words.len().min(WORDS)).flat_map(move |index| {
        let written = words[index].to_lowercase();
        let mut near: Vec<_> =
            phrases(matcher).flat_map(|(_, known)| known).filter(|known| is_slip(&written, known)).collect();
        near.sort();
        near.dedup();
        let respelt = |known: &String| [&words[..index], &[known.as_str()], &words[index + 1..]].concat().join(" ");
        near.into_iter().map(respelt).collect::<Vec<_>>()
    })
}

/// Names the pattern of which the line has most words, or near misses for them, but never one that says the opposite.
pub(super) fn suggestion(matcher: &Matcher<'_>, text: &str) -> Option<String> {
    let text = text.to_lowercase();
    let words_of = |text| split_outside_atoms(text, char::is_whitespace).into_iter().take(WORDS).collect::<Vec<_>>();
    let (written, proper) = (words_of(&text), words_of(without_stop_words(&text)));
    let is_negated = written.iter().any(|word| is_negation(word));
    let scored = phrases(matcher).filter_map(|(pattern, words)| {
        let has = |wanted: &&String| written.iter().any(|word| word == wanted || is_slip(word, wanted));
        let (found, all) =
            (words.iter().filter(has).map(String::len).sum::<usize>(), words.iter().map(String::len).sum::<usize>());
        let first = words.first().filter(|_| found * 3 >= all * 2)?;
        let is_telling = found >= TELLING_LETTERS;
        let opens_alike = [&written, &proper].into_iter().any(|line| {
            let may_be_slip = is_telling || first.len() > 3 || line.len() <= pattern.split_whitespace().count();
            line.first().is_some_and(|word| word == first || may_be_slip && is_slip(word, first))
        });
        let mut lacking = words.iter().filter(|wanted| !written.contains(&wanted.as_str()));
        let is_opposed = lacking.any(|wanted| written.iter().any(|word| are_opposites(word, wanted)));
        let agrees = is_negated == pattern.split_whitespace().any(is_negation);
        let score = (found * 2 + 4 * usize::from(opens_alike)).saturating_sub(all);
        let is_alike = opens_alike || is_telling && words.iter().filter(has).count() > 1;
        (is_alike && !is_opposed && (agrees || is_negated)).then_some(((agrees, score), pattern))
    });
    let ((agrees, _), pattern) = scored.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
    Some(match agrees {
        true => format!("did you mean `{pattern}`?"),
        false => format!("to check that a step does not hold, start it with `not`: `not {pattern}`"),
    })
}
