//! Follows one test's spans as they arrive, and knows when no more are to be expected.

use std::time::Duration;

use haibun_core::event::{Node, NodeKind, SpanId, SpanKind, Timestamp};
use haibun_core::stepper::Origin;
use haibun_core::{Context, Failure, Result, Stepper};

use super::TraceStepper;
use super::inbox::{INBOX_BYTES, Reader};
use super::span::SystemSpan;
use super::tree::{Root, Tree};
use super::view::{View, brief};

/// The time between two looks at the inbox.
const POLL: Duration = Duration::from_millis(5);

pub(super) struct Watch {
    pub(super) tree: Tree,
    pub(super) endpoint: String,
    reader: Reader,
    /// The silence after which no more spans are expected.
    quiet: Duration,
    timeout: Duration,
    /// The number of the test's contexts that the tree knows.
    contexts: usize,
    /// The roots before this one do not count.
    first_root: usize,
    /// A count of what the test has done that could cause spans, and when it was seen to change.
    activity: (usize, Timestamp),
}

/// What more spans can do to a check.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Claim {
    /// They can only make it hold.
    Positive,
    /// They can make it fail.
    AboutAll,
}

impl Watch {
    pub(super) fn new(reader: Reader, endpoint: String, batch_delay: Duration, timeout: Duration) -> Self {
        // A batch takes time to travel, too.
        let quiet = batch_delay + Duration::from_millis(250).max(batch_delay / 10);
        let activity = (0, Timestamp::now());
        Self { tree: Tree::default(), endpoint, reader, quiet, timeout, contexts: 0, first_root: 0, activity }
    }

    /// Reads the inbox. Spans are taken first, so that the context which caused one is known when it is placed.
    pub(super) fn refresh(&mut self, cx: &Context) {
        let spans = self.reader.read();
        for (context, reporter) in cx.contexts_passed_on().into_iter().skip(self.contexts) {
            self.contexts += 1;
            if !is_shared_with_other_tests(reporter.node()) {
                self.tree.add_root(context, reporter);
            }
        }
        spans.into_iter().for_each(|span| self.tree.add(span));
        let is_inert = |name: &str| {
            name == TraceStepper::NAME
                || cx.registry().steppers.iter().any(|s| s.name == name && s.origin == Origin::Core)
        };
        let steps = cx.step_usage().into_iter().filter(|(stepper, ..)| !is_inert(stepper));
        let activity = self.contexts + steps.map(|(.., count)| count as usize).sum::<usize>();
        if activity != self.activity.0 {
            self.activity = (activity, Timestamp::now());
        }
    }

    pub(super) fn forget_so_far(&mut self, cx: &Context) {
        self.refresh(cx);
        self.first_root = self.tree.roots.len();
    }

