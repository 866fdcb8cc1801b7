//! The monitor: follows the tree of nodes, and decides when each span, log record and metric is ready.

use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::Instant;

use foldhash::{HashMap, HashSet};
use haibun_core::event::{
    AttributeValue, Event, EventKind, Failure, FailureKind, Level, Log, Monitor, Node, NodeKind, Outcome, RunStart,
    SpanId, Summary, TestStatus, Timestamp, TraceId, Verdict,
};
use haibun_core::plan::Test;
use haibun_core::{Diagnostic, Masked};
use prost::Message;

use crate::encode::log::{Entry, Record};
use crate::encode::metrics::Metrics;
use crate::encode::span::{Gathered, Span, SpanEvent, SpanWriter};
use crate::forward::Foreign;
use crate::outbox::Outbox;
use crate::settings::Settings;
use crate::signal::{Signal, points_in};

/// The log records that one step may hold back.
const HELD_LOGS: usize = 1024;

pub(crate) struct OtelMonitor {
    /// Nothing is exported before the start, after the conclusion, or in a dry run.
    export: Option<Export>,
    prepared: Option<(Settings, Receiver<Foreign>)>,
}

struct Export {
    settings: Settings,
    outbox: Outbox,
    writer: SpanWriter,
    metrics: Metrics,
    metrics_sent: Instant,
    forwarded: Receiver<Foreign>,
    open: HashMap<SpanId, Open>,
    /// Scenarios that have ended and wait for their test's verdict, by the address of the test.
    undecided: HashMap<*const Test, Vec<Ended>>,
    /// The traces of diagnostic reruns, which no sampler leaves out.
    diagnostic: HashSet<TraceId>,
    sampled_out: u64,
}

struct Open {
    node: Arc<Node>,
    gathered: Option<Box<Gathered>>,
    /// A step's logs wait for its end, so that a secret that it finds later is masked in them too.
    logs: Vec<(Timestamp, Log)>,
}

struct Ended {
    node: Arc<Node>,
    end: Timestamp,
    outcome: Outcome,
    gathered: Option<Box<Gathered>>,
}

impl OtelMonitor {
    pub(crate) fn new(settings: Settings, forwarded: Receiver<Foreign>) -> Self {
        Self { export: None, prepared: Some((settings, forwarded)) }
    }
}

impl Monitor for OtelMonitor {
    fn start(&mut self, run: &RunStart) -> Result<(), Diagnostic> {
        let Some((settings, forwarded)) = self.prepared.take() else { return Ok(()) };
        let mut outbox = Outbox::new(&settings);
        settings.files.iter().try_for_each(|path| outbox.copy_to(path))?;
        self.export = (!run.dry_run).then(|| Export {
            outbox,
            writer: SpanWriter::new(settings.limits, settings.policy.clone(), run.profile.clone()),
            metrics: Metrics::new(settings.delta_metrics),
            metrics_sent: Instant::now(),
            forwarded,
            open: HashMap::default(),
            undecided: HashMap::default(),
            diagnostic: HashSet::default(),
            sampled_out: 0,
            settings,
        });
        Ok(())
    }

    fn event(&mut self, Event { node, time, kind }: &Event) {
        let Some(export) = &mut self.export else { return };
        // The system's own spans come whole, through the forwarder.
        if matches!(&node.kind, NodeKind::Span(span) if span.service.is_some()) {
            return;
        }
        match kind {
            EventKind::Started => export.started(node),
            EventKind::Finished(outcome) => export.finished(node, *time, outcome),
            EventKind::Attribute(pair) => export.set_attribute(node, &pair.0, &pair.1),
            EventKind::Log(log) => export.logged(node, *time, log),
            EventKind::Attachment(file) => export.add_event(node, *time, || SpanEvent::Attachment(file.clone())),
            EventKind::Concluded(verdict) => export.concluded(node, *time, verdict),
            EventKind::Snapshot(_) => {}
        }
    }

    fn idle(&mut self) {
        let Some(export) = &mut self.export else { return };
        export.pass_on_forwarded();
        if export.metrics_sent.elapsed() >= export.settings.metric_interval {
            export.send_metrics();
        }
        export.outbox.tick();
    }

