//! Logs, attachments and custom spans: what code adds to the record of a run, from any thread.

use std::cell::RefCell;
use std::ops::Deref;
use std::pin::pin;
use std::sync::Arc;

use crate::event::{
    Attachment, AttributeValue, CustomSpan, EventKind, Level, Log, Node, NodeKind, SpanContext, SpanKind, Timestamp,
};
use crate::run::Journal;
use crate::{Failure, Masked, Outcome, Result, limits, secret};

thread_local! {
    /// The innermost [`Reporter::in_span`] that is being polled.
    static ENTERED: RefCell<Option<Reporter>> = const { RefCell::new(None) };
}

/// Adds to one node of the run. It can be cloned and sent to other threads; after its test has ended it does nothing.
#[derive(Clone)]
pub struct Reporter {
    pub(crate) journal: Arc<Journal>,
    pub(crate) node: Arc<Node>,
}

/// How a custom span differs from an ordinary one that starts now.
#[derive(Clone, Debug, Default)]
pub struct SpanOptions {
    /// Its role.
    pub kind: SpanKind,
    /// When it started, if that is past.
    pub started: Option<Timestamp>,
    /// The service and ids of a span that the system under test sent. Reports show it; it is not exported again.
    pub foreign: Option<(Masked, SpanContext)>,
}

impl Reporter {
    /// The reporter of the step, hook or scoped span that is running on this thread.
    pub fn current() -> Option<Self> {
        let step = Journal::current().and_then(|journal| Some(Self { node: journal.innermost()?, journal }))?;
        let entered = ENTERED.try_with(|entered| entered.borrow().clone()).ok().flatten();
        Some(entered.filter(|span| span.node.ancestry().any(|node| node.id == step.node.id)).unwrap_or(step))
    }

    /// The node that it adds to.
    pub fn node(&self) -> &Arc<Node> {
        &self.node
    }

    pub(crate) fn emit(&self, kind: EventKind) {
        self.journal.emit(&self.node, kind);
    }

    pub(crate) fn child(&self, kind: NodeKind) -> Node {
        self.node.child(kind, &self.journal.run.options.trace)
    }

    /// Whether this is a diagnostic rerun, which should collect all that it can.
    pub fn is_diagnostic(&self) -> bool {
        self.node.diagnostic
    }

    /// Whether messages at `level` are kept.
    pub fn logs(&self, level: Level) -> bool {
        let options = &self.journal.run.options;
        let raised = options.rerun.as_ref().filter(|_| self.is_diagnostic()).map(|rerun| rerun.log_level);
        level >= options.log_level || raised.is_some_and(|raised| level >= raised)
    }

    /// Logs a message.
    pub fn log(&self, level: Level, message: impl Into<Masked>) {
        self.log_from(None, level, message);
    }

    /// Logs a message that comes from the module `target`.
    pub fn log_from(&self, target: Option<&str>, level: Level, message: impl Into<Masked>) {
        if self.logs(level) {
            let message = message.into();
            secret::learn_from(message.expose());
            self.emit(EventKind::Log(Box::new(Log { level, message, target: target.map(Into::into) })));
        }
    }

    /// Logs a detail, which a diagnostic rerun keeps.
    pub fn debug(&self, message: impl Into<Masked>) {
        self.log(Level::Debug, message);
    }

    /// Logs a message at the default level.
    pub fn info(&self, message: impl Into<Masked>) {
        self.log(Level::Info, message);
    }

    /// Logs a warning.
    pub fn warn(&self, message: impl Into<Masked>) {
        self.log(Level::Warn, message);
    }

    /// Attaches a file, such as a screenshot.
    pub fn attach(&self, name: impl Into<Masked>, media_type: &str, body: impl Into<Vec<u8>>) {
        self.add(Attachment { name: name.into(), media_type: media_type.into(), body: body.into(), is_text: false });
    }

    /// Attaches a text. On a step that fails, the console shows it.
    pub fn attach_text(&self, name: impl Into<Masked>, media_type: &str, body: impl Into<String>) {
        let body: String = body.into();
        secret::learn_from(&body);
        self.add(Attachment { name: name.into(), media_type: media_type.into(), body: body.into(), is_text: true });
    }

