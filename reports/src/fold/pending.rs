//! The events of a test that is not yet concluded.

use std::sync::Arc;

use haibun_core::event::{Event, EventKind, Node, NodeKind, Outcome, SpanId};

use crate::format::Needs;

/// Once an attempt has had this many steps, it forgets those that no report would show, so that a long loop takes no
/// more memory than a short one.
const REMEMBERED_STEPS: usize = 10_000;
/// The attribute that says how many steps directly under a node were forgotten.
pub(crate) const FORGOTTEN: &str = "haibun.steps.forgotten";

#[derive(Default)]
pub(super) struct Pending {
    pub(super) events: Vec<Event>,
    /// Where the latest attempt starts in `events`, and how many steps it has had.
    attempt_start: usize,
    steps: usize,
    /// By their parent, while that is open.
    forgotten: foldhash::HashMap<SpanId, usize>,
}

impl Pending {
    pub(super) fn add(&mut self, event: &Event, needs: Needs) {
        match (&event.node.kind, &event.kind) {
            (NodeKind::Attempt(attempt), EventKind::Started) => {
                (self.attempt_start, self.steps) = (self.events.len(), 0);
                self.events.reserve(attempt.test.steps.len().min(REMEMBERED_STEPS) * 2 + 4);
            }
            (NodeKind::Step(_), EventKind::Finished(outcome)) if needs < Needs::Tests => {
                self.steps += 1;
                if self.steps > REMEMBERED_STEPS {
                    let under = self.forgotten.remove(&event.node.id);
                    if self.forget(&event.node, outcome, needs) {
                        return;
                    }
                    let attribute = |count: usize| EventKind::Attribute(Box::new((FORGOTTEN.into(), count.into())));
                    self.events.extend(under.map(|count| Event { kind: attribute(count), ..event.clone() }));
                }
            }
            _ => {}
        }
        self.events.push(event.clone());
    }

    pub(super) fn latest_attempt(&self) -> &[Event] {
        self.events.get(self.attempt_start..).unwrap_or_default()
    }

    /// Drops a step that explains no failure, with all that happened since it started.
    fn forget(&mut self, step: &Arc<Node>, outcome: &Outcome, needs: Needs) -> bool {
        let Some(parent) = step.parent.as_ref().filter(|_| !outcome.is_red(step)) else { return false };
        let is_start = |event: &Event| Arc::ptr_eq(&event.node, step) && matches!(event.kind, EventKind::Started);
        let Some(start) = self.events.iter().rposition(is_start) else { return false };
        let has_logs = || self.events[start..].iter().any(|event| matches!(event.kind, EventKind::Log(_)));
        if needs == Needs::Outlines && (parent.step().is_none() || has_logs()) {
            return false;
        }
        self.events.truncate(start);
        *self.forgotten.entry(parent.id).or_default() += 1;
        true
    }
}
