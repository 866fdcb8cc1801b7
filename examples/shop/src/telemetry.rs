//! Spans for requests and queries, made and batched by the OpenTelemetry SDK.

use axum::extract::Request;
use axum::http::HeaderMap;
use axum::middleware::Next;
use axum::response::Response;
use opentelemetry::propagation::{Extractor, TextMapPropagator};
use opentelemetry::trace::{FutureExt, Span, SpanKind, Status, TraceContextExt, Tracer};
use opentelemetry::{KeyValue, global};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::transform::common::tonic::ResourceAttributesWithSchema;
use opentelemetry_proto::transform::trace::tonic::group_spans_by_resource_and_scope;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::{OTelSdkError, OTelSdkResult};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{SdkTracerProvider, SpanData, SpanExporter};
use prost::Message;
use tokio::runtime::Handle;

/// Exports to `OTEL_EXPORTER_OTLP_ENDPOINT`, if that is set.
pub fn start() -> SdkTracerProvider {
    let resource = Resource::builder().with_service_name("shop").build();
    let mut provider = SdkTracerProvider::builder();
    if let Ok(endpoint) = std::env::var("OTEL_EXPORTER_OTLP_ENDPOINT") {
        #[expect(deprecated, reason = "the client needs some provider, though it speaks no TLS")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        provider = provider.with_batch_exporter(Exporter {
            url: format!("{}/v1/traces", endpoint.trim_end_matches('/')),
            resource: (&resource).into(),
            client: reqwest::Client::builder().tls_certs_only([]).no_proxy().build().expect("it needs nothing"),
            runtime: Handle::current(),
        });
    }
    let provider = provider.with_resource(resource).build();
    global::set_tracer_provider(provider.clone());
    provider
}

/// Answers a request in a span that continues the caller's trace. No route has a parameter, so its path is its name.
pub async fn trace_request(request: Request, next: Next) -> Response {
    let (tracer, caller) = (global::tracer("shop"), TraceContextPropagator::new().extract(&Headers(request.headers())));
    let (method, route) = (request.method().to_string(), request.uri().path().to_owned());
    let span = tracer.span_builder(format!("{method} {route}")).with_kind(SpanKind::Server);
    let span = span.with_attributes([KeyValue::new("http.request.method", method), KeyValue::new("http.route", route)]);
    let context = caller.with_span(span.start_with_context(&tracer, &caller));
    let response = next.run(request).with_context(context.clone()).await;
    context.span().set_attribute(KeyValue::new("http.response.status_code", i64::from(response.status().as_u16())));
    if response.status().is_server_error() {
        context.span().set_status(Status::error(""));
    }
    context.span().end();
    response
}

/// Runs a query in a span whose name is its summary, such as `SELECT orders`.
pub fn trace_query<T>(name: &'static str, sql: &str, run: impl FnOnce() -> rusqlite::Result<T>) -> rusqlite::Result<T> {
    let tracer = global::tracer("shop");
    let attributes = [KeyValue::new("db.system.name", "sqlite"), KeyValue::new("db.query.text", sql.to_owned())];
    let mut span = tracer.span_builder(name).with_kind(SpanKind::Client).with_attributes(attributes).start(&tracer);
    run().inspect_err(|error| span.set_status(Status::error(error.to_string())))
}

struct Headers<'a>(&'a HeaderMap);

impl Extractor for Headers<'_> {
    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.to_str().ok()
    }

    fn keys(&self) -> Vec<&str> {
        self.0.keys().map(|name| name.as_str()).collect()
    }
}

/// OTLP over plain HTTP. A real service would take `opentelemetry-otlp`, which adds TLS, headers and retries.
#[derive(Debug)]
struct Exporter {
    url: String,
    resource: ResourceAttributesWithSchema,
    client: reqwest::Client,
    runtime: Handle,
}

impl SpanExporter for Exporter {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let export =
            ExportTraceServiceRequest { resource_spans: group_spans_by_resource_and_scope(batch, &self.resource) };
        let request = self.client.post(&self.url).header("content-type", "application/x-protobuf");
        let request = request.body(export.encode_to_vec());
        // The SDK calls this on a thread of its own, which has no runtime.
        match self.runtime.spawn(async { request.send().await?.error_for_status() }).await {
            Ok(Ok(_)) => Ok(()),
            failed => Err(OTelSdkError::InternalFailure(format!("{failed:?}"))),
        }
    }
}