    /// What counts for the running test. A narrative's scenarios share one state, but each is a test of its own; and
    /// what happens once per run would count for whichever test came first.
    pub(super) fn view(&self, cx: &Context) -> View<'_> {
        let counts = |(at, root): (usize, &Root)| {
            let node = root.reporter.node();
            let is_once = once_per_run(node).is_some_and(|step| once_per_run(cx.node()) != Some(step));
            at >= self.first_root && scenario(node) == scenario(cx.node()) && !is_once
        };
        View { tree: &self.tree, counts: self.tree.roots.iter().enumerate().map(counts).collect() }
    }

    /// Names the steps with a request under which no span has come, since a check says nothing of those.
    pub(super) fn note_unanswered(&self, cx: &Context) {
        const NAMED: usize = 5;
        let roots = self.tree.roots.iter().zip(self.view(cx).counts);
        let silent = roots.filter(|(root, counts)| *counts && !root.is_answered && is_request(root.reporter.node()));
        let sender =
            |node: &Node| node.ancestry().find(|node| node.step().is_some()).unwrap_or(node).name().to_string();
        let mut senders: Vec<_> =
            silent.map(|(root, _)| format!("`{}`", brief(&sender(root.reporter.node())))).collect();
        let count = senders.len();
        senders.dedup();
        if count > 0 {
            let more = if senders.len() > NAMED { ", ..." } else { "" };
            senders.truncate(NAMED);
            let senders = senders.join(", ");
            cx.note(format!("this check says nothing of {count} request(s) that led to no span: {senders}{more}"));
        }
    }

    /// Waits until `check` can be answered, and gives its answer.
    pub(super) async fn answer<T>(
        &mut self,
        cx: &Context,
        claim: Claim,
        check: impl Fn(&View) -> Result<T>,
    ) -> Result<T> {
        let began = Timestamp::now();
        loop {
            // The time is read first: a busy machine must not make a span that has arrived seem late.
            let now = Timestamp::now();
            self.refresh(cx);
            let view = self.view(cx);
            self.can_be_checked(cx, &view)?;
            let (waited, has_spans) = (now.since(began), view.spans().next().is_some());
            if has_spans
                && claim == Claim::Positive
                && let Ok(found) = check(&view)
            {
                return Ok(found);
            }
            let is_late = waited > self.timeout.max(self.quiet);
            if !has_spans && is_late {
                return Err(self.nothing_arrived());
            }
            // Under `not`, "false" passes, so it needs the same silence as a count.
            let needs_all = claim == Claim::AboutAll || cx.is_speculative();
            if has_spans && needs_all {
                match self.unsettled(cx, &view, self.quiet, now) {
                    None => return self.nothing_was_lost().and_then(|()| check(&view)),
                    Some(reason) if waited > self.timeout + self.quiet * 2 => return Err(reason.failure(self.quiet)),
                    Some(_) => {}
                }
            } else if is_late {
                return check(&view);
            }
            tokio::time::sleep(POLL.max(Timestamp::now().since(now) * 4).max(waited / 100)).await;
        }
    }

    /// Waits for the spans of requests that were just made, for the record: at most `longest`, and only briefly once
    /// every request has some. A diagnostic rerun waits as a count does.
    pub(super) async fn linger(&mut self, cx: &Context, longest: Option<Duration>) {
        const BRIEF: Duration = Duration::from_millis(120);
        let (least, longest) = match longest.filter(|_| !cx.is_diagnostic()) {
            Some(longest) => (BRIEF, longest.min(self.quiet)),
            None => (if cx.is_diagnostic() { self.quiet } else { BRIEF }, self.quiet + BRIEF),
        };
        while !cx.is_interrupted() {
            let now = Timestamp::now();
            self.refresh(cx);
            let mut requests = self.tree.roots.iter().filter(|root| is_request(root.reporter.node())).peekable();
            let all = View { tree: &self.tree, counts: vec![true; self.tree.roots.len()] };
            if requests.peek().is_none()
                || now.since(self.activity.1) > longest
                || requests.all(|root| root.is_answered) && self.unsettled(cx, &all, least, now).is_none()
            {
                return;
            }
            cx.untimed(tokio::time::sleep(POLL * 2)).await;
        }
    }

    /// Why more spans may come. Orphans that arrive after the silence do not count, or busy neighbours in the same
    /// trace would never let it end.
    fn unsettled(&self, cx: &Context, view: &View, quiet: Duration, now: Timestamp) -> Option<Unsettled<'_>> {
        let silent_at = view.spans().map(|span| span.arrived).fold(self.activity.1, Ord::max) + quiet;
        if now <= silent_at {
            return Some(Unsettled::StillComing);
        }
        let roots = self.tree.roots.iter().zip(&view.counts).filter(|(_, counts)| **counts);
        let first = roots.map(|(root, _)| root.reporter.node().started).min()?;
        // A parent that has arrived and is not read yet may prove the orphan to be this test's.
        let is_missing = |parent: &_| !self.reader.has_read(parent) && !cx.was_passed_on(parent.span_id);
        self.tree.orphan(is_missing, |arrived| (first..=silent_at).contains(&arrived)).map(Unsettled::Orphan)
    }

    fn can_be_checked(&self, cx: &Context, view: &View) -> Result {
        if self.reader.has_missed {
            let limit = INBOX_BYTES >> 20;
            return Err(Failure::error(format!(
                "more than {limit} MiB of spans arrived during this test, and some are gone"
            )));
        }
        if self.contexts > self.tree.roots.len()
            && cx.contexts_passed_on().iter().any(|(_, reporter)| is_shared_with_other_tests(reporter.node()))
        {
            return Err(Failure::error("a step passed on a context that other tests share, so their spans would mix")
                .help("at this trace level steps are no spans: pass on the context of `cx.span(...)`, not of `cx`"));
        }
        if !view.counts.contains(&true) {
            return Err(Failure::error("no span can arrive for this test, since it has passed no trace context on")
                .help("send a request or run a command first, in the same scenario; each carries the context")
                .help("a step of your own passes on `cx.span(...).trace_headers()`"));
        }
        Ok(())
    }

    fn nothing_was_lost(&self) -> Result {
        let lost = |reason| Failure::no_answer(format!("spans may be missing, since an export was refused: {reason}"));
        self.reader.refusal().map(lost).map_or(Ok(()), Err)
    }

    fn nothing_arrived(&self) -> Failure {
        let (waited, endpoint) = (self.timeout.max(self.quiet), &self.endpoint);
        let failure =
            Failure::error(format!("no span arrived for this test within {waited:?}, so nothing can be checked"));
        match (self.reader.refusal(), self.reader.total()) {
            (Some(reason), _) => failure.help(format!("the receiver refused an export: {reason}")),
            (None, 0) => failure
                .help(format!("the system must export OTLP to {endpoint}, and nothing has"))
                .help("`start command` sets OTEL_EXPORTER_OTLP_ENDPOINT for it; for a system that is started elsewhere, set that yourself and fix the port with HAIBUN_O_TRACESTEPPER_PORT"),
            (None, total) => failure
                .help(format!("the receiver got {total} other span(s), but none that descends from this test"))
                .help("the system must continue the trace in the `traceparent` header (a command: in TRACEPARENT), and end and export every span between"),
        }
    }
}

