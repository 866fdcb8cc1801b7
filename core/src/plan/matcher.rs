//! Chooses the definition or waypoint that a line means, and those of the statements inside it.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::outcomes::{Outcome, Outcomes};
use super::statement::{ABSENT, Captures};
use crate::limits;
use crate::pattern::{Phrase, split_outside_atoms};
use crate::stepper::{Definition, Origin, ParamKind, Registry};
use crate::syntax::{KeywordType, strip_stop_word};

#[derive(Clone, Copy)]
pub(super) struct Matcher<'a> {
    pub(super) registry: &'a Registry,
    /// The file's waypoints.
    pub(super) own: &'a Outcomes,
    /// The backgrounds' waypoints.
    pub(super) shared: &'a Outcomes,
}

/// What a line's surroundings mean for matching it.
#[derive(Clone, Copy)]
pub(super) struct Style {
    /// In a Gherkin scenario there is no prose, so a capital means nothing; and the core steps match only as written.
    pub(super) in_scenario: bool,
    pub(super) any_case: bool,
    pub(super) keyword_type: KeywordType,
    /// The file's own waypoints count only if they are defined above this line.
    pub(super) above: u32,
    pub(super) depth: u32,
}

impl Style {
    /// That of a line in an activity.
    pub(super) const BODY: Self =
        Self { in_scenario: false, any_case: false, keyword_type: KeywordType::Unknown, above: u32::MAX, depth: 0 };
}

#[derive(Clone, Copy)]
pub(super) enum Meaning<'a> {
    Step(&'a Arc<Definition>),
    Waypoint(&'a Outcome),
}

impl<'a> Meaning<'a> {
    fn phrase(self) -> Option<&'a Phrase> {
        match self {
            Self::Step(definition) => definition.pattern.phrase(),
            Self::Waypoint(outcome) => Some(&outcome.phrase),
        }
    }

    fn is_users(self) -> bool {
        !matches!(self, Self::Step(definition) if definition.origin != Origin::User)
    }

    fn is_compound(self) -> bool {
        matches!(self, Self::Step(definition) if definition.is_compound())
    }
}

pub(super) enum Found<'a> {
    Nothing,
    TooDeep,
    Several(Vec<Meaning<'a>>),
    /// For each capture that holds statements, where in the text each is and what it means.
    One {
        meaning: Meaning<'a>,
        captures: Captures,
        nested: Vec<Vec<(Range<usize>, Found<'a>)>>,
    },
}

impl Found<'_> {
    /// Whether it and everything inside it has one meaning.
    pub(super) fn is_whole(&self) -> bool {
        matches!(self, Self::One { nested, .. } if nested.iter().flatten().all(|(_, found)| found.is_whole()))
    }

    /// Whether only a built-in phrase that starts with a placeholder matched, as `{value} is in {domain}` does many a
    /// sentence.
    pub(super) fn is_incidental(&self) -> bool {
        matches!(self, Self::One { meaning, .. } if !meaning.is_users() && meaning.phrase().is_some_and(Phrase::starts_with_slot))
    }
}

/// The most leading stop words that are dropped. Each costs a search of the whole line.
pub(super) const STOP_WORDS: usize = 12;

type Candidate<'a> = (Meaning<'a>, Captures);

