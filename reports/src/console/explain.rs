//! Tells why a test failed, for the console and for JUnit.

use std::borrow::Cow;
use std::collections::HashSet;

use haibun_core::event::{FailureKind, Level};
use haibun_core::{Excerpt, render_error};

use super::compare::compare;
use super::page::{BOLD, CYAN, DIM, PLAIN, Page, RED, YELLOW};
use crate::record::{
    AttachmentRecord, AttemptRecord, ErrorRecord, FailureRecord, LogRecord, NodeRecord, PlaceRecord, TestRecord,
};
use crate::words::{clip, count};

const INDENT: usize = 2;
const TEXT_LINES: usize = 40;
const LOGS: usize = 20;
const ATTACHMENTS: usize = 3;
const FRAMES: usize = 24;

/// The remedies that have been given for unmatched steps. Each is given once.
#[derive(Default)]
pub(crate) struct Told(HashSet<String>);

/// The failure of a test, then what explains it, and then the evidence.
pub(crate) fn test(page: &mut Page, test: &TestRecord, told: &mut Told) {
    let failed = test.failed_attempt();
    failed.iter().flat_map(|attempt| attempt.failures()).for_each(|found| failure(page, found, told));
    if failed.is_none() && test.regressions.is_empty() {
        page.block(INDENT, PLAIN, why_skipped(test), TEXT_LINES);
    }
    // A retry may stumble over what the first attempt left behind, and so hide the real failure.
    let first = test.attempts.first().and_then(|first| first.failure.as_deref());
    if let Some((first, last)) = first.zip(failed.and_then(|attempt| attempt.failure.as_deref()))
        && first.place != last.place
    {
        page.line(INDENT, BOLD, "the first attempt failed elsewhere:");
        failure(page, first, told);
    }
    bullets(page, "regressions:", &test.regressions);
    test.diagnostics.iter().for_each(|found| bullets(page, "diagnostics, from the rerun:", &found.sentences));
    failed.into_iter().for_each(|attempt| evidence(page, attempt));
    if let Some(diagnostics) = &test.diagnostics {
        logs(page, "logs of the rerun", &diagnostics.logs.iter().collect::<Vec<_>>());
        let rerun = test.attempts.iter().find(|attempt| attempt.number == diagnostics.compared[1]);
        link(page, "trace of the rerun", rerun.and_then(|rerun| rerun.trace_url.as_deref()));
    }
    if let Some(note) = test.note.as_ref().filter(|_| failed.is_some()) {
        page.labelled(INDENT, (BOLD, "note"), note, TEXT_LINES);
    }
}

/// The failures of one attempt, with what it logged and attached.
pub(crate) fn attempt(page: &mut Page, attempt: &AttemptRecord, told: &mut Told) {
    attempt.failures().into_iter().for_each(|found| failure(page, found, told));
    evidence(page, attempt);
}

/// The failure of a hook around the run or a feature.
pub(super) fn hook(page: &mut Page, hook: &NodeRecord, told: &mut Told) {
    hook.failure.iter().for_each(|found| failure(page, found, told));
    hook.nodes().flat_map(|node| &node.evidence.attachments).for_each(|attached| attachment(page, attached));
    logs(page, "logs", &hook.nodes().flat_map(|node| &node.evidence.logs).collect::<Vec<_>>());
}

/// A fault that no test carries.
pub(crate) fn error(page: &mut Page, error: &ErrorRecord) {
    let help = error.help.iter().map(|help| Cow::from(help.as_str()));
    page.rendered(0, &render_error(&error.message, error.place.as_ref().map(excerpt), help));
}

/// The reason that a test gave, or was given, for not running to its end.
pub(crate) fn why_skipped(test: &TestRecord) -> &str {
    let own = test.deciding_attempt().and_then(|attempt| attempt.failure.as_ref()).map(|failure| &failure.message);
    test.note.as_ref().or(own).map_or("it did not run", String::as_str)
}

fn failure(page: &mut Page, failure: &FailureRecord, told: &mut Told) {
    let (headline, rest) = failure.message.split_once('\n').unwrap_or((&failure.message, ""));
    page.rendered(INDENT, &render_error(&clip(headline.trim_end(), 1_000), failure.place.as_ref().map(excerpt), []));
    page.block(INDENT, PLAIN, rest, TEXT_LINES);
    if let (Some(expected), Some(actual)) = (&failure.expected, &failure.actual) {
        compare(page, INDENT, expected, actual);
    }
    chain(page, failure);
    let is_unmatched = matches!(failure.kind, FailureKind::Undefined | FailureKind::Ambiguous);
    let step = failure.place.as_ref().map_or("", |place| place.text.trim());
    if !is_unmatched || told.0.insert(format!("{step}\n{}", failure.help.concat())) {
        for help in &failure.help {
            page.labelled(INDENT, (CYAN.bold(), "help"), help, TEXT_LINES);
        }
    }
    if let Some(snippet) = failure.snippet.as_ref().filter(|&snippet| told.0.insert(snippet.clone())) {
        page.labelled(INDENT, (CYAN.bold(), "help"), "to define it, add this to a stepper:", 0);
        page.block(INDENT + 4, PLAIN, snippet, TEXT_LINES);
    }
}

