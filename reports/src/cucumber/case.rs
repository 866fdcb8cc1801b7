//! A test as Cucumber sees it: one flat list of steps and hooks, the same in every attempt.

use std::borrow::Cow;
use std::fmt::Write;

use haibun_core::event::{FailureKind, Status, TestStatus};

use crate::record::{AttachmentRecord, AttemptRecord, Evidence, FailureRecord, Kind, NodeRecord, TestRecord};

pub(super) const LOG_MEDIA_TYPE: &str = "text/x.cucumber.log+plain";

/// An attempt's top-level steps, without its finalizers.
pub(super) fn written_steps(attempt: &AttemptRecord) -> impl Iterator<Item = &NodeRecord> {
    attempt.steps.iter().filter(|node| node.kind == Kind::Step && !is_finalizer(node))
}

/// Its id has two numbers, where other steps have three or more.
fn is_finalizer(node: &NodeRecord) -> bool {
    node.id.matches('.').count() == 1
}

/// A place in a test case.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Slot {
    /// A step, by its index in the pickle.
    Step(usize),
    /// A hook, by its definition.
    Hook(u32),
    /// What Cucumber can only show as a hook, by its name: a finalizer, or a failure outside any step.
    Other(String),
}

/// A test's slots, and what each attempt did in them. Diagnostic reruns are left out.
pub(super) struct Case<'t> {
    pub slots: Vec<Slot>,
    pub attempts: Vec<(&'t AttemptRecord, Vec<Ran<'t>>)>,
}

impl<'t> Case<'t> {
    pub fn new(test: &'t TestRecord, steps: usize) -> Self {
        let attempts = test.attempts.iter().filter(|attempt| !attempt.diagnostic);
        let mut case = Self { slots: Vec::new(), attempts: Vec::new() };
        for attempt in attempts {
            // Attempts differ only by what is missing from them, so each slot is sought after the last one found.
            let (mut results, mut next) = (Vec::new(), 0);
            let mut filled = filled_slots(attempt, steps);
            if test.deciding_attempt().is_some_and(|last| std::ptr::eq(last, attempt)) {
                add_verdict(test, attempt, &mut filled);
            }
            for (slot, ran) in filled {
                let at = case.slots[next..].iter().position(|known| *known == slot).map_or(next, |found| next + found);
                if case.slots.get(at) != Some(&slot) {
                    case.slots.insert(at, slot);
                    case.attempts.iter_mut().for_each(|(attempt, results)| results.insert(at, Ran::not(attempt)));
                }
                results.resize_with(at, || Ran::not(attempt));
                results.push(ran);
                next = at + 1;
            }
            results.resize_with(case.slots.len(), || Ran::not(attempt));
            case.attempts.push((attempt, results));
        }
        case
    }
}

fn filled_slots(attempt: &AttemptRecord, steps: usize) -> Vec<(Slot, Ran<'_>)> {
    let (mut filled, mut step, mut loose) = (Vec::new(), 0, vec![&attempt.evidence]);
    for node in &attempt.steps {
        let slot = match (node.kind, node.definitions.first()) {
            (Kind::Step, _) if is_finalizer(node) => Slot::Other(format!("finalizer: {}", node.name)),
            (Kind::Step, _) => {
                step += 1;
                Slot::Step(step - 1)
            }
            (Kind::Hook, Some(&definition)) => Slot::Hook(definition),
            (Kind::Hook, None) => Slot::Other(node.name.clone()),
            (Kind::Prose | Kind::Span | Kind::Scenario, _) => {
                loose.extend(node.nodes().map(|node| &node.evidence));
                continue;
            }
        };
        filled.push((slot, Ran::of(node)));
    }
    filled.extend((step..steps).map(|step| (Slot::Step(step), Ran::not(attempt))));
    // Cucumber's tools take a test's status from its steps alone.
    let is_shown = |(_, ran): &(Slot, Ran)| ran.status.is_failure();
    if attempt.status.is_failure() && !filled.iter().any(is_shown) {
        let ran = Ran { status: attempt.status, failure: attempt.failure.as_deref(), ..Ran::not(attempt) };
        filled.push((Slot::Other("outside its steps".into()), ran));
    }
    if let Some((_, last)) = filled.last_mut() {
        last.evidence.append(&mut loose);
    }
    filled
}