impl<'a> Matcher<'a> {
    /// Text is matched as written first, then without each leading stop word in turn.
    pub(super) fn find(&self, text: &str, style: Style) -> Found<'a> {
        if style.depth > limits::DEPTH {
            return Found::TooDeep;
        }
        for stripped in std::iter::successors(Some(text), |text| strip_stop_word(text)).take(STOP_WORDS + 1) {
            let mut candidates = self.candidates(stripped, stripped.len() < text.len(), style);
            let offset = (text.len() - stripped.len()) as u32;
            for range in candidates.iter_mut().flat_map(|(_, captures)| captures).filter(|range| **range != ABSENT) {
                *range = range.start + offset..range.end + offset;
            }
            if !candidates.is_empty() {
                return self.choose(text, offset, candidates, style);
            }
        }
        Found::Nothing
    }

    fn candidates(&self, text: &str, is_stripped: bool, style: Style) -> SmallVec<[Candidate<'a>; 2]> {
        // In a narrative a capital starts prose, or a phrase that is written with one.
        let is_capitalised =
            !style.any_case && text.starts_with(|c: char| c.is_ascii_uppercase()) && strip_stop_word(text).is_none();
        let steps = self.registry.candidates(text).filter(|definition| {
            let as_written_only = definition.origin == Origin::Core || definition.keyword_type.is_some();
            let suits = |wanted| style.keyword_type == wanted || style.keyword_type == KeywordType::Unknown;
            !(is_stripped && style.in_scenario && as_written_only) && definition.keyword_type.is_none_or(suits)
        });
        let waypoints =
            |outcomes: &'a Outcomes| outcomes.index.candidates(text).into_iter().map(|at| &outcomes.all[at as usize]);
        let waypoints = waypoints(self.own).filter(|own| own.line.at.line < style.above).chain(waypoints(self.shared));
        let meanings = steps.map(Meaning::Step).chain(waypoints.map(Meaning::Waypoint));
        let matched = meanings.filter_map(|meaning| {
            let captures = match meaning {
                Meaning::Step(definition) => definition.pattern.find(text),
                Meaning::Waypoint(outcome) => outcome.phrase.find(text),
            }?;
            let is_eligible = match meaning.phrase() {
                // A placeholder must not swallow a stop word: the next round has it without.
                Some(phrase) if phrase.starts_with_slot() => {
                    strip_stop_word(&text[..captures[0].end as usize]).is_none()
                }
                Some(phrase) => !is_capitalised || !phrase.text().starts_with(|c: char| c.is_ascii_lowercase()),
                None => true,
            };
            is_eligible.then_some((meaning, captures))
        });
        matched.collect()
    }

    fn choose(&self, text: &str, start: u32, mut candidates: SmallVec<[Candidate<'a>; 2]>, style: Style) -> Found<'a> {
        // Where one has a word and another a placeholder, the word wins: `set x as number to 1` is no plain `set`.
        candidates.sort_by(|(_, a), (_, b)| literalness(b).cmp(literalness(a)));
        let users = candidates.iter().filter(|(meaning, _)| meaning.is_users());
        // A user's `{name} is ready` must not swallow the `not` of `not Ada is ready`.
        let opens_with_capture = |captures: &Captures| captures.first().is_some_and(|first| first.start == start);
        let (first, first_captures) = &candidates[0];
        let swallows = users.clone().filter(|(meaning, _)| !meaning.is_compound()).all(|(_, c)| opens_with_capture(c));
        let rivals = users.clone().filter(|(meaning, _)| meaning.is_compound()).count();
        if first.is_compound() && swallows && candidates.len() > 1 && rivals == usize::from(first.is_users()) {
            let found = self.descend(text, *first, first_captures.clone(), style);
            if found.is_whole() || users.clone().count() == rivals {
                return found;
            }
            candidates.remove(0);
        }
        if candidates.iter().any(|(meaning, _)| meaning.is_users()) {
            candidates.retain(|(meaning, _)| meaning.is_users());
            if candidates.len() > 1 {
                let mut rivals: Vec<_> = candidates.iter().map(|(meaning, _)| *meaning).collect();
                rivals.sort_by_key(
                    |meaning| if let Meaning::Step(definition) = meaning { definition.index } else { usize::MAX },
                );
                return Found::Several(rivals);
            }
        }
        let (meaning, captures) = candidates.swap_remove(0);
        self.descend(text, meaning, captures, style)
    }

    fn descend(&self, text: &str, meaning: Meaning<'a>, captures: Captures, style: Style) -> Found<'a> {
        let mut nested = Vec::new();
        if let (Meaning::Step(definition), true) = (meaning, meaning.is_compound()) {
            let style = Style { depth: style.depth + 1, keyword_type: KeywordType::Unknown, ..style };
            for (kind, range) in definition.slots.iter().zip(&captures) {
                let inner = text.get(range.start as usize..range.end as usize);
                let parts = match (kind, inner) {
                    (ParamKind::Statement, Some(inner)) => vec![inner],
                    (ParamKind::Statements, Some(inner)) => split_outside_atoms(inner, |c| c == ','),
                    _ => Vec::new(),
                };
                let start = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
                nested.push(
                    parts
                        .into_iter()
                        .map(|part| (start(part)..start(part) + part.len(), self.find(part, style)))
                        .collect(),
                );
            }
        }
        Found::One { meaning, captures, nested }
    }
}

/// Greater for the match that has literal text at the first place where two differ.
fn literalness(captures: &Captures) -> impl Iterator<Item = (u32, Reverse<u32>)> {
    captures.iter().map(|range| (range.start, Reverse(range.end))).chain([(u32::MAX, Reverse(0))])
}
