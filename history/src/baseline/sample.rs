//! The part of an attempt that a baseline keeps.

use haibun_core::event::Status;
use haibun_core::secret::{mask, mask_json};
use haibun_reports::diff;
use haibun_reports::record::{AttemptRecord, Evidence, Kind, NodeRecord, RunInfo, TestRecord};

/// The shape, timings and checkpoints of a test, if it passed.
pub(super) fn of(run: &RunInfo, test: &TestRecord) -> Option<AttemptRecord> {
    let attempt = test.deciding_attempt().filter(|attempt| attempt.status == Status::Passed && !run.dry_run)?;
    // What stands before a later scenario of a narrative runs with it or not, as the selection has it.
    let (set_up, own) = attempt.steps.split_at_checked(if test.index == 0 { 0 } else { attempt.lead_in })?;
    let waits = own.iter().filter(|node| is_lock_wait(node) && node.start_us >= attempt.start_us);
    let apart_us: u64 = set_up.iter().chain(waits).map(|it| it.duration_us).chain(own.iter().map(shared_us)).sum();
    let duration_us = attempt.duration_us.saturating_sub(apart_us);
    Some(AttemptRecord { duration_us, ..with_steps(attempt, nodes(own, &|_| false)) })
}

/// Leaves out the spans whose names are `unwanted`, and masks what has become secret since.
pub(super) fn reduced(attempt: &AttemptRecord, unwanted: &dyn Fn(&str) -> bool) -> AttemptRecord {
    with_steps(attempt, nodes(&attempt.steps, unwanted))
}

fn with_steps(attempt: &AttemptRecord, steps: Vec<NodeRecord>) -> AttemptRecord {
    AttemptRecord {
        number: 1,
        status: attempt.status,
        diagnostic: false,
        trace_id: String::new(),
        span_id: String::new(),
        trace_url: None,
        start_us: 0,
        duration_us: attempt.duration_us,
        failure: None,
        evidence: evidence(&attempt.evidence),
        lead_in: 0,
        steps,
    }
}

/// How long a test waits for another is chance.
fn is_lock_wait(node: &NodeRecord) -> bool {
    node.kind == Kind::Span && node.service.is_none() && node.name.starts_with("waiting for ")
}

/// Which test does the work of `once per run`, and which wait for it, is chance too.
fn is_shared(node: &NodeRecord) -> bool {
    node.kind == Kind::Step && node.name.contains("once per run, ")
}

fn shared_us(node: &NodeRecord) -> u64 {
    if is_shared(node) { node.duration_us } else { node.steps.iter().map(shared_us).sum() }
}

fn nodes(all: &[NodeRecord], unwanted: &dyn Fn(&str) -> bool) -> Vec<NodeRecord> {
    let is_kept = |node: &&NodeRecord| match node.kind {
        Kind::Prose | Kind::Scenario => false,
        Kind::Span => !is_lock_wait(node) && !unwanted(&node.name),
        Kind::Step | Kind::Hook => true,
    };
    let reduce = |node: &NodeRecord| NodeRecord {
        status: node.status,
        speculative: node.speculative,
        duration_us: node.duration_us.saturating_sub(shared_us(node)),
        span_kind: node.span_kind,
        service: node.service.clone(),
        evidence: evidence(&node.evidence),
        steps: if is_shared(node) { Vec::new() } else { nodes(&node.steps, unwanted) },
        ..NodeRecord::new(node.kind, mask(&node.name))
    };
    all.iter().filter(is_kept).map(reduce).collect()
}

fn evidence(all: &Evidence) -> Evidence {
    let attributes = all.attributes.iter().filter(|(name, _)| diff::reads_attribute(name));
    let mut snapshots = all.snapshots.clone();
    for snapshot in &mut snapshots {
        snapshot.state = mask_json(&snapshot.state);
        snapshot.checkpoint = snapshot.checkpoint.as_deref().map(|name| mask(name).into());
    }
    Evidence {
        attributes: attributes.map(|(name, value)| (name.clone(), mask_json(value))).collect(),
        snapshots,
        ..Evidence::default()
    }
}
