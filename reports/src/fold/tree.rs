//! Builds trees of records from the events of one test, or of one hook.

use std::fmt::Write;
use std::sync::Arc;

use base64::Engine;
use haibun_core::event::{Attachment, Event, EventKind, Log, Node, NodeKind, Outcome, SpanContext, Status, Timestamp};
use haibun_core::plan::Statement;
use haibun_core::secret;
use haibun_core::stepper::Registry;

use super::failure::{self, Lines};
use super::{describe, microseconds};
use crate::record::{AttachmentRecord, AttemptRecord, Kind, LogRecord, MAX_DEPTH, NodeRecord, SnapshotRecord};

/// A node's record while its events are being read.
pub(super) struct Branch<'e> {
    pub(super) node: &'e Node,
    pub(super) record: NodeRecord,
    /// For an attempt, its scenario's span.
    pub(super) context: SpanContext,
    parent: Option<usize>,
    depth: usize,
    children: usize,
    lead_in: usize,
    is_finished: bool,
}

pub(super) struct Builder<'a> {
    pub(super) registry: &'a Registry,
    pub(super) lines: &'a mut Lines,
    /// The file whose steps need not name it.
    pub(super) path: &'a str,
}

impl Builder<'_> {
    /// The nodes whose ancestors are not in `events`, each with all that is under it.
    pub(super) fn roots<'e>(&mut self, events: &'e [Event]) -> Vec<Branch<'e>> {
        let mut branches: Vec<Branch> = Vec::with_capacity(events.len() / 2);
        let mut indexes = foldhash::HashMap::with_capacity_and_hasher(events.len() / 2, Default::default());
        for event in events {
            let node = &*event.node;
            let find = |node: &Node| indexes.get(&std::ptr::from_ref(node)).copied();
            if let EventKind::Started = event.kind {
                let index = self.start(node, node.ancestry().skip(1).find_map(find), &mut branches);
                indexes.insert(std::ptr::from_ref(node), index);
            } else if let Some(index) = find(node) {
                self.apply(event, &mut branches[index]);
            }
        }
        let end = events.iter().map(|event| microseconds(event.time)).max().unwrap_or_default();
        let mut roots = Vec::new();
        while let Some(mut branch) = branches.pop() {
            let record = &mut branch.record;
            record.steps.reverse();
            // The system's own spans arrive late.
            if !record.steps.is_sorted_by_key(|child| child.start_us) {
                record.steps.sort_by_key(|child| child.start_us);
            }
            if !branch.is_finished {
                (record.status, record.duration_us) = (Status::Skipped, end.saturating_sub(record.start_us));
                record.evidence.attributes.insert("haibun.unfinished".into(), true.into());
            }
            match branch.parent.map(|parent| &mut branches[parent]) {
                Some(parent) => {
                    parent.record.steps.reserve_exact(std::mem::take(&mut parent.children));
                    parent.record.steps.push(branch.record);
                }
                None => roots.push(branch),
            }
        }
        roots.reverse();
        roots
    }

    /// The index of the branch that stands for `node`. A test's own scenario is one with its attempt.
    fn start<'e>(&self, node: &'e Node, parent: Option<usize>, branches: &mut Vec<Branch<'e>>) -> usize {
        if let (NodeKind::Scenario(test), Some(parent)) = (&node.kind, parent)
            && matches!(&branches[parent].node.kind, NodeKind::Attempt(attempt) if Arc::ptr_eq(&attempt.test, test))
        {
            let attempt = &mut branches[parent];
            (attempt.context, attempt.lead_in) = (node.context, attempt.children);
            return parent;
        }
        let parent = parent.and_then(|at| if branches[at].depth < MAX_DEPTH { Some(at) } else { branches[at].parent });
        let depth = parent.map_or(0, |parent| {
            branches[parent].children += 1;
            branches[parent].depth + 1
        });
        let (record, context) = (self.record(node), node.context);
        branches.push(Branch { node, record, context, parent, depth, children: 0, lead_in: 0, is_finished: false });
        branches.len() - 1
    }

    fn record(&self, node: &Node) -> NodeRecord {
        let mut record = NodeRecord::new(Kind::Scenario, node.name().get());
        record.span_id = hex(&node.id.0);
        record.start_us = microseconds(node.started);
        record.speculative = node.speculative;
        if let Some(place) = node.place() {
            record.line = place.line;
            record.path = (place.path() != self.path).then(|| place.path().into());
        }
        if let Some(id) = node.step_id() {
            record.id.reserve("[100.100.100.1]".len());
            let _ = write!(record.id, "{id}");
        }
        match &node.kind {
            NodeKind::Step(step) | NodeKind::Prose(step) => {
                record.kind = if let NodeKind::Step(_) = node.kind { Kind::Step } else { Kind::Prose };
                add_statement(&mut record, &step.statement);
            }
            NodeKind::Hook(hook) => {
                record.kind = Kind::Hook;
                record.definitions.extend(describe::hook_index(self.registry, hook));
            }
            NodeKind::Span(span) => {
                (record.kind, record.span_kind) = (Kind::Span, span.kind);
                record.service = span.service.as_ref().map(ToString::to_string);
            }
            _ => {}
        }
        record
    }

    fn apply(&mut self, event: &Event, branch: &mut Branch) {
        let evidence = &mut branch.record.evidence;
        match &event.kind {
            EventKind::Finished(outcome) if std::ptr::eq(branch.node, &*event.node) => {
                self.finish(branch, outcome, event.time)
            }
            EventKind::Attribute(attribute) => {
                let value = serde_json::to_value(&attribute.1).unwrap_or_default();
                evidence.attributes.insert(attribute.0.to_string(), secret::mask_json(&value));
            }
            EventKind::Log(logged) => evidence.logs.push(log(logged, event.time)),
            EventKind::Attachment(attached) => evidence.attachments.push(attachment(attached, event.time)),
            EventKind::Snapshot(snapshot) => evidence.snapshots.push(SnapshotRecord {
                source: snapshot.source.into(),
                checkpoint: snapshot.checkpoint.as_ref().map(ToString::to_string),
                state: snapshot.state(),
            }),
            EventKind::Started | EventKind::Finished(_) | EventKind::Concluded(_) => {}
        }
    }

    fn finish(&mut self, branch: &mut Branch, outcome: &Outcome, time: Timestamp) {
        let (node, record) = (branch.node, &mut branch.record);
        branch.is_finished = true;
        record.status = outcome.status;
        record.duration_us = microseconds(time).saturating_sub(record.start_us);
        let Some(failure) = &outcome.failure else { return };
        let is_top =
            node.parent.as_ref().is_none_or(|up| matches!(up.kind, NodeKind::Attempt(_) | NodeKind::Scenario(_)));
        let arose_here = failure.origin().is_none_or(|origin| std::ptr::eq(&**origin, node));
        record.failure = match node.kind {
            NodeKind::Scenario(_) => None,
            NodeKind::Span(_) => Some(failure::bare(failure)),
            _ if branch.parent.is_none() || is_top || (arose_here && !node.speculative) => {
                Some(self.lines.traced(failure))
            }
            _ => arose_here.then(|| failure::bare(failure)),
        };
    }
}

