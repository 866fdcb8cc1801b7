//! The three ways of saying which text a step matches: phrases, Cucumber Expressions and regular expressions.

mod atoms;
mod expression;
mod index;
mod phrase;
mod regular;

use crate::plan::Captures;
use crate::stepper::ParameterType;
pub(crate) use atoms::{boundaries, split_outside_atoms};
pub(crate) use expression::check_parameter_type;
pub(crate) use index::Index;
pub(crate) use phrase::Phrase;
use regular::Regular;

/// The language of a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Haibun's: `add {count} of {item}`.
    Phrase,
    /// Cucumber's: `I have {int} cucumber(s)`.
    Expression,
    /// A regular expression.
    Regex,
}

/// What a step definition matches.
#[derive(Debug)]
pub struct Pattern {
    /// Its language.
    pub syntax: Syntax,
    /// Its text, as it was registered.
    pub text: String,
    matcher: Matcher,
}

#[derive(Debug)]
enum Matcher {
    Phrase(Phrase),
    Regular(Regular),
}

/// Why a pattern cannot be compiled.
#[derive(Debug)]
pub enum PatternError {
    /// It names a parameter type that is not registered.
    UnknownType(String),
    /// Its syntax is wrong.
    Invalid(String),
}

impl From<String> for PatternError {
    fn from(fault: String) -> Self {
        Self::Invalid(fault)
    }
}

impl Pattern {
    /// With `lazy`, each placeholder of a phrase takes the shortest text, as in a compound step.
    pub fn compile(syntax: Syntax, text: &str, types: &[ParameterType], lazy: bool) -> Result<Self, PatternError> {
        let matcher = match syntax {
            Syntax::Phrase => Matcher::Phrase(Phrase::parse(text, lazy)?),
            Syntax::Expression => Matcher::Regular(expression::compile(text, types)?),
            Syntax::Regex => Matcher::Regular(Regular::parse(text)?),
        };
        Ok(Self { syntax, text: text.into(), matcher })
    }

    /// How many placeholders or outermost groups it has.
    pub fn arity(&self) -> usize {
        match &self.matcher {
            Matcher::Phrase(phrase) => phrase.slot_names().count(),
            Matcher::Regular(regular) => regular.types.len(),
        }
    }

    /// The regular expression that does the matching, with an outermost group for each argument. A phrase has none.
    pub fn regex(&self) -> Option<&str> {
        if let Matcher::Regular(regular) = &self.matcher { Some(&regular.source) } else { None }
    }

    /// The name between the braces of a placeholder. A regular expression's groups have none.
    pub fn placeholder(&self, index: usize) -> Option<&str> {
        match &self.matcher {
            Matcher::Phrase(phrase) => phrase.slot_names().nth(index),
            Matcher::Regular(regular) => regular.types.get(index)?.as_deref(),
        }
    }

    pub(crate) fn phrase(&self) -> Option<&Phrase> {
        if let Matcher::Phrase(phrase) = &self.matcher { Some(phrase) } else { None }
    }

    /// Matches the pattern against `text`.
    pub fn find(&self, text: &str) -> Option<Captures> {
        match &self.matcher {
            Matcher::Phrase(phrase) => phrase.find(text),
            Matcher::Regular(regular) => regular.find(text),
        }
    }

    /// Whole words that every matching text has.
    pub(crate) fn words(&self) -> &[String] {
        match &self.matcher {
            Matcher::Phrase(phrase) => &phrase.words,
            Matcher::Regular(regular) => &regular.words,
        }
    }
}

/// Whether all of `text` matches `pattern`, in which `*` is any text and nothing else is special.
pub fn matches_wildcard(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}

/// Stands for a part that varies, in the outline of a pattern from which its whole words are taken.
const HOLE: char = '\0';

fn whole_words(outline: &str) -> Vec<String> {
    outline.split_whitespace().filter(|word| !word.contains(HOLE)).map(str::to_lowercase).collect()
}
