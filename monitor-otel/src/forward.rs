//! Passes the telemetry of the system under test on to the backend.

use std::sync::mpsc::{Receiver, Sender, channel};

use haibun_core::event::TraceId;
use haibun_core::secret;
use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::{AnyValue, InstrumentationScope, KeyValue, any_value::Value};
use opentelemetry_proto::tonic::logs::v1::ResourceLogs;
use opentelemetry_proto::tonic::metrics::v1::{ResourceMetrics, metric::Data};
use opentelemetry_proto::tonic::resource::v1::Resource;
use opentelemetry_proto::tonic::trace::v1::ResourceSpans;
use prost::Message;

use crate::signal::{Batch, Signal, points_in};

/// Sends what was received from the system under test along with the run's own telemetry: masked, sampled by the same
/// rule, and counted in the same receipt. The default one, like that of a run without export, drops it.
///
/// No method blocks. A request must come before the run's last event.
#[derive(Clone, Debug, Default)]
pub struct Forwarder(Option<Sender<Foreign>>);

/// The items of one resource.
pub(crate) enum Foreign {
    Spans(ResourceSpans),
    Logs(ResourceLogs),
    Metrics(ResourceMetrics),
}

impl Forwarder {
    pub(crate) fn channel() -> (Self, Receiver<Foreign>) {
        let (sender, receiver) = channel();
        (Self(Some(sender)), receiver)
    }

    /// Whether requests go anywhere.
    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// Queues spans.
    pub fn forward(&self, request: ExportTraceServiceRequest) {
        self.queue(request.resource_spans.into_iter().map(Foreign::Spans));
    }

    /// Queues log records.
    pub fn forward_logs(&self, request: ExportLogsServiceRequest) {
        self.queue(request.resource_logs.into_iter().map(Foreign::Logs));
    }

    /// Queues metrics.
    pub fn forward_metrics(&self, request: ExportMetricsServiceRequest) {
        self.queue(request.resource_metrics.into_iter().map(Foreign::Metrics));
    }

    fn queue(&self, mut resources: impl Iterator<Item = Foreign>) {
        if let Some(sender) = &self.0 {
            // An error means that the run is over.
            let _ = resources.try_for_each(|resource| sender.send(resource).map_err(drop));
        }
    }
}

impl Foreign {
    /// Leaves out the spans of traces that are not kept, and gives their number.
    pub(crate) fn sample(&mut self, keeps: impl Fn(TraceId) -> bool) -> u64 {
        let Self::Spans(resource) = self else { return 0 };
        let scopes = resource.scope_spans.iter_mut().map(|scope| &mut scope.spans);
        let is_out = |id: &[u8]| id.try_into().is_ok_and(|id| !keeps(TraceId(id)));
        scopes.map(|spans| spans.extract_if(.., |span| is_out(&span.trace_id)).count() as u64).sum()
    }

    /// A request with every text that the sender chose masked.
    pub(crate) fn into_batch(self) -> Batch {
        let (signal, items, protobuf) = match self {
            Self::Spans(mut spans) => (
                Signal::Traces,
                mask_spans(&mut spans),
                ExportTraceServiceRequest { resource_spans: vec![spans] }.encode_to_vec(),
            ),
            Self::Logs(mut logs) => (
                Signal::Logs,
                mask_logs(&mut logs),
                ExportLogsServiceRequest { resource_logs: vec![logs] }.encode_to_vec(),
            ),
            Self::Metrics(mut metrics) => (
                Signal::Metrics,
                mask_metrics(&mut metrics),
                ExportMetricsServiceRequest { resource_metrics: vec![metrics] }.encode_to_vec(),
            ),
        };
        Batch { signal, items: items as u64, protobuf: protobuf.into() }
    }
}

