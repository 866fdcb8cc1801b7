//! A test as `pretty` lists it: its prose and steps, with what each unfolded into.

use std::mem::take;

use anstyle::Style;
use haibun_core::event::{Status, TestStatus};

use super::explain;
use super::page::{BOLD, CYAN, DIM, GREEN, ITALIC, PLAIN, Page, RED, YELLOW};
use crate::fold::FORGOTTEN;
use crate::record::{AttemptRecord, FailureRecord, Kind, NodeRecord, TestRecord};
use crate::words::{count, duration, first_line};

/// The nested nodes that are listed under one step, beside any that failed.
const CHILDREN: usize = 10;
const ARGUMENT_LINES: usize = 12;
/// Anything quicker is not worth the reader's eye.
const NOTABLE_US: u64 = 100_000;

pub(super) fn test(page: &mut Page, test: &TestRecord, is_scenario: bool) {
    let Some(attempt) = test.deciding_attempt() else { return };
    let (lead_in, own) = attempt.steps.split_at(attempt.lead_in.min(attempt.steps.len()));
    lead_in.iter().for_each(|step| node(page, 2, step));
    if is_scenario {
        heading(page, test, attempt);
    }
    let indent = if is_scenario { 4 } else { 2 };
    attempt.evidence.logs.iter().for_each(|log| explain::log(page, indent, log));
    own.iter().for_each(|step| node(page, indent, step));
}

pub(super) fn style_of(status: TestStatus) -> Style {
    match status {
        TestStatus::Passed => GREEN,
        TestStatus::Failed => RED,
        TestStatus::Skipped => CYAN,
        TestStatus::Flaky | TestStatus::Quarantined | TestStatus::Undefined => YELLOW,
    }
}

fn heading(page: &mut Page, test: &TestRecord, attempt: &AttemptRecord) {
    page.end().indent(2).put(BOLD, "Scenario: ").put(BOLD, &test.name);
    if test.status != TestStatus::Passed {
        page.indent(2).put(style_of(test.status).bold(), test.status.as_str());
    }
    page.indent(2).put(DIM, &format!("{}:{}", test.path, test.line));
    if attempt.number > 1 {
        page.put(DIM, &format!(", attempt {}", attempt.number));
    }
    page.end();
    if test.unchecked {
        page.line(4, CYAN, &first_line(explain::why_skipped(test)));
    }
}

pub(super) fn node(page: &mut Page, indent: usize, node: &NodeRecord) {
    match node.kind {
        Kind::Prose => _ = page.line(indent, ITALIC, &format!("{}{}", node.keyword, node.name)),
        Kind::Step => line(page, indent, node),
        Kind::Scenario if !node.is_red() => return line(page, indent, node),
        // The timeline is the place for hooks and spans that went well.
        _ if node.is_red() && node.kind != Kind::Span => line(page, indent, node),
        _ => return quiet(page, indent, node),
    }
    let indent = indent + 2;
    table(page, indent + 2, &node.table);
    if let Some(text) = &node.doc_string {
        page.block(indent + 2, DIM, text, ARGUMENT_LINES);
    }
    node.evidence.logs.iter().for_each(|log| explain::log(page, indent, log));
    children(page, indent, node);
    let arose_here = |failure: &&FailureRecord| failure.span_id.as_ref() == Some(&node.span_id);
    if let Some(failure) = node.failure.as_deref().filter(arose_here).filter(|_| !node.speculative || node.is_red()) {
        page.line(indent, mark(node).0, &first_line(&failure.message));
    }
}

/// Only the logs of a node that is not listed, and the steps under it.
fn quiet(page: &mut Page, indent: usize, unlisted: &NodeRecord) {
    unlisted.evidence.logs.iter().for_each(|log| explain::log(page, indent, log));
    children(page, indent, unlisted);
}

/// Of a long loop: its first rounds, its last, and any that failed or logged something.
fn children(page: &mut Page, indent: usize, parent: &NodeRecord) {
    let forgotten = parent.evidence.attributes.get(FORGOTTEN).and_then(|count| count.as_u64()).unwrap_or(0) as usize;
    let steps = parent.steps.iter().filter(|child| child.kind == Kind::Step).count() + forgotten;
    let (mut turn, mut hidden, mut forgotten) = (0, 0, forgotten);
    let gap = |page: &mut Page, steps: usize| {
        if steps > 0 {
            page.line(indent, DIM, &format!("… {}", count(steps, "more step")));
        }
    };
    for child in &parent.steps {
        if child.kind == Kind::Step {
            turn += 1;
            let has_logs = || child.nodes().any(|node| !node.evidence.logs.is_empty());
            if steps > CHILDREN && (CHILDREN / 2..steps).contains(&turn) && !child.is_red() && !has_logs() {
                hidden += 1;
                continue;
            }
            gap(page, take(&mut hidden) + if child.is_red() { take(&mut forgotten) } else { 0 });
        }
        node(page, indent, child);
    }
    gap(page, hidden + forgotten);
}

fn line(page: &mut Page, indent: usize, node: &NodeRecord) {
    let (colour, sign) = mark(node);
    let is_faint = node.speculative || node.status == Status::NotRun;
    let style = if node.is_red() {
        colour
    } else if is_faint {
        DIM
    } else {
        PLAIN
    };
    let keyword = match node.kind {
        Kind::Hook => "hook: ",
        Kind::Scenario => "set-up scenario: ",
        _ => &node.keyword,
    };
    page.indent(indent).put(colour, sign).indent(1).put(style.bold(), keyword).put(style, &node.name);
    if node.status.is_failure() && !node.is_red() {
        page.put(DIM, "  (no)");
    }
    if node.duration_us >= NOTABLE_US {
        page.indent(2).put(DIM, &duration(node.duration_us));
    }
    page.end();
}

fn mark(node: &NodeRecord) -> (Style, &'static str) {
    match node.status {
        Status::Passed if node.speculative => (DIM, "✓"),
        Status::Passed => (GREEN, "✓"),
        Status::NotRun => (DIM, "-"),
        Status::Skipped => (CYAN, "-"),
        Status::Failed if !node.is_red() => (DIM, "·"),
        Status::Failed => (RED, "✗"),
        Status::Pending | Status::Undefined | Status::Ambiguous => (YELLOW, "?"),
    }
}

fn table(page: &mut Page, indent: usize, rows: &[Vec<String>]) {
    let shown = &rows[..rows.len().min(ARGUMENT_LINES)];
    let width = |column: usize| shown.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    for row in shown {
        let cells =
            row.iter().enumerate().map(|(column, cell)| format!(" {cell:0$} |", width(column).unwrap_or(0).min(60)));
        page.line(indent, DIM, &format!("|{}", cells.collect::<String>()));
    }
    if rows.len() > shown.len() {
        page.line(indent, DIM, &format!("… {}", count(rows.len() - shown.len(), "more row")));
    }
}