/// Puts what a quarantine or a baseline decided where Cucumber's tools look for a test's status.
fn add_verdict(test: &TestRecord, attempt: &AttemptRecord, filled: &mut Vec<(Slot, Ran)>) {
    if test.status == TestStatus::Quarantined {
        for (_, ran) in filled.iter_mut().filter(|(_, ran)| ran.status.is_failure()) {
            let story = ran.problem().map(|problem| problem.trace).unwrap_or_default();
            (ran.status, ran.verdict) = (Status::Skipped, Some(("Quarantined", format!("quarantined: {story}"))));
        }
    }
    if !test.regressions.is_empty() {
        let verdict = Some(("Regression", format!("regressed: {}", test.regressions.join("\n"))));
        filled.push((Slot::Other("baseline".into()), Ran { status: Status::Failed, verdict, ..Ran::not(attempt) }));
    }
}

/// What happened in one slot.
pub(super) struct Ran<'t> {
    pub node: Option<&'t NodeRecord>,
    pub status: Status,
    pub start_us: u64,
    pub duration_us: u64,
    pub failure: Option<&'t FailureRecord>,
    /// The name and the message that stand in for those of its failure.
    verdict: Option<(&'static str, String)>,
    evidence: Vec<&'t Evidence>,
}

impl<'t> Ran<'t> {
    pub fn of(node: &'t NodeRecord) -> Self {
        let &NodeRecord { status, start_us, duration_us, .. } = node;
        let evidence = node.nodes().map(|node| &node.evidence);
        let evidence = evidence.filter(|it| !it.logs.is_empty() || !it.attachments.is_empty()).collect();
        Self {
            node: Some(node),
            status,
            start_us,
            duration_us,
            failure: node.failure.as_deref(),
            verdict: None,
            evidence,
        }
    }

    fn not(attempt: &AttemptRecord) -> Self {
        let start_us = attempt.start_us.saturating_add(attempt.duration_us);
        Self {
            node: None,
            status: Status::NotRun,
            start_us,
            duration_us: 0,
            failure: None,
            verdict: None,
            evidence: Vec::new(),
        }
    }

    /// Cucumber's word for the status, in lower case.
    pub fn status_name(&self) -> &'static str {
        if self.status == Status::NotRun { Status::Skipped } else { self.status }.as_str()
    }

    /// What was attached or logged at it or under it, in order of time.
    pub fn attachments(&self) -> Vec<Cow<'t, AttachmentRecord>> {
        let logs = self.evidence.iter().flat_map(|evidence| &evidence.logs).map(|log| {
            let (media_type, body) = (LOG_MEDIA_TYPE.into(), log.message.clone());
            Cow::Owned(AttachmentRecord { time_us: log.time_us, media_type, body, ..AttachmentRecord::default() })
        });
        let attached = self.evidence.iter().flat_map(|evidence| &evidence.attachments).map(Cow::Borrowed);
        let mut all: Vec<_> = logs.chain(attached).collect();
        all.sort_by_key(|attachment| attachment.time_us);
        all
    }

    /// The failure, unless the status and the matching definitions say all there is to say.
    pub fn problem(&self) -> Option<Problem> {
        if let Some((name, message)) = &self.verdict {
            return Some(Problem { name, message: message.clone(), trace: message.clone() });
        }
        let failure = self.failure.filter(|failure| !failure.message.is_empty())?;
        let matches = self.node.map(|node| node.definitions.len() + usize::from(node.waypoint));
        let name = match (failure.kind, matches) {
            (FailureKind::Undefined, Some(0)) | (FailureKind::Ambiguous, Some(2..)) => return None,
            (FailureKind::False, _) => "AssertionError",
            (FailureKind::Panic, _) => "Panic",
            (FailureKind::Timeout, _) => "Timeout",
            (FailureKind::Pending, _) => "PendingException",
            (FailureKind::Skip, _) => "SkippedException",
            _ => "Error",
        };
        let mut message = failure.message.clone();
        if let (Some(expected), Some(actual)) = (&failure.expected, &failure.actual) {
            let _ = write!(message, "\nexpected: {expected}\n  actual: {actual}");
        }
        message.extend(failure.help.iter().map(|help| format!("\nhelp: {help}")));
        let frames =
            failure.chain.iter().rev().map(|frame| format!("\n  at {} ({}:{})", frame.name, frame.path, frame.line));
        Some(Problem { name, trace: format!("{name}: {message}{}", frames.collect::<String>()), message })
    }
}

/// A failure in the shape of an exception.
pub(super) struct Problem {
    pub name: &'static str,
    pub message: String,
    /// The name, the message, and the steps that led there, innermost first.
    pub trace: String,
}
