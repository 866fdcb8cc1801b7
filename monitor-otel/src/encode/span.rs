//! Spans.

use std::fmt::Write;
use std::sync::Arc;

use haibun_core::event::{
    Attachment, AttributeValue, Failure, FailureKind, Log, Node, NodeKind, Outcome, SpanContext, SpanId, SpanKind,
    Status, TestStatus, Timestamp, TracePolicy,
};
use haibun_core::{Masked, secret};

use super::Wire;
use super::attributes::{Attributes, TEXT_BYTES, cut};
use crate::settings::Limits;

const SAMPLED: u32 = 1;
const KNOWS_IF_PARENT_IS_REMOTE: u32 = 0x100;
const PARENT_IS_REMOTE: u32 = 0x200;
const STATUS_ERROR: u64 = 2;

/// What a span gathers while it is open. Most gather nothing.
#[derive(Default)]
pub(crate) struct Gathered {
    pub(crate) attributes: Vec<(Masked, AttributeValue)>,
    pub(crate) dropped_attributes: usize,
    pub(crate) events: Vec<(Timestamp, SpanEvent)>,
    pub(crate) dropped_events: usize,
    pub(crate) links: Vec<SpanContext>,
}

pub(crate) enum SpanEvent {
    Log(Log),
    Attachment(Arc<Attachment>),
}

/// A node that has ended, with all that its span says.
pub(crate) struct Span<'a> {
    pub(crate) node: &'a Node,
    pub(crate) end: Timestamp,
    pub(crate) outcome: &'a Outcome,
    pub(crate) gathered: &'a Gathered,
    /// How the scenario's test ended, all its attempts taken together.
    pub(crate) verdict: Option<TestStatus>,
}

/// What all spans of a run have in common.
pub(crate) struct SpanWriter {
    limits: Limits,
    policy: TracePolicy,
    profile: Option<String>,
    step_id: String,
}

impl SpanWriter {
    pub(crate) fn new(limits: Limits, policy: TracePolicy, profile: Option<String>) -> Self {
        Self { limits, policy, profile, step_id: String::new() }
    }

    pub(crate) fn write(&mut self, wire: &mut Wire, span: &Span) {
        let Span { node, outcome, gathered, .. } = *span;
        let is_remote = node.parent.is_none() && node.parent_span.is_some();
        write_identity(wire, node.context, node.parent_span, is_remote);
        let joined = self.policy.parent.as_ref().filter(|parent| parent.trace_id == node.context.trace_id);
        if let Some(state) = joined.and(self.policy.state.as_ref()) {
            wire.bytes(3, state);
        }
        wire.nested(5, |wire| {
            let label = node.label().into_iter().flat_map(|label| [label, ": "]);
            label.for_each(|piece| wire.0.extend_from_slice(piece.as_bytes()));
            wire.0.extend_from_slice(cut(&node.span_name().get(), TEXT_BYTES).as_bytes());
        });
        wire.number(6, kind_of(node));
        wire.fixed64(7, node.started.0);
        wire.fixed64(8, span.end.max(node.started).0);
        let limits = self.limits.span;
        Attributes::write(wire, 9, limits, &gathered.attributes, |attributes| {
            attributes.dropped = gathered.dropped_attributes;
            self.describe(attributes, span);
        });
        let is_red = outcome.is_red(node);
        let failure = outcome.failure.as_ref().filter(|_| is_red);
        self.write_events(wire, span, failure.filter(|failure| shows_exception(node, failure)));
        self.write_links(wire, node, gathered);
        if is_red {
            wire.nested(15, |wire| {
                let message = failure.map_or(outcome.status.as_str().into(), |failure| failure.message().get());
                wire.bytes(2, cut(&message, TEXT_BYTES));
                wire.number(3, STATUS_ERROR);
            });
        }
    }

    fn describe(&mut self, attributes: &mut Attributes, &Span { node, outcome, verdict, .. }: &Span) {
        match &node.kind {
            NodeKind::Step(step) => {
                if let Some((stepper, action)) = step.statement.stepper().zip(step.statement.action()) {
                    attributes.text("haibun.stepper", stepper);
                    attributes.text("haibun.action", &secret::mask(action));
                }
                self.step_id.clear();
                node.step_id().into_iter().try_for_each(|id| write!(self.step_id, "{id}")).expect("a string grows");
                attributes.text("haibun.event.id", &self.step_id);
                attributes.text("haibun.intent.mode", intent_mode(node.speculative));
                for (name, value) in &step.bindings {
                    attributes.custom_value(&format!("haibun.binding.{}", name.expose()).into(), &value.clone().into());
                }
            }
            NodeKind::Scenario(test) => {
                attributes.text("test.case.name", &test.id);
                attributes.text("test.case.result.status", case_status(outcome.status));
                attributes.masked("test.suite.name", &test.file.title.name);
                verdict.iter().for_each(|verdict| attributes.text("haibun.test.status", verdict.as_str()));
                if !test.tags.is_empty() {
                    attributes.texts("haibun.tags", test.tags.iter().map(|tag| tag.as_str()));
                }
            }
            NodeKind::Run(_) | NodeKind::Feature(_) | NodeKind::Rule(_) => {
                attributes.masked("test.suite.name", &node.name());
                attributes.text("test.suite.run.status", suite_status(outcome));
            }
            _ => {}
        }
        node.place().into_iter().for_each(|place| attributes.place(place));
        let is_scenario = matches!(node.kind, NodeKind::Scenario(_));
        if let Some(attempt) = node.attempt().filter(|attempt| is_scenario || attempt.number > 1) {
            attributes.integer("haibun.attempt", attempt.number);
        }
        if node.diagnostic {
            attributes.flag("haibun.diagnostic", true);
        }
        let is_heading = is_scenario || matches!(node.kind, NodeKind::Run(_) | NodeKind::Feature(_));
        if let Some(profile) = self.profile.as_ref().filter(|_| is_heading) {
            attributes.text("haibun.profile", profile);
        }
        if outcome.status != Status::Passed {
            describe_trouble(attributes, node, outcome);
        }
    }

