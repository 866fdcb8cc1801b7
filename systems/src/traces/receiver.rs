//! An OTLP receiver on the loopback interface: HTTP, with protobuf or JSON, and gRPC, all on one port.

use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use bytes::Bytes;
use haibun_core::{Context, Failure, Result};
use haibun_monitor_otel::{Forwarder, otlp};
use http_body_util::{BodyExt, Full};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use prost::Message;
use tokio::net::TcpListener;
use tokio::task::AbortHandle;

use super::inbox::Inbox;
use super::span::SystemSpan;
use super::wire::{EXPORT_BYTES, Wire};
use crate::process::lock;

/// The run's receiver, which listens from its first use until it is dropped.
#[derive(Default)]
pub(super) struct Receiver {
    pub(super) inbox: Arc<Inbox>,
    server: Mutex<Option<(u16, AbortHandle)>>,
}

type Destinations = State<(Arc<Inbox>, Arc<Forwarder>)>;

impl Receiver {
    /// The port on which it listens. For a free one, `wanted` is 0.
    pub(super) fn listen(&self, cx: &Context, wanted: u16) -> Result<u16> {
        let server = &mut *lock(&self.server);
        if let Some((port, _)) = server {
            return Ok(*port);
        }
        let (port, listener) = bind(wanted).map_err(|error| {
            Failure::error(format!("the OTLP receiver cannot listen on 127.0.0.1:{wanted}: {error}"))
                .help("set HAIBUN_O_TRACESTEPPER_PORT to another port, or unset it for a free one")
        })?;
        let routes = axum::Router::new()
            .route("/v1/traces", post(traces))
            .route("/v1/logs", post(logs))
            .route("/v1/metrics", post(metrics))
            .route("/opentelemetry.proto.collector.trace.v1.TraceService/Export", post(traces))
            .route("/opentelemetry.proto.collector.logs.v1.LogsService/Export", post(logs))
            .route("/opentelemetry.proto.collector.metrics.v1.MetricsService/Export", post(metrics))
            .with_state((self.inbox.clone(), cx.shared::<Forwarder>()));
        let listener = axum::serve::ListenerExt::tap_io(listener, |stream| _ = stream.set_nodelay(true));
        *server = Some((port, tokio::spawn(axum::serve(listener, routes).into_future()).abort_handle()));
        Ok(port)
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        lock(&self.server).iter().for_each(|(_, server)| server.abort());
    }
}

fn bind(port: u16) -> io::Result<(u16, TcpListener)> {
    let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    listener.set_nonblocking(true)?;
    Ok((listener.local_addr()?.port(), TcpListener::from_std(listener)?))
}

async fn traces(State((inbox, forwarder)): Destinations, wire: Wire, request: Request) -> Response {
    let received = wire.read::<ExportTraceServiceRequest>(request).await.and_then(|export| {
        let scopes = export.resource_spans.iter().flat_map(|group| &group.scope_spans);
        inbox.add(SystemSpan::all_in(&export)?, scopes.map(|scope| scope.spans.len()).sum());
        forwarder.forward(export);
        Ok(())
    });
    wire.answer(received.inspect_err(|reason| inbox.refuse(reason.clone())))
}

async fn logs(State((_, forwarder)): Destinations, wire: Wire, request: Request) -> Response {
    wire.answer(wire.read(request).await.map(|export| forwarder.forward_logs(export)))
}

async fn metrics(State((_, forwarder)): Destinations, wire: Wire, request: Request) -> Response {
    wire.answer(wire.read(request).await.map(|export| forwarder.forward_metrics(export)))
}

impl<S: Sync> FromRequestParts<S> for Wire {
    type Rejection = (StatusCode, &'static str);

    async fn from_request_parts(head: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        let media_type = head.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split([';', '+']).next());
        match media_type.unwrap_or_default().trim() {
            "application/x-protobuf" => Ok(Self::Protobuf),
            "application/json" => Ok(Self::Json),
            "application/grpc" => Ok(Self::Grpc),
            _ => Err((
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "send application/x-protobuf, application/json or application/grpc",
            )),
        }
    }
}

impl Wire {
    async fn read<T: Message + Default + serde::de::DeserializeOwned>(self, request: Request) -> Result<T, String> {
        let is_compressed = request.headers().get(CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity");
        let body = axum::body::to_bytes(request.into_body(), EXPORT_BYTES).await;
        let limit = EXPORT_BYTES >> 20;
        let body =
            body.map_err(|error| format!("the export broke off, or is past the limit of {limit} MiB: {error}"))?;
        self.decode(&body, is_compressed)
    }

    fn answer(self, received: Result<(), String>) -> Response {
        const INVALID_ARGUMENT: u16 = 3;
        let grpc = [(CONTENT_TYPE, "application/grpc")];
        let status =
            |code: u16| HeaderMap::from_iter([(HeaderName::from_static("grpc-status"), HeaderValue::from(code))]);
        match (self, received) {
            (Self::Protobuf, Ok(())) => [(CONTENT_TYPE, "application/x-protobuf")].into_response(),
            (Self::Json, Ok(())) => ([(CONTENT_TYPE, "application/json")], "{}").into_response(),
            (Self::Grpc, Ok(())) => {
                let empty = Full::new(Bytes::from(otlp::grpc_frame(&[], false)));
                (grpc, Body::new(empty.with_trailers(std::future::ready(Some(Ok(status(0))))))).into_response()
            }
            (Self::Grpc, Err(reason)) => {
                let message = reason.replace(|c: char| c == '%' || !(' '..='~').contains(&c), "?");
                (grpc, status(INVALID_ARGUMENT), [("grpc-message", message)]).into_response()
            }
            (_, Err(reason)) => (StatusCode::BAD_REQUEST, reason).into_response(),
        }
    }
}
