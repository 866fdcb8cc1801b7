//! What arrived, decoded by OpenTelemetry's own types, with ways to look at it.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use opentelemetry_proto::tonic::common::v1::{AnyValue, KeyValue, any_value::Value};
use opentelemetry_proto::tonic::logs::v1::{LogRecord, LogsData};
use opentelemetry_proto::tonic::metrics::v1::{Metric, MetricsData};
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::{Span, TracesData};
use prost::Message;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Telemetry {
    pub spans: Vec<Span>,
    pub logs: Vec<LogRecord>,
    pub metrics: Vec<Metric>,
    /// The last resource of each signal.
    pub resources: BTreeMap<&'static str, Vec<KeyValue>>,
}

impl Telemetry {
    pub fn of_file(path: &Path) -> Self {
        let mut telemetry = Self::default();
        std::fs::read_to_string(path).unwrap().lines().for_each(|line| telemetry.add_json(line.as_bytes()));
        telemetry
    }

    pub fn add_protobuf(&mut self, signal: &str, request: &[u8]) {
        match signal {
            "traces" => self.add_traces(Message::decode(request).unwrap()),
            "logs" => self.add_logs(Message::decode(request).unwrap()),
            _ => self.add_metrics(Message::decode(request).unwrap()),
        }
    }

    pub fn add_json(&mut self, request: &[u8]) {
        match request {
            _ if request.starts_with(br#"{"resourceSpans""#) => {
                self.add_traces(serde_json::from_slice(request).unwrap())
            }
            _ if request.starts_with(br#"{"resourceLogs""#) => self.add_logs(serde_json::from_slice(request).unwrap()),
            _ => self.add_metrics(serde_json::from_slice(request).unwrap()),
        }
    }

    fn add_traces(&mut self, data: TracesData) {
        for group in data.resource_spans {
            self.add_resource("traces", group.resource);
            self.spans.extend(group.scope_spans.into_iter().flat_map(|scope| scope.spans));
        }
    }

    fn add_logs(&mut self, data: LogsData) {
        for group in data.resource_logs {
            self.add_resource("logs", group.resource);
            self.logs.extend(group.scope_logs.into_iter().flat_map(|scope| scope.log_records));
        }
    }

    fn add_metrics(&mut self, data: MetricsData) {
        for group in data.resource_metrics {
            self.add_resource("metrics", group.resource);
            self.metrics.extend(group.scope_metrics.into_iter().flat_map(|scope| scope.metrics));
        }
    }

    fn add_resource(&mut self, signal: &'static str, resource: Option<Resource>) {
        self.resources.insert(signal, resource.unwrap().attributes);
    }

    /// The spans of this name, in the order in which they started.
    pub fn spans_named(&self, name: &str) -> Vec<&Span> {
        let mut spans: Vec<_> = self.spans.iter().filter(|span| span.name == name).collect();
        spans.sort_by_key(|span| span.start_time_unix_nano);
        spans
    }

    /// The one span of this name.
    #[track_caller]
    pub fn span(&self, name: &str) -> &Span {
        let [span] = self.spans_named(name)[..] else { panic!("not one span `{name}` in\n{}", self.tree()) };
        span
    }

    pub fn distinct_spans(&self) -> usize {
        self.spans.iter().map(|span| &span.span_id).collect::<HashSet<_>>().len()
    }

    pub fn traces(&self) -> usize {
        self.spans.iter().map(|span| &span.trace_id).collect::<HashSet<_>>().len()
    }

    #[track_caller]
    pub fn log(&self, body: &str) -> &LogRecord {
        let found = self.logs.iter().find(|log| shown(log.body.as_ref().unwrap()).contains(body));
        found.unwrap_or_else(|| panic!("no log has `{body}`: {:#?}", self.logs))
    }

    /// Each span under its parent; `!` marks an error, and `?` a speculative failure.
    pub fn tree(&self) -> String {
        let is_child = |span: &Span, of: &Span| span.parent_span_id == of.span_id && span.trace_id == of.trace_id;
        let mut spans: Vec<_> = self.spans.iter().collect();
        spans.sort_by_key(|span| std::cmp::Reverse(span.start_time_unix_nano));
        let roots = spans.iter().filter(|span| !spans.iter().any(|parent| is_child(span, parent)));
        let (mut stack, mut tree): (Vec<_>, _) = (roots.map(|root| (0, *root)).collect(), String::new());
        while let Some((depth, span)) = stack.pop() {
            let red = if span.status.as_ref().is_some_and(|status| status.code == 2) { " !" } else { "" };
            let doubt = if span.attributes.get_text("haibun.speculative.failed").is_some() { " ?" } else { "" };
            tree += &format!("{}{}{red}{doubt}\n", "  ".repeat(depth), span.name);
            stack.extend(spans.iter().filter(|child| is_child(child, span)).map(|child| (depth + 1, *child)));
        }
        tree
    }
}

pub trait Attributes {
    fn get_text(&self, key: &str) -> Option<String>;

    /// Asserts each `key=value`.
    #[track_caller]
    fn assert_has(&self, pairs: &[&str]) {
        for (key, value) in pairs.iter().map(|pair| pair.split_once('=').unwrap()) {
            assert_eq!(self.get_text(key).as_deref(), Some(value), "{key}");
        }
    }
}

impl Attributes for Vec<KeyValue> {
    fn get_text(&self, key: &str) -> Option<String> {
        self.iter().find(|pair| pair.key == key).map(|pair| shown(pair.value.as_ref().unwrap()))
    }
}

fn shown(value: &AnyValue) -> String {
    match value.value.as_ref().unwrap() {
        Value::StringValue(text) => text.clone(),
        Value::IntValue(number) => number.to_string(),
        Value::DoubleValue(number) => number.to_string(),
        Value::BoolValue(flag) => flag.to_string(),
        Value::ArrayValue(array) => array.values.iter().map(shown).collect::<Vec<_>>().join(","),
        other => format!("{other:?}"),
    }
}

pub fn hex(id: &[u8]) -> String {
    id.iter().map(|byte| format!("{byte:02x}")).collect()
}