    /// The exception is the last to be dropped.
    fn write_events(&self, wire: &mut Wire, span: &Span, exception: Option<&Failure>) {
        let Gathered { events, dropped_events, .. } = span.gathered;
        let mut write = |time: Timestamp, name: &str, describe: &dyn Fn(&mut Attributes)| {
            wire.nested(11, |wire| {
                wire.fixed64(1, time.0);
                wire.bytes(2, cut(name, TEXT_BYTES));
                Attributes::write(wire, 3, self.limits.event, &[], describe);
            });
        };
        let exceptions = usize::from(exception.is_some());
        for (time, event) in events.iter().take(self.limits.events.saturating_sub(exceptions)) {
            match event {
                SpanEvent::Log(log) => write(*time, &log.message.get(), &|a| a.text("level", log.level.as_str())),
                SpanEvent::Attachment(file) => write(*time, "attachment", &|a| describe_attachment(a, file)),
            }
        }
        if let Some(failure) = exception.filter(|_| self.limits.events > 0) {
            write(span.end, "exception", &|attributes| attributes.exception(failure));
        }
        wire.count(12, dropped_events + (events.len() + exceptions).saturating_sub(self.limits.events));
    }

    /// A trace's root links to the span that it would be under, and the top of a later attempt to the first.
    fn write_links(&self, wire: &mut Wire, node: &Node, gathered: &Gathered) {
        let above = || node.ancestry().skip(1);
        let enclosing = node.parent_span.is_none().then(|| above().find(|node| node.exported)).flatten();
        let first_attempt = above().take_while(|node| !node.exported).find_map(|node| match &node.kind {
            NodeKind::Attempt(attempt) => attempt.first,
            _ => None,
        });
        let links = first_attempt.iter().chain(&gathered.links).chain(enclosing.map(|node| &node.context));
        let mut count = 0;
        for link in links {
            count += 1;
            if count <= self.limits.links {
                wire.nested(13, |wire| {
                    wire.bytes(1, link.trace_id.0);
                    wire.bytes(2, link.span_id.0);
                });
            }
        }
        wire.count(14, usize::saturating_sub(count, self.limits.links));
    }
}

/// A span that only marks a moment, for runs to hang under.
pub(crate) fn write_marker(wire: &mut Wire, context: SpanContext, parent: Option<SpanId>, name: &Masked) {
    write_identity(wire, context, parent, parent.is_some());
    wire.bytes(5, cut(&name.get(), TEXT_BYTES));
    wire.number(6, 1);
    wire.fixed64(7, Timestamp::now().0);
    wire.fixed64(8, Timestamp::now().0);
}

pub(super) fn intent_mode(speculative: bool) -> &'static str {
    if speculative { "speculative" } else { "authoritative" }
}

fn write_identity(wire: &mut Wire, context: SpanContext, parent: Option<SpanId>, is_remote: bool) {
    wire.bytes(1, context.trace_id.0);
    wire.bytes(2, context.span_id.0);
    parent.iter().for_each(|parent| wire.bytes(4, parent.0));
    wire.fixed32(16, SAMPLED | KNOWS_IF_PARENT_IS_REMOTE | if is_remote { PARENT_IS_REMOTE } else { 0 });
}

fn kind_of(node: &Node) -> u64 {
    match &node.kind {
        NodeKind::Span(span) if span.kind == SpanKind::Server => 2,
        NodeKind::Span(span) if span.kind == SpanKind::Client => 3,
        _ => 1,
    }
}

/// Only the span that stands for the failure's origin has the exception; its ancestors are just red.
fn shows_exception(node: &Node, failure: &Failure) -> bool {
    failure.origin().is_none_or(|origin| origin.context.span_id == node.id)
}

fn describe_trouble(attributes: &mut Attributes, node: &Node, outcome: &Outcome) {
    attributes.text("haibun.status", outcome.status.as_str());
    if let Some(failure) = &outcome.failure {
        let key = if outcome.status.is_failure() { "haibun.error" } else { "haibun.skip.reason" };
        attributes.masked(key, failure.message());
    }
    if outcome.is_red(node) {
        let kind = outcome.failure.as_ref().map_or(FailureKind::Error, Failure::kind);
        attributes.text("error.type", kind.as_str());
    } else if outcome.status.is_failure() {
        attributes.flag("haibun.speculative.failed", true);
    }
}

fn describe_attachment(attributes: &mut Attributes, attachment: &Attachment) {
    let body = attachment.body();
    attributes.masked("haibun.attachment.name", &attachment.name);
    attributes.text("haibun.attachment.media_type", &secret::mask(&attachment.media_type));
    attributes.integer("haibun.attachment.size", body.len() as i64);
    if attachment.is_text {
        attributes.text("haibun.attachment.text", &String::from_utf8_lossy(&body));
    }
}

fn case_status(status: Status) -> &'static str {
    match status {
        Status::Passed => "pass",
        Status::NotRun | Status::Skipped => "skipped",
        _ => "fail",
    }
}

fn suite_status(outcome: &Outcome) -> &'static str {
    match (outcome.status, outcome.failure.as_ref().map(Failure::kind)) {
        (Status::Passed, _) => "success",
        (Status::NotRun | Status::Skipped, _) => "skipped",
        (_, Some(FailureKind::Cancelled)) => "aborted",
        (_, Some(FailureKind::Timeout)) => "timed_out",
        _ => "failure",
    }
}