/// Gives the number of spans, as its two siblings do of their items.
fn mask_spans(resource: &mut ResourceSpans) -> usize {
    mask_origins(&mut resource.resource, resource.scope_spans.iter_mut().map(|scoped| &mut scoped.scope));
    for span in resource.scope_spans.iter_mut().flat_map(|scoped| &mut scoped.spans) {
        mask_attributes(&mut span.attributes);
        for event in &mut span.events {
            mask_attributes(&mut event.attributes);
            mask_text(&mut event.name);
        }
        for link in &mut span.links {
            mask_attributes(&mut link.attributes);
            mask_text(&mut link.trace_state);
        }
        span.status.iter_mut().for_each(|status| mask_text(&mut status.message));
        mask_text(&mut span.name);
        mask_text(&mut span.trace_state);
    }
    resource.scope_spans.iter().map(|scoped| scoped.spans.len()).sum()
}

fn mask_logs(resource: &mut ResourceLogs) -> usize {
    mask_origins(&mut resource.resource, resource.scope_logs.iter_mut().map(|scoped| &mut scoped.scope));
    for record in resource.scope_logs.iter_mut().flat_map(|scoped| &mut scoped.log_records) {
        mask_attributes(&mut record.attributes);
        record.body.iter_mut().for_each(|body| mask_value(body, false));
        mask_text(&mut record.event_name);
    }
    resource.scope_logs.iter().map(|scoped| scoped.log_records.len()).sum()
}

fn mask_metrics(resource: &mut ResourceMetrics) -> usize {
    macro_rules! mask_points {
        ($data:expr) => {
            for point in &mut $data.data_points {
                mask_attributes(&mut point.attributes);
                point.exemplars.iter_mut().for_each(|exemplar| mask_attributes(&mut exemplar.filtered_attributes));
            }
        };
    }
    mask_origins(&mut resource.resource, resource.scope_metrics.iter_mut().map(|scoped| &mut scoped.scope));
    let mut points = 0;
    for metric in resource.scope_metrics.iter_mut().flat_map(|scoped| &mut scoped.metrics) {
        mask_attributes(&mut metric.metadata);
        mask_text(&mut metric.name);
        mask_text(&mut metric.description);
        let Some(data) = &mut metric.data else { continue };
        points += points_in(data);
        match data {
            Data::Gauge(gauge) => mask_points!(gauge),
            Data::Sum(sum) => mask_points!(sum),
            Data::Histogram(histogram) => mask_points!(histogram),
            Data::ExponentialHistogram(histogram) => mask_points!(histogram),
            Data::Summary(summary) => summary.data_points.iter_mut().for_each(|p| mask_attributes(&mut p.attributes)),
        }
    }
    points
}

fn mask_origins<'a>(
    resource: &mut Option<Resource>,
    scopes: impl Iterator<Item = &'a mut Option<InstrumentationScope>>,
) {
    resource.iter_mut().for_each(|resource| mask_attributes(&mut resource.attributes));
    for scope in scopes.flatten() {
        mask_attributes(&mut scope.attributes);
        mask_text(&mut scope.name);
    }
}

pub(crate) fn mask_attributes(attributes: &mut [KeyValue]) {
    for KeyValue { key, value, .. } in attributes {
        let is_secret = secret::is_secret_name(key) || key.to_ascii_lowercase().ends_with("cookie");
        value.iter_mut().for_each(|value| mask_value(value, is_secret));
        mask_text(key);
    }
}

fn mask_value(AnyValue { value }: &mut AnyValue, is_secret: bool) {
    let Some(value) = value else { return };
    match value {
        Value::ArrayValue(array) => array.values.iter_mut().for_each(|item| mask_value(item, is_secret)),
        Value::BoolValue(_) => {}
        _ if is_secret => *value = Value::StringValue(secret::MASK.into()),
        Value::IntValue(number) if secret::is_known(&number.to_string()) => {
            *value = Value::StringValue(secret::MASK.into());
        }
        Value::StringValue(text) => {
            // Instrumentation records whole URLs, with passwords and tokens that no step has seen.
            if text.contains("://") {
                secret::learn_from(text);
            }
            mask_text(text);
        }
        Value::BytesValue(bytes) => *bytes = secret::mask_bytes(bytes).into_owned(),
        Value::KvlistValue(fields) => mask_attributes(&mut fields.values),
        _ => {}
    }
}

fn mask_text(text: &mut String) {
    if let std::borrow::Cow::Owned(masked) = secret::mask(text) {
        *text = masked;
    }
}
