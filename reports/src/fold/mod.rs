//! Keeps each test's events until it is concluded, and then folds them into a record.

pub(crate) mod describe;
mod failure;
mod overlap;
mod pending;
mod tree;

use std::sync::Arc;

use haibun_core::Diagnostic;
use haibun_core::event::{Event, EventKind, Node, NodeKind, Status, TestStatus, Timestamp, Verdict};
use haibun_core::plan::Test;
use haibun_core::stepper::Registry;

use crate::diff;
use crate::format::Needs;
use crate::record::{ErrorRecord, HookRecord, LogRecord, TestRecord};
use overlap::Timetable;
pub(crate) use pending::FORGOTTEN;
use pending::Pending;

const STRAY_LOGS: usize = 1_000;

/// What an event completes.
pub(crate) enum Folded {
    /// A test that passed, of which nobody needs a record.
    Pass,
    Test(Box<TestRecord>),
    Hook(Box<HookRecord>),
}

#[derive(Default)]
pub(crate) struct Fold {
    registry: Arc<Registry>,
    needs: Needs,
    /// By the address of the test, or of the outermost node that is part of no test.
    pending: foldhash::HashMap<usize, Pending>,
    lines: failure::Lines,
    timetable: Timetable,
    /// What was logged at the run or at a feature.
    pub(crate) stray_logs: Vec<LogRecord>,
}

impl Fold {
    pub(crate) fn new(registry: Arc<Registry>, needs: Needs) -> Self {
        Self { registry, needs, ..Self::default() }
    }

    pub(crate) fn event(&mut self, event: &Event) -> Option<Folded> {
        let Some(attempt) = event.node.attempt() else { return self.outside_tests(event) };
        let key = Arc::as_ptr(&attempt.test).addr();
        if let EventKind::Concluded(verdict) = &event.kind {
            let events = self.pending.remove(&key).unwrap_or_default().events;
            let is_plain_pass = verdict.status == TestStatus::Passed && !verdict.fails_run;
            if is_plain_pass && self.needs == Needs::Failures {
                return Some(Folded::Pass);
            }
            return Some(Folded::Test(self.test(&attempt.test, verdict, &events).into()));
        }
        let pending = match (&event.node.kind, &event.kind) {
            (NodeKind::Attempt(_), EventKind::Started) => self.pending.entry(key).or_default(),
            _ => self.pending.get_mut(&key)?,
        };
        if let (NodeKind::Attempt(_), EventKind::Finished(outcome)) = (&event.node.kind, &event.kind)
            && outcome.status != Status::NotRun
        {
            self.timetable.add(&attempt.test, event, pending.latest_attempt());
        }
        pending.add(event, self.needs);
        None
    }

    /// The top-level step that has been running for longest.
    pub(crate) fn oldest_step(&self) -> Option<Arc<Node>> {
        let running = self.pending.values().filter_map(|pending| {
            let last = pending.events.last()?;
            let has_ended = matches!(last.kind, EventKind::Finished(_));
            let open = std::iter::successors(Some(&last.node), |node| node.parent.as_ref()).skip(has_ended.into());
            open.filter(|node| matches!(node.kind, NodeKind::Step(_) | NodeKind::Hook(_))).last()
        });
        running.min_by_key(|node| node.started).cloned()
    }

    pub(crate) fn error(&mut self, error: &Diagnostic) -> ErrorRecord {
        self.lines.error(error)
    }

    fn outside_tests(&mut self, event: &Event) -> Option<Folded> {
        let Some(root) =
            event.node.ancestry().filter(|node| matches!(node.kind, NodeKind::Hook(_) | NodeKind::Span(_))).last()
        else {
            if let EventKind::Log(log) = &event.kind
                && self.stray_logs.len() < STRAY_LOGS
            {
                self.stray_logs.push(tree::log(log, event.time));
            }
            return None;
        };
        let (key, is_root) = (std::ptr::from_ref(root).addr(), std::ptr::eq(root, &*event.node));
        if is_root && matches!(event.kind, EventKind::Started) {
            self.pending.insert(key, Pending::default());
        }
        self.pending.get_mut(&key)?.events.push(event.clone());
        if !(is_root && matches!(event.kind, EventKind::Finished(_))) {
            return None;
        }
        let events = self.pending.remove(&key)?.events;
        let file =
            root.ancestry().find_map(|node| if let NodeKind::Feature(file) = &node.kind { Some(file) } else { None });
        let branch =
            tree::Builder { registry: &self.registry, lines: &mut self.lines, path: "" }.roots(&events).pop()?;
        Some(Folded::Hook(Box::new(HookRecord {
            file: file.map(|file| file.key.clone()),
            diagnostic: root.diagnostic,
            trace_id: root.context.trace_id.to_string(),
            node: branch.record,
        })))
    }

    fn test(&mut self, test: &Arc<Test>, verdict: &Verdict, events: &[Event]) -> TestRecord {
        let path = test.title.place.path();
        let roots = tree::Builder { registry: &self.registry, lines: &mut self.lines, path }.roots(events);
        let mut record = TestRecord {
            id: test.id.clone(),
            name: test.title.name.get().into(),
            path: path.into(),
            line: test.title.place.line,
            file: test.file.key.clone(),
            index: test.index,
            rule: test.rule.as_ref().map(|rule| rule.name.get().into()),
            tags: describe::masked(&test.tags),
            status: verdict.status,
            fails_run: verdict.fails_run,
            unchecked: verdict.unchecked,
            note: verdict.note.as_ref().map(ToString::to_string),
            host: None,
            attempts: roots.into_iter().filter_map(tree::Branch::into_attempt).collect(),
            diagnostics: None,
            history: Vec::new(),
            regressions: Vec::new(),
        };
        record.diagnostics = diff::diagnose(&record, |failed| self.timetable.beside(test, failed));
        record
    }
}

fn microseconds(time: Timestamp) -> u64 {
    time.0 / 1_000
}
