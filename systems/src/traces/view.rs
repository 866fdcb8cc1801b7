//! The part of a tree that a check is about, and how a failure shows it.

use std::collections::HashMap;
use std::fmt::{self, Write};

use haibun_core::pattern::matches_wildcard;
use haibun_core::secret;

use super::span::SystemSpan;
use super::tree::{Branch, Tree};

pub(super) struct View<'t> {
    pub(super) tree: &'t Tree,
    /// For each root, whether its spans count.
    pub(super) counts: Vec<bool>,
}

impl<'t> View<'t> {
    fn branches(&self) -> impl Iterator<Item = (usize, &'t Branch)> {
        self.tree.branches.iter().enumerate().filter(|(_, branch)| self.counts[branch.root])
    }

    pub(super) fn spans(&self) -> impl Iterator<Item = &'t SystemSpan> {
        self.branches().map(|(_, branch)| &*branch.span)
    }

    pub(super) fn named(&self, name: &str) -> impl Iterator<Item = &'t SystemSpan> {
        self.spans().filter(move |span| matches_wildcard(name, &span.name))
    }

    /// Whether some span with the name has one with the name `ancestor` above it, at any distance.
    pub(super) fn is_under(&self, name: &str, ancestor: &str) -> bool {
        let mut is_within = vec![false; self.tree.branches.len()];
        self.branches().any(|(at, Branch { span, parent, .. })| {
            let is_under = parent.is_some_and(|parent| is_within[parent]);
            is_within[at] = is_under || matches_wildcard(ancestor, &span.name);
            is_under && matches_wildcard(name, &span.name)
        })
    }
}

/// One line a span, in the order of their starts. A run of like spans without children is one line.
impl fmt::Display for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LINES: usize = 200;
        let mut children = HashMap::<_, Vec<usize>>::new();
        self.branches().for_each(|(at, branch)| children.entry((branch.root, branch.parent)).or_default().push(at));
        children.values_mut().for_each(|list| list.sort_by_key(|at| self.tree.branches[*at].span.started));
        let rows = |root: usize, parent: Option<usize>, indent: &str| {
            let list = children.get(&(root, parent)).map_or(&[][..], Vec::as_slice);
            let label = |at: &usize| label(&self.tree.branches[*at].span);
            let is_leaf = |at: &usize| !children.contains_key(&(root, Some(*at)));
            let runs = list.chunk_by(|a, b| is_leaf(a) && is_leaf(b) && label(a) == label(b));
            let row = |(from_end, run): (usize, &[usize])| {
                let (mark, rail) = if from_end == 0 { ("└─ ", "   ") } else { ("├─ ", "│  ") };
                let times = if run.len() > 1 { format!("  × {}", run.len()) } else { String::new() };
                (run[0], format!("{indent}{mark}{}{times}", label(&run[0])), format!("{indent}{rail}"))
            };
            runs.rev().enumerate().map(row).collect::<Vec<_>>()
        };
        let mut lines = 0;
        for (root, _) in self.counts.iter().enumerate().filter(|(_, counts)| **counts) {
            let mut pending = rows(root, None, "");
            if !pending.is_empty() {
                writeln!(f, "{}", self.tree.roots[root].reporter.node().name())?;
            }
            while let Some((at, line, indent)) = pending.pop() {
                lines += 1;
                if lines > LINES {
                    return writeln!(f, "... of {} spans in all", self.spans().count());
                }
                writeln!(f, "{line}")?;
                pending.extend(rows(root, Some(at), &indent));
            }
        }
        Ok(())
    }
}

fn label(span: &SystemSpan) -> String {
    let mut label = format!("{} [{}]", brief(&span.name), brief(span.service()));
    if let Some(failure) = &span.failure {
        let _ = write!(label, " failed{}{}", if failure.is_empty() { "" } else { ": " }, brief(failure));
    }
    label
}

/// One short line. It is masked before it is cut, so that no half of a secret shows.
pub(super) fn brief(text: &str) -> String {
    const LONGEST: usize = 160;
    let line = secret::mask(text).split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() > LONGEST { format!("{}...", &line[..line.floor_char_boundary(LONGEST)]) } else { line }
}