enum Unsettled<'t> {
    StillComing,
    Orphan(&'t SystemSpan),
}

impl Unsettled<'_> {
    fn failure(self, quiet: Duration) -> Failure {
        let failure = match self {
            Self::StillComing => Failure::no_answer(format!("spans kept coming, with no pause of {quiet:?}")),
            Self::Orphan(span) => Failure::no_answer(format!(
                "the trace is not complete: the parent of \"{}\" [{}] never arrived",
                brief(&span.name),
                brief(span.service())
            ))
            .help("every service on the way must export here, and a span is sent only once it has ended")
            .help("if it is a parallel test's span, give each scenario its own trace with `--otel-root scenario`"),
        };
        failure.help("HAIBUN_O_TRACESTEPPER_TIMEOUT sets how long to wait")
    }
}

fn scenario(node: &Node) -> Option<SpanId> {
    node.ancestry().find(|node| matches!(node.kind, NodeKind::Scenario(_))).map(|node| node.id)
}

fn once_per_run(node: &Node) -> Option<SpanId> {
    let is_once = |node: &&Node| node.step().is_some_and(|step| step.statement.action() == Some("oncePerRun"));
    node.ancestry().find(is_once).map(|node| node.id)
}

/// A command may never send a span, and sends what it has before it exits.
fn is_request(node: &Node) -> bool {
    !matches!(&node.kind, NodeKind::Span(span) if span.kind == SpanKind::Internal)
}

/// Whether the span that stands for `node` is its rule's, its feature's or the run's.
fn is_shared_with_other_tests(node: &Node) -> bool {
    !node.ancestry().take_while(|node| !matches!(node.kind, NodeKind::Attempt(_))).any(|node| node.exported)
}