impl Branch<'_> {
    pub(super) fn into_attempt(self) -> Option<AttemptRecord> {
        let NodeKind::Attempt(attempt) = &self.node.kind else { return None };
        let NodeRecord { status, start_us, duration_us, failure, evidence, steps, .. } = self.record;
        Some(AttemptRecord {
            number: attempt.number,
            status,
            diagnostic: self.node.diagnostic,
            trace_id: hex(&self.context.trace_id.0),
            span_id: hex(&self.context.span_id.0),
            trace_url: None,
            start_us,
            duration_us,
            failure,
            evidence,
            lead_in: self.lead_in,
            steps,
        })
    }
}

fn add_statement(record: &mut NodeRecord, statement: &Statement) {
    record.keyword = statement.keyword.into();
    record.definitions = statement.definitions().iter().map(|definition| definition.index as u32).collect();
    record.waypoint = record.definitions.is_empty() && !statement.is_prose() && statement.stepper().is_some();
    if let Some(argument) = statement.argument() {
        let rows = argument.table.iter().flatten();
        record.table = rows.map(|row| row.cells.iter().map(|cell| secret::mask(&cell.text).into()).collect()).collect();
        record.doc_string = argument.doc_string.as_ref().map(|block| secret::mask(&block.content).into());
    }
}

pub(super) fn log(log: &Log, time: Timestamp) -> LogRecord {
    LogRecord {
        time_us: microseconds(time),
        level: log.level,
        message: log.message.to_string(),
        target: log.target.clone(),
    }
}

fn attachment(attachment: &Attachment, time: Timestamp) -> AttachmentRecord {
    let body = attachment.body();
    AttachmentRecord {
        time_us: microseconds(time),
        name: attachment.name.to_string(),
        media_type: secret::mask(&attachment.media_type).into(),
        base64: !attachment.is_text,
        body: match attachment.is_text {
            true => String::from_utf8_lossy(&body).into(),
            false => base64::engine::general_purpose::STANDARD.encode(body),
        },
    }
}

/// As an id displays, but several times as fast, which shows at one id for each step.
fn hex(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len() * 2);
    text.extend(
        bytes
            .iter()
            .flat_map(|byte| [byte >> 4, byte & 15])
            .map(|digit| char::from(b"0123456789abcdef"[digit as usize])),
    );
    text
}
