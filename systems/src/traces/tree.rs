//! The system's spans that descend from one test's contexts.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use haibun_core::event::{SpanContext, Timestamp, TraceId};
use haibun_core::{Reporter, SpanOptions};

use super::span::{SystemSpan, shown};

#[derive(Default)]
pub(super) struct Tree {
    /// The nodes of the run whose contexts were passed on.
    pub(super) roots: Vec<Root>,
    /// A parent stands before its children.
    pub(super) branches: Vec<Branch>,
    places: HashMap<SpanContext, Parent>,
    traces: HashSet<TraceId>,
    /// The spans in the test's traces that are not known to be its own, by parent. Most are parallel tests'.
    strays: HashMap<SpanContext, Vec<Arc<SystemSpan>>>,
}

pub(super) struct Root {
    pub(super) reporter: Reporter,
    /// Whether any span has come under it.
    pub(super) is_answered: bool,
}

pub(super) struct Branch {
    pub(super) span: Arc<SystemSpan>,
    pub(super) root: usize,
    pub(super) parent: Option<usize>,
}

#[derive(Clone, Copy)]
struct Parent {
    root: usize,
    branch: Option<usize>,
}

impl Tree {
    pub(super) fn add_root(&mut self, context: SpanContext, reporter: Reporter) {
        if !self.places.contains_key(&context) {
            self.traces.insert(context.trace_id);
            self.places.insert(context, Parent { root: self.roots.len(), branch: None });
            self.roots.push(Root { reporter, is_answered: false });
            self.adopt_under(context);
        }
    }

    pub(super) fn add(&mut self, span: Arc<SystemSpan>) {
        let parent = span.parent;
        if self.traces.contains(&parent.trace_id) {
            self.strays.entry(parent).or_default().push(span);
            self.adopt_under(parent);
        }
    }

    fn adopt_under(&mut self, context: SpanContext) {
        let mut parents = vec![context];
        while let Some(context) = parents.pop() {
            let Some(&Parent { root, branch: parent }) = self.places.get(&context) else { continue };
            for span in self.strays.remove(&context).into_iter().flatten() {
                self.roots[root].is_answered = true;
                self.places.entry(span.context).or_insert(Parent { root, branch: Some(self.branches.len()) });
                parents.push(span.context);
                self.branches.push(Branch { span, root, parent });
            }
        }
    }

    /// A span whose parent `is_missing`, and of which some part arrived `in_time` to be this test's.
    pub(super) fn orphan(
        &self,
        is_missing: impl Fn(&SpanContext) -> bool,
        in_time: impl Fn(Timestamp) -> bool,
    ) -> Option<&SystemSpan> {
        let any_in_time = |top: &&Arc<SystemSpan>| {
            let mut below = vec![*top];
            while let Some(span) = below.pop() {
                if in_time(span.arrived) {
                    return true;
                }
                below.extend(self.strays.get(&span.context).into_iter().flatten());
            }
            false
        };
        let orphans = self.strays.iter().filter(|(parent, _)| is_missing(parent)).flat_map(|(_, spans)| spans);
        orphans.filter(any_in_time).min_by_key(|span| span.started).map(|span| &**span)
    }

    /// Puts the spans in the record of the run, each under the request or command that caused it.
    pub(super) fn record(&self) {
        /// Deeper spans stand beside their parents, since reports and `Drop` recurse.
        const DEPTH: usize = 64;
        let mut placed: Vec<(Reporter, usize)> = Vec::with_capacity(self.branches.len());
        for Branch { span, root, parent } in &self.branches {
            let (under, depth) = parent.map_or((self.roots[*root].reporter.clone(), 0), |at| placed[at].clone());
            let foreign = Some((span.service().into(), span.context));
            let options = SpanOptions { kind: span.role(), started: Some(span.started), foreign };
            let mut recorded = under.span_with(span.name.as_str(), options);
            span.attributes.iter().for_each(|(key, value)| recorded.attribute(key.as_str(), shown(key, value)));
            if let Some(failure) = &span.failure {
                recorded.fail(if failure.is_empty() { "its status is Error" } else { failure });
            }
            placed.push(if depth < DEPTH { (Reporter::clone(&recorded), depth + 1) } else { (under, depth) });
            recorded.end_at(span.ended);
        }
    }
}
