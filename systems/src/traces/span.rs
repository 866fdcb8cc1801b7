//! A span that the system under test sent.

use std::sync::Arc;
use std::time::Duration;

use haibun_core::event::{AttributeValue, SpanContext, SpanId, SpanKind, Timestamp, TraceId};
use haibun_core::secret;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value};
use opentelemetry_proto::tonic::trace::v1::{Span, span, status::StatusCode};
use prost::Message;
use serde_json::Value;

pub(super) type Attributes = Vec<(String, Value)>;

pub(super) struct SystemSpan {
    pub(super) context: SpanContext,
    pub(super) parent: SpanContext,
    pub(super) name: String,
    pub(super) kind: span::SpanKind,
    pub(super) started: Timestamp,
    pub(super) ended: Timestamp,
    pub(super) arrived: Timestamp,
    /// What is said of it, if its status is Error.
    pub(super) failure: Option<String>,
    pub(super) attributes: Attributes,
    pub(super) resource: Arc<Attributes>,
    /// Roughly the memory that it takes.
    pub(super) bytes: usize,
}

impl SystemSpan {
    /// The spans of `request` that have a parent, since no other can descend from a test.
    pub(super) fn all_in(request: &ExportTraceServiceRequest) -> Result<Vec<Self>, String> {
        let mut spans = Vec::new();
        for group in &request.resource_spans {
            let resource = Arc::new(attributes(group.resource.as_ref().map_or(&[], |resource| &resource.attributes)));
            for span in group.scope_spans.iter().flat_map(|scope| &scope.spans) {
                if span.parent_span_id.iter().any(|byte| *byte != 0) {
                    spans.push(Self::read(span, &resource).ok_or("a trace id must have 16 bytes, and a span id 8")?);
                }
            }
        }
        Ok(spans)
    }

    fn read(span: &Span, resource: &Arc<Attributes>) -> Option<Self> {
        let trace_id = TraceId(span.trace_id[..].try_into().ok()?);
        let context = |id: &[u8]| Some(SpanContext { trace_id, span_id: SpanId(id.try_into().ok()?) });
        let failed = span.status.as_ref().filter(|status| status.code() == StatusCode::Error);
        let failure = failed.map(|status| {
            let exception =
                span.events.iter().flat_map(|event| &event.attributes).find(|a| a.key == "exception.message");
            match exception.filter(|_| status.message.is_empty()) {
                Some(message) => text(&json(message.value.as_ref())),
                None => status.message.clone(),
            }
        });
        failure.iter().chain([&span.name]).for_each(|text| secret::learn_from(text));
        Some(Self {
            context: context(&span.span_id)?,
            parent: context(&span.parent_span_id)?,
            name: span.name.clone(),
            kind: span.kind(),
            started: Timestamp(span.start_time_unix_nano),
            ended: Timestamp(span.end_time_unix_nano),
            arrived: Timestamp::now(),
            failure,
            attributes: attributes(&span.attributes),
            resource: resource.clone(),
            bytes: size_of::<Self>() + span.encoded_len() + span.attributes.len() * size_of::<(String, Value)>(),
        })
    }

    /// An attribute of the span, or else of its resource.
    pub(super) fn attribute(&self, key: &str) -> Option<&Value> {
        self.attributes.iter().chain(&*self.resource).find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub(super) fn service(&self) -> &str {
        let name = self.resource.iter().find(|(key, _)| key == "service.name");
        name.and_then(|(_, name)| name.as_str()).unwrap_or("unknown_service")
    }

    pub(super) fn duration(&self) -> Duration {
        self.ended.since(self.started)
    }

    pub(super) fn milliseconds(&self) -> f64 {
        self.duration().as_micros() as f64 / 1000.0
    }

    pub(super) fn role(&self) -> SpanKind {
        match self.kind {
            span::SpanKind::Client => SpanKind::Client,
            span::SpanKind::Server => SpanKind::Server,
            _ => SpanKind::Internal,
        }
    }
}

/// Learns their secrets too, before any of them can be shown.
fn attributes(pairs: &[KeyValue]) -> Attributes {
    fn learn(key: &str, value: &Value) {
        match value {
            // The conventions put a header's name last: `http.request.header.cookie`.
            Value::String(text) => secret::learn_named(key.split_once(".header.").map_or(key, |(_, name)| name), text),
            Value::Array(items) => items.iter().for_each(|item| learn(key, item)),
            _ => secret::learn_from_json(value),
        }
    }
    let pairs = pairs.iter().map(|pair| (pair.key.clone(), json(pair.value.as_ref())));
    pairs.inspect(|(key, value)| learn(key, value)).collect()
}

fn json(value: Option<&AnyValue>) -> Value {
    use any_value::Value::*;
    match value.and_then(|value| value.value.as_ref()) {
        Some(StringValue(text)) => text.as_str().into(),
        Some(BoolValue(truth)) => (*truth).into(),
        Some(IntValue(number)) => (*number).into(),
        Some(DoubleValue(number)) => (*number).into(),
        Some(ArrayValue(array)) => array.values.iter().map(|item| json(Some(item))).collect(),
        Some(KvlistValue(map)) => map.values.iter().map(|pair| (&pair.key, json(pair.value.as_ref()))).collect(),
        Some(BytesValue(bytes)) => String::from_utf8_lossy(bytes).into(),
        Some(StringValueStrindex(_)) | None => Value::Null,
    }
}

/// A text as it is, and any other value as JSON.
pub(super) fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

/// The value as it may be shown. A number under a secret's name is masked here and not learned, as it may be a count.
pub(super) fn shown(key: &str, value: &Value) -> AttributeValue {
    match value {
        Value::Bool(truth) => (*truth).into(),
        _ if secret::is_secret_name(key) => secret::MASK.into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Into::into),
        _ => text(value).into(),
    }
}
