//! Which parts of a step's text its definition took as arguments. Records do not keep that, so it is matched again.

use std::collections::HashMap;

use haibun_core::pattern::{Pattern, Syntax};
use haibun_core::stepper::ParameterType;
use haibun_core::syntax::strip_stop_word;
use regex::Regex;
use regex_syntax::hir::{Hir, HirKind};

use crate::record::{PatternSyntax, RunInfo};

/// A placeholder, or a group of a regular expression with the groups inside it.
pub(super) struct Group<'t> {
    /// Its start in UTF-16 units, as Cucumber counts, and its text; unless it took no part in the match.
    pub found: Option<(usize, &'t str)>,
    pub parameter_type: Option<String>,
    pub children: Vec<Group<'t>>,
}

/// The patterns that have been needed so far, by definition.
#[derive(Default)]
pub(super) struct Matchers(HashMap<u32, Option<Matcher>>);

struct Matcher {
    pattern: Pattern,
    regex: Option<(Regex, Hir)>,
}

impl Matchers {
    /// Empty if masking has changed the text so that it no longer matches.
    pub fn arguments<'t>(&mut self, run: &RunInfo, definition: u32, text: &'t str) -> Vec<Group<'t>> {
        let Some(matcher) = self.0.entry(definition).or_insert_with(|| Matcher::new(run, definition)) else {
            return Vec::new();
        };
        let mut tails = std::iter::successors(Some(text), |tail| strip_stop_word(tail));
        tails.find_map(|tail| matcher.groups(text, text.len() - tail.len())).unwrap_or_default()
    }
}

impl Matcher {
    fn new(run: &RunInfo, definition: u32) -> Option<Self> {
        let definition = run.step_definitions.get(definition as usize)?;
        let syntax = match definition.syntax {
            PatternSyntax::Phrase => Syntax::Phrase,
            PatternSyntax::Expression => Syntax::Expression,
            PatternSyntax::Regex => Syntax::Regex,
        };
        let types = run.parameter_types.iter();
        let types: Vec<_> = types
            .map(|it| ParameterType { name: it.name.clone(), regex: it.regex.clone(), location: ("", 0) })
            .collect();
        let pattern = Pattern::compile(syntax, &definition.pattern, &types, false).ok()?;
        let regex = pattern.regex().and_then(|source| Regex::new(source).ok().zip(regex_syntax::parse(source).ok()));
        Some(Self { pattern, regex })
    }

    fn groups<'t>(&self, text: &'t str, from: usize) -> Option<Vec<Group<'t>>> {
        let part = |start: usize, end: usize| {
            Some((text.get(..from + start)?.encode_utf16().count(), text.get(from + start..from + end)?))
        };
        let Some((regex, hir)) = &self.regex else {
            let ranges = self.pattern.find(&text[from..])?.into_iter();
            let found = ranges.map(|range| part(range.start as usize, range.end as usize));
            return Some(found.map(|found| Group { found, parameter_type: None, children: Vec::new() }).collect());
        };
        let captures = regex.captures(&text[from..])?;
        let mut groups = nested(hir, &|index| captures.get(index).and_then(|found| part(found.start(), found.end())));
        for (index, group) in groups.iter_mut().enumerate() {
            group.parameter_type = self.pattern.placeholder(index).map(Into::into);
        }
        Some(groups)
    }
}

fn nested<'t>(hir: &Hir, found: &impl Fn(usize) -> Option<(usize, &'t str)>) -> Vec<Group<'t>> {
    match hir.kind() {
        HirKind::Capture(group) => {
            vec![Group {
                found: found(group.index as usize),
                parameter_type: None,
                children: nested(&group.sub, found),
            }]
        }
        other => other.subs().iter().flat_map(|part| nested(part, found)).collect(),
    }
}