    fn add(&self, attachment: Attachment) {
        if attachment.body.len() > limits::VALUE_BYTES {
            let (name, limit) = (attachment.name.expose(), limits::VALUE_BYTES >> 20);
            return self.log(
                Level::Error,
                format!("the attachment \"{name}\" is past the limit of {limit} MiB, and is left out"),
            );
        }
        self.emit(EventKind::Attachment(Arc::new(attachment)));
    }

    /// Sets an attribute of the node's span. A secret's name makes the value a secret.
    pub fn attribute(&self, key: impl Into<Masked>, value: impl Into<AttributeValue>) {
        let (key, value) = (key.into(), value.into());
        if let AttributeValue::Text(text) = &value {
            secret::learn_named(key.expose(), text.expose());
        }
        self.emit(EventKind::Attribute(Box::new((key, value))));
    }

    /// Masks `value` in all output from now on, and in this step's own text.
    pub fn mark_secret(&self, value: &str) {
        secret::learn(value);
    }

    /// The headers that put another system's spans under this node: `traceparent`, and any `tracestate` and `baggage`.
    /// In capitals they are the variables for a child process.
    pub fn trace_headers(&self) -> Vec<(&'static str, String)> {
        self.journal.pass_on(&self.node);
        let policy = &self.journal.run.options.trace;
        let headers = [
            ("traceparent", Some(self.node.context.to_string())),
            ("tracestate", policy.state.clone()),
            ("baggage", policy.baggage.clone()),
        ];
        headers.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }

    /// Starts a span, which ends when it is dropped, or with its test.
    pub fn span(&self, name: impl Into<Masked>) -> Span {
        self.span_with(name, SpanOptions::default())
    }

    /// Starts a span with options.
    pub fn span_with(&self, name: impl Into<Masked>, SpanOptions { kind, started, foreign }: SpanOptions) -> Span {
        let (service, context) = foreign.unzip();
        let mut node = self.child(NodeKind::Span(Box::new(CustomSpan { name: name.into(), kind, service })));
        node.started = started.unwrap_or(node.started);
        if let Some(context) = context {
            (node.id, node.context, node.parent_span) = (context.span_id, context, Some(self.node.context.span_id));
        }
        let reporter = Self { journal: self.journal.clone(), node: self.journal.start(node) };
        Span { reporter, failure: None, ended: None }
    }

    /// Runs `work` in a span, which fails if the work does. `tracing` spans and logs of the work nest under it.
    pub async fn in_span<T>(&self, name: impl Into<Masked>, work: impl AsyncFnOnce(&Span) -> Result<T>) -> Result<T> {
        let mut span = self.span(name);
        let result = {
            let mut work = pin!(work(&span));
            std::future::poll_fn(|task| {
                let outer = ENTERED.replace(Some(span.reporter.clone()));
                let polled = work.as_mut().poll(task);
                ENTERED.set(outer);
                polled
            })
            .await
        };
        span.failure = result.as_ref().err().cloned();
        result
    }
}

/// A custom span. It is a [`Reporter`] too, so it takes attributes, logs and spans of its own.
pub struct Span {
    reporter: Reporter,
    failure: Option<Failure>,
    ended: Option<Timestamp>,
}

impl Span {
    /// Marks the span as failed. That fails no step.
    pub fn fail(&mut self, description: impl Into<Masked>) {
        self.failure = Some(Failure::new(description));
    }

    /// Has the span end with its scenario at the latest. In a narrative it could otherwise last to the end of the file.
    pub fn ending_with_scenario(self) -> Self {
        self.journal.end_with_test(&self.node);
        self
    }

    /// Ends the span now.
    pub fn end(self) {}

    /// Ends the span at a time that is past.
    pub fn end_at(mut self, time: Timestamp) {
        self.ended = Some(time);
    }
}

impl Deref for Span {
    type Target = Reporter;

    fn deref(&self) -> &Reporter {
        &self.reporter
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        let Reporter { journal, node } = &self.reporter;
        let failure =
            self.failure.take().or_else(|| std::thread::panicking().then(|| Failure::new("a panic ended it")));
        let outcome = failure.map_or(Outcome::PASSED, |failure| failure.arising_in(node).into());
        journal.finish_span(node, outcome, self.ended);
    }
}
