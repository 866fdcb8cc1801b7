//! The three kinds of telemetry, and a request's worth of one of them.

use bytes::Bytes;
use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::metrics::v1::metric::Data;
use prost::Message;
use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signal {
    Traces,
    Logs,
    Metrics,
}

impl Signal {
    /// In the order in which they index arrays.
    pub(crate) const ALL: [Self; 3] = [Self::Traces, Self::Logs, Self::Metrics];

    /// Its name in URL paths, and in upper case in variables.
    pub(crate) fn name(self) -> &'static str {
        ["traces", "logs", "metrics"][self as usize]
    }

    pub(crate) fn grpc_path(self) -> &'static str {
        match self {
            Self::Traces => "/opentelemetry.proto.collector.trace.v1.TraceService/Export",
            Self::Logs => "/opentelemetry.proto.collector.logs.v1.LogsService/Export",
            Self::Metrics => "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export",
        }
    }

    /// Such as `1 span` or `2 log records`.
    pub(crate) fn amount(self, count: u64) -> String {
        let noun = ["span", "log record", "metric point"][self as usize];
        format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
    }
}

/// One export request.
#[derive(Clone, Debug)]
pub(crate) struct Batch {
    pub(crate) signal: Signal,
    /// How many spans, log records or metric points it holds.
    pub(crate) items: u64,
    pub(crate) protobuf: Bytes,
}

impl Batch {
    /// The request as one line of OTLP JSON, with its line break.
    pub(crate) fn to_json_line(&self) -> Vec<u8> {
        fn convert<Request: Message + Default + Serialize>(protobuf: &[u8]) -> Vec<u8> {
            let request = Request::decode(protobuf).expect("a batch is valid protobuf");
            let mut line = Vec::with_capacity(protobuf.len() * 3);
            serde_json::to_writer(&mut line, &request).expect("OTLP has a JSON form");
            line.push(b'\n');
            line
        }
        match self.signal {
            Signal::Traces => convert::<ExportTraceServiceRequest>(&self.protobuf),
            Signal::Logs => convert::<ExportLogsServiceRequest>(&self.protobuf),
            Signal::Metrics => convert::<ExportMetricsServiceRequest>(&self.protobuf),
        }
    }

    pub(crate) fn from_json(json: &[u8]) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Keys {
            resource_spans: Option<IgnoredAny>,
            resource_logs: Option<IgnoredAny>,
            resource_metrics: Option<IgnoredAny>,
        }
        let keys: Keys = serde_json::from_slice(json)?;
        let (signal, items, protobuf): (_, usize, _) =
            match (keys.resource_spans, keys.resource_logs, keys.resource_metrics) {
                (Some(_), None, None) => {
                    let request: ExportTraceServiceRequest = serde_json::from_slice(json)?;
                    let scopes = request.resource_spans.iter().flat_map(|resource| &resource.scope_spans);
                    (Signal::Traces, scopes.map(|scope| scope.spans.len()).sum(), request.encode_to_vec())
                }
                (None, Some(_), None) => {
                    let request: ExportLogsServiceRequest = serde_json::from_slice(json)?;
                    let scopes = request.resource_logs.iter().flat_map(|resource| &resource.scope_logs);
                    (Signal::Logs, scopes.map(|scope| scope.log_records.len()).sum(), request.encode_to_vec())
                }
                (None, None, Some(_)) => {
                    let request: ExportMetricsServiceRequest = serde_json::from_slice(json)?;
                    let scopes = request.resource_metrics.iter().flat_map(|resource| &resource.scope_metrics);
                    let data = scopes.flat_map(|scope| &scope.metrics).filter_map(|metric| metric.data.as_ref());
                    (Signal::Metrics, data.map(points_in).sum(), request.encode_to_vec())
                }
                _ => return Err(Error::custom("expected one of resourceSpans, resourceLogs and resourceMetrics")),
            };
        Ok(Self { signal, items: items as u64, protobuf: protobuf.into() })
    }
}

pub(crate) fn points_in(data: &Data) -> usize {
    match data {
        Data::Gauge(gauge) => gauge.data_points.len(),
        Data::Sum(sum) => sum.data_points.len(),
        Data::Histogram(histogram) => histogram.data_points.len(),
        Data::ExponentialHistogram(histogram) => histogram.data_points.len(),
        Data::Summary(summary) => summary.data_points.len(),
    }
}