    fn conclude(&mut self, summary: &mut Summary) {
        let Some(mut export) = self.export.take() else { return };
        export.end_everything();
        let mut receipt = export.outbox.close();
        receipt.set_sampled_out(export.sampled_out);
        let lines = receipt.lines(export.settings.named_endpoint.as_deref());
        summary.notes.extend(export.settings.warnings.into_iter().chain(lines));
        if export.settings.required && !receipt.is_complete() && summary.exit_code == 0 {
            summary
                .fail(2, Diagnostic::new("some telemetry was not delivered, and --otel-required asks for all of it"));
        }
        receipt.file_errors.into_iter().for_each(|error| summary.fail(2, error));
    }
}

impl Export {
    fn started(&mut self, node: &Arc<Node>) {
        self.open.insert(node.id, Open { node: node.clone(), gathered: None, logs: Vec::new() });
        if !node.diagnostic {
            return;
        }
        self.diagnostic.insert(node.context.trace_id);
        // The root of a rerun's trace is what a search shows, so it too leads to the first attempt.
        let NodeKind::Attempt(attempt) = &node.kind else { return };
        if let Some(root) = node.ancestry().find(|node| matches!(node.kind, NodeKind::Feature(_))) {
            self.set_attribute(root, &"haibun.attempt".into(), &attempt.number.into());
            self.gathered(root).into_iter().for_each(|gathered| gathered.links.extend(attempt.first));
        }
    }

    fn finished(&mut self, node: &Arc<Node>, end: Timestamp, outcome: &Outcome) {
        let Open { gathered, logs, .. } = match self.open.remove(&node.id) {
            Some(open) => open,
            None => Open { node: node.clone(), gathered: None, logs: Vec::new() },
        };
        logs.iter().for_each(|(time, log)| self.record(node, *time, Entry::Log(log)));
        if let Some(failure) = outcome.failure.as_ref().filter(|failure| arises_in(failure, node))
            && outcome.is_red(node)
        {
            self.record(node, end, Entry::Failure(failure));
        }
        self.metrics.finished(node, outcome.status, end);
        match &node.kind {
            NodeKind::Scenario(test) if node.exported && node.attempt().is_some_and(|a| Arc::ptr_eq(&a.test, test)) => {
                let ended = Ended { node: node.clone(), end, outcome: outcome.clone(), gathered };
                return self.undecided.entry(Arc::as_ptr(test)).or_default().push(ended);
            }
            // A verdict that waits for a diagnostic rerun would leave the feature's trace with holes until then.
            NodeKind::Feature(file) if !node.diagnostic => {
                self.release(|test| Arc::ptr_eq(&test.file, file));
            }
            _ => {}
        }
        if node.exported {
            let gathered = gathered.map_or_else(Gathered::default, |gathered| *gathered);
            self.send_span(&Span { node, end, outcome, gathered: &gathered, verdict: None });
        }
    }

    fn concluded(&mut self, attempt: &Node, time: Timestamp, verdict: &Verdict) {
        self.metrics.concluded(verdict.status);
        let Some(test) = attempt.attempt().map(|attempt| &attempt.test) else { return };
        let scenarios = self.undecided.remove(&Arc::as_ptr(test));
        scenarios.into_iter().flatten().for_each(|ended| self.send_ended(ended, Some(verdict.status)));
        if matches!(verdict.status, TestStatus::Flaky | TestStatus::Quarantined) {
            let message = format!("{} is {}", test.id, verdict.status.as_str()).into();
            self.logged(attempt, time, &Log { level: Level::Warn, message, target: None });
        }
    }

    /// Sends the waiting scenarios of some tests without a verdict.
    fn release(&mut self, is_due: impl Fn(&Test) -> bool) {
        let is_due = |ended: &Ended| ended.node.attempt().is_some_and(|attempt| is_due(&attempt.test));
        let due: Vec<_> = self.undecided.extract_if(|_, ended| ended.iter().any(is_due)).collect();
        due.into_iter().flat_map(|(_, ended)| ended).for_each(|ended| self.send_ended(ended, None));
    }

