//! Makes the `tracing` spans and the `tracing` and `log` records of code under test part of the run.

use std::fmt::{Debug, Write};

use haibun_core::event::{AttributeValue, Level, SpanKind};
use haibun_core::{Reporter, Span, SpanOptions, secret};
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::Interest;
use tracing::{Event, Metadata, Subscriber};
use tracing_subscriber::filter::DynFilterFn;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::{LookupSpan, SpanRef};
use tracing_subscriber::util::SubscriberInitExt;

/// Installs a subscriber with [`CaptureLayer`], and a `log` logger that feeds it, unless the process has its own.
pub fn capture_tracing() {
    // Alone in its subscriber, the layer may switch off what it would ignore, which spares formatting it.
    let wanted = DynFilterFn::new(|metadata: &Metadata, context: &Context<_>| {
        // An explicit parent is not known yet, so the usual levels always pass.
        let level = level_of(metadata);
        level >= Level::Info || reporter_for(context.lookup_current(), false).is_some_and(|step| step.logs(level))
    });
    let subscriber = tracing_subscriber::registry().with(CaptureLayer);
    let _ = subscriber.with(wanted.with_callsite_filter(|_| Interest::sometimes())).try_init();
}

/// A `tracing` layer that puts spans and records under the step that caused them. It hides nothing from other layers.
///
/// Code belongs to a step if it runs on the step's thread, or inside a `tracing` span that the step opened.
#[derive(Clone, Copy, Debug, Default)]
pub struct CaptureLayer;

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for CaptureLayer {
    fn on_new_span(&self, attributes: &Attributes, id: &Id, context: Context<S>) {
        let (Some(own), metadata) = (context.span(id), attributes.metadata()) else { return };
        let reporter = reporter_for(own.parent(), attributes.parent().is_some());
        let Some(reporter) = reporter.filter(|reporter| reporter.logs(level_of(metadata))) else { return };
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        let kind = match fields.take("otel.kind").map(|kind| kind.to_ascii_lowercase()).as_deref() {
            Some("client") => SpanKind::Client,
            Some("server") => SpanKind::Server,
            _ => SpanKind::Internal,
        };
        let name = fields.take("otel.name").unwrap_or_else(|| metadata.name().into());
        let mut span = reporter.span_with(name, SpanOptions { kind, ..SpanOptions::default() });
        if let Some((file, line)) = metadata.file().zip(metadata.line()) {
            span.attribute("code.file.path", file);
            span.attribute("code.line.number", line);
        }
        fields.apply(&mut span);
        own.extensions_mut().replace(span);
    }

    fn on_record(&self, id: &Id, values: &Record, context: Context<S>) {
        let mut fields = Fields::default();
        values.record(&mut fields);
        if let Some(own) = context.span(id) {
            change(&own, |span| fields.apply(span));
        }
    }

    fn on_event(&self, event: &Event, context: Context<S>) {
        let level = level_of(event.metadata());
        let reporter = reporter_for(context.event_span(event), event.parent().is_some());
        let Some(reporter) = reporter.filter(|reporter| reporter.logs(level)) else { return };
        let mut fields = Fields::default();
        event.record(&mut fields);
        let target = fields.take("log.target");
        let line = fields.into_line();
        // This is how `#[instrument(err)]` tells of a failure.
        if let Some(own) = context.event_span(event).filter(|_| level == Level::Error) {
            change(&own, |span| {
                if span.node().id == reporter.node().id {
                    span.fail(line.as_str());
                }
            });
        }
        reporter.log_from(Some(target.as_deref().unwrap_or(event.metadata().target())), level, line);
    }

    fn on_close(&self, id: Id, context: Context<S>) {
        context.span(&id).and_then(|own| own.extensions_mut().remove::<Span>()).into_iter().for_each(Span::end);
    }
}

/// The enclosing span, unless the running step is deeper or has nothing to do with it. That happens when a span stays
/// entered past the step that opened it, or when several tests share it.
fn reporter_for<'a, S: LookupSpan<'a>>(enclosing: Option<SpanRef<'a, S>>, is_explicit: bool) -> Option<Reporter> {
    let mut spans = enclosing.into_iter().flat_map(|span| span.scope());
    let span = spans.find_map(|span| span.extensions().get::<Span>().map(|span| Reporter::clone(span)));
    let Some(step) = Reporter::current() else { return span };
    let attempt = |reporter: &Reporter| reporter.node().attempt().map(std::ptr::from_ref);
    let belongs = |span: &Reporter| {
        span.node().ancestry().any(|node| node.id == step.node().id) || is_explicit && attempt(span) == attempt(&step)
    };
    span.filter(belongs).or(Some(step))
}

fn change<'a, S: LookupSpan<'a>>(own: &SpanRef<'a, S>, change: impl FnOnce(&mut Span)) {
    if let Some(span) = own.extensions_mut().get_mut() {
        change(span);
    }
}

fn level_of(metadata: &Metadata) -> Level {
    match *metadata.level() {
        tracing::Level::TRACE => Level::Trace,
        tracing::Level::DEBUG => Level::Debug,
        tracing::Level::INFO => Level::Info,
        tracing::Level::WARN => Level::Warn,
        tracing::Level::ERROR => Level::Error,
    }
}

#[derive(Default)]
struct Fields(Vec<(&'static str, AttributeValue)>);

impl Fields {
    fn add(&mut self, field: &Field, value: impl Into<AttributeValue>) {
        let value = value.into();
        if secret::is_secret_name(field.name()) && !matches!(value, AttributeValue::Bool(_)) {
            secret::learn_named(field.name(), text_of(&value).trim_matches('"'));
        }
        self.0.push((field.name(), value));
    }

    fn take(&mut self, name: &str) -> Option<String> {
        let index = self.0.iter().position(|(field, _)| *field == name)?;
        Some(text_of(&self.0.remove(index).1))
    }

    fn apply(mut self, span: &mut Span) {
        let is_error = self.take("otel.status_code").is_some_and(|code| code.eq_ignore_ascii_case("error"));
        if let Some(description) = self.take("otel.status_description").or(is_error.then(|| "error".into())) {
            span.fail(description);
        }
        self.0.into_iter().for_each(|(name, value)| span.attribute(name, value));
    }

    /// The message, and then each field as `name=value`.
    fn into_line(mut self) -> String {
        let mut line = self.take("message").unwrap_or_default();
        for (name, value) in self.0.iter().filter(|(name, _)| !name.starts_with("log.")) {
            let gap = if line.is_empty() { "" } else { " " };
            write!(line, "{gap}{name}={}", text_of(value)).expect("a string grows");
        }
        line
    }
}

/// The text goes back into a `Masked`, or to the masker.
fn text_of(value: &AttributeValue) -> String {
    match value {
        AttributeValue::Text(text) => text.expose().to_string(),
        AttributeValue::Integer(number) => number.to_string(),
        AttributeValue::Float(number) => number.to_string(),
        AttributeValue::Bool(flag) => flag.to_string(),
    }
}

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.add(field, format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.add(field, value);
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.add(field, value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.add(field, i64::try_from(value).map_or_else(|_| value.to_string().into(), AttributeValue::from));
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.add(field, value);
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.add(field, value);
    }
}
