//! Regular expressions, compiled only when a line might match them.

use std::sync::OnceLock;

use regex::Regex;
use regex_syntax::hir::{Hir, HirKind, Look};

use super::{HOLE, whole_words};
use crate::plan::{ABSENT, Captures};

#[derive(Debug)]
pub(super) struct Regular {
    pub(super) source: String,
    /// For each outermost group, its parameter type if it comes from a Cucumber Expression.
    pub(super) types: Vec<Option<String>>,
    pub(super) words: Vec<String>,
    compiled: OnceLock<Option<(Regex, Vec<usize>)>>,
}

impl Regular {
    pub(super) fn new(source: String, types: Vec<Option<String>>, outline: &str) -> Self {
        Self { source, types, words: whole_words(outline), compiled: OnceLock::new() }
    }

    pub(super) fn parse(source: &str) -> Result<Self, String> {
        let hir = regex_syntax::parse(source).map_err(|error| error.to_string())?;
        let parts = if let HirKind::Concat(parts) = hir.kind() { parts } else { std::slice::from_ref(&hir) };
        let mut outline = String::from(HOLE);
        for part in parts {
            match part.kind() {
                HirKind::Literal(literal) => outline.push_str(&String::from_utf8_lossy(&literal.0)),
                HirKind::Look(Look::Start | Look::End) => outline.push(' '),
                _ => outline.push(HOLE),
            }
        }
        outline.push(HOLE);
        Ok(Self::new(source.into(), vec![None; outermost_groups(&hir).len()], &outline))
    }

    pub(super) fn find(&self, text: &str) -> Option<Captures> {
        let compile =
            || Some((Regex::new(&self.source).ok()?, outermost_groups(&regex_syntax::parse(&self.source).ok()?)));
        let (regex, groups) = self.compiled.get_or_init(compile).as_ref()?;
        let found = regex.captures(text).map(|found| ranges(&found, groups));
        found.or_else(|| Some(ranges(&regex.captures(&with_stand_ins(text)?)?, groups))).filter(|captures| {
            let on_boundary = |at: u32| at == ABSENT.start || text.is_char_boundary(at as usize);
            captures.iter().all(|range| on_boundary(range.start) && on_boundary(range.end))
        })
    }
}

fn ranges(found: &regex::Captures<'_>, groups: &[usize]) -> Captures {
    groups.iter().map(|&group| found.get(group).map_or(ABSENT, |at| at.start() as u32..at.end() as u32)).collect()
}

/// A `{name}` is filled in only when the step runs. Until then zeros stand in for it: they pass for a number, a word or
/// any text, and keep every offset.
fn with_stand_ins(text: &str) -> Option<String> {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, (name, after))) = rest.split_once('{').and_then(|(b, r)| Some((b, r.split_once('}')?))) {
        if name.contains(['"', ':']) {
            return None;
        }
        filled.extend([before, &"0".repeat(name.len() + 2)]);
        rest = after;
    }
    (!filled.is_empty()).then(|| filled + rest)
}

fn outermost_groups(hir: &Hir) -> Vec<usize> {
    match hir.kind() {
        HirKind::Capture(group) => vec![group.index as usize],
        other => other.subs().iter().flat_map(outermost_groups).collect(),
    }
}