fn evidence(page: &mut Page, attempt: &AttemptRecord) {
    telling_attachments(attempt).into_iter().for_each(|attached| attachment(page, attached));
    logs(page, "logs", &attempt.logs());
    link(page, "trace", attempt.trace_url.as_deref());
}

/// The last few since the failing step, or since the last step before it that attached text, such as an HTTP exchange.
fn telling_attachments(attempt: &AttemptRecord) -> Vec<&AttachmentRecord> {
    let reached = attempt.steps.iter().position(NodeRecord::is_red).map_or(attempt.steps.len(), |failed| failed + 1);
    let has_text = |step: &&NodeRecord| step.nodes().flat_map(|node| &node.evidence.attachments).any(|it| !it.base64);
    let steps = &attempt.steps[..reached];
    let since = steps.iter().rfind(has_text).or(steps.last()).map_or(0, |step| step.start_us);
    let mut attachments = attempt.attachments();
    attachments.retain(|attachment| attachment.time_us >= since);
    attachments.split_off(attachments.len().saturating_sub(ATTACHMENTS))
}

fn excerpt(place: &PlaceRecord) -> Excerpt<'_> {
    Excerpt { path: &place.path, line: place.line, column: place.column, text: &place.text }
}

/// Left out where it would only repeat the source line.
fn chain(page: &mut Page, failure: &FailureRecord) {
    let frames = &failure.chain;
    let shown = |name: &str| failure.place.as_ref().is_some_and(|place| place.text.contains(name));
    if frames.len() <= 1 && frames.iter().all(|frame| shown(&frame.name)) {
        return;
    }
    page.line(INDENT, BOLD, "reached through:");
    let places: Vec<_> = frames.iter().map(|frame| format!("{}:{}", frame.path, frame.line)).collect();
    let width = places.iter().map(|place| place.chars().count()).max().unwrap_or_default();
    let hidden = FRAMES / 2..frames.len().saturating_sub(FRAMES / 2);
    for (level, (frame, place)) in frames.iter().zip(&places).enumerate() {
        if !hidden.contains(&level) {
            page.indent(INDENT + 2)
                .put(DIM, place)
                .indent(width - place.chars().count() + 2 + level.min(FRAMES / 2) * 2);
            page.put(if level + 1 == frames.len() { RED } else { PLAIN }, &frame.name).end();
        } else if level == hidden.start {
            page.line(INDENT + 2, DIM, &format!("… {}", count(hidden.len(), "more level")));
        }
    }
}

fn attachment(page: &mut Page, attachment: &AttachmentRecord) {
    let title = if attachment.name.is_empty() { "attachment" } else { &attachment.name };
    page.indent(INDENT).put(BOLD, title).put(BOLD, ":");
    if attachment.base64 {
        let size = count(attachment.body.trim_end_matches('=').len() * 3 / 4, "byte");
        page.put(DIM, &format!(" {}, {size}; the html report shows it", attachment.media_type)).end();
    } else {
        page.end().block(INDENT + 2, PLAIN, &attachment.body, TEXT_LINES);
    }
}

fn logs(page: &mut Page, title: &str, logs: &[&LogRecord]) {
    if !logs.is_empty() {
        let earlier = logs.len().saturating_sub(LOGS);
        let part = if earlier > 0 { format!(", the last {LOGS} of {}", logs.len()) } else { String::new() };
        page.line(INDENT, BOLD, &format!("{title}{part}:"));
        logs[earlier..].iter().for_each(|logged| log(page, INDENT + 2, logged));
    }
}

pub(super) fn log(page: &mut Page, indent: usize, log: &LogRecord) {
    let style = match log.level {
        Level::Error => RED,
        Level::Warn => YELLOW,
        _ => DIM,
    };
    page.labelled(indent, (style, log.level.as_str()), &log.message, 200);
}

fn bullets(page: &mut Page, title: &str, sentences: &[String]) {
    if !sentences.is_empty() {
        page.line(INDENT, YELLOW.bold(), title);
        for sentence in sentences {
            page.indent(INDENT + 2).put(DIM, "• ").put(PLAIN, sentence).end();
        }
    }
}

fn link(page: &mut Page, title: &str, url: Option<&str>) {
    if let Some(url) = url {
        page.indent(INDENT).put(BOLD, title).put(BOLD, ": ").put(CYAN.underline(), url).end();
    }
}