    fn logged(&mut self, node: &Node, time: Timestamp, log: &Log) {
        self.add_event(node, time, || SpanEvent::Log(log.clone()));
        match self.open.get_mut(&node.id).filter(|open| open.logs.len() < HELD_LOGS) {
            Some(open) => open.logs.push((time, log.clone())),
            None => self.record(node, time, Entry::Log(log)),
        }
    }

    /// What the nearest exported span has gathered, unless that span has ended.
    fn gathered(&mut self, node: &Node) -> Option<&mut Gathered> {
        Some(self.open.get_mut(&node.context.span_id)?.gathered.get_or_insert_default())
    }

    fn set_attribute(&mut self, node: &Node, key: &Masked, value: &AttributeValue) {
        let most = self.settings.limits.span.count;
        let Some(Gathered { attributes, dropped_attributes, .. }) = self.gathered(node) else { return };
        match attributes.iter().position(|(name, _)| name == key) {
            Some(index) => attributes[index].1 = value.clone(),
            None if attributes.len() < most => attributes.push((key.clone(), value.clone())),
            None => *dropped_attributes += 1,
        }
    }

    fn add_event(&mut self, node: &Node, time: Timestamp, event: impl FnOnce() -> SpanEvent) {
        let most = self.settings.limits.events;
        match self.gathered(node) {
            Some(gathered) if gathered.events.len() < most => gathered.events.push((time, event())),
            Some(gathered) => gathered.dropped_events += 1,
            None => {}
        }
    }

    fn keeps(&self, trace: TraceId) -> bool {
        self.settings.sampler.keeps(trace) || self.diagnostic.contains(&trace)
    }

    fn send_ended(&mut self, Ended { node, end, outcome, gathered }: Ended, verdict: Option<TestStatus>) {
        let gathered = gathered.map_or_else(Gathered::default, |gathered| *gathered);
        self.send_span(&Span { node: &node, end, outcome: &outcome, gathered: &gathered, verdict });
    }

    fn send_span(&mut self, span: &Span) {
        if self.keeps(span.node.context.trace_id) {
            self.outbox.push(Signal::Traces, 1, |wire| self.writer.write(wire, span));
        } else {
            self.sampled_out += 1;
        }
    }

    fn record(&mut self, node: &Node, time: Timestamp, entry: Entry) {
        let record = Record { node, time, entry, sampled: self.keeps(node.context.trace_id) };
        self.outbox.push(Signal::Logs, 1, |wire| record.write(wire, self.settings.limits.log));
    }

    fn send_metrics(&mut self) {
        self.metrics_sent = Instant::now();
        for metric in self.metrics.collect() {
            let points = metric.data.as_ref().map_or(0, points_in) as u64;
            self.outbox.push(Signal::Metrics, points, |wire| wire.0.extend(metric.encode_to_vec()));
        }
    }

    fn pass_on_forwarded(&mut self) {
        while let Ok(mut foreign) = self.forwarded.try_recv() {
            self.sampled_out += foreign.sample(|trace| self.keeps(trace));
            self.outbox.push_foreign(&foreign.into_batch());
        }
    }

    /// Ends what a run that was cut short left open, so that no span is missing its parent.
    fn end_everything(&mut self) {
        let cut_short = Failure::of(FailureKind::Cancelled, "the run ended first").into();
        let (open, now): (Vec<_>, _) = (self.open.values().map(|open| open.node.clone()).collect(), Timestamp::now());
        open.iter().for_each(|node| self.finished(node, now, &cut_short));
        self.release(|_| true);
        self.pass_on_forwarded();
        self.send_metrics();
    }
}

/// Ancestors repeat a failure, and it is logged once. A custom span only repeats its step's, or an error record.
fn arises_in(failure: &Failure, node: &Node) -> bool {
    let is_origin = failure.origin().map_or(matches!(node.kind, NodeKind::Attempt(_)), |origin| origin.id == node.id);
    is_origin && !matches!(node.kind, NodeKind::Span(_))
}
