//! A service whose spans, and the way that it sends them, a request chooses.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::extract::{Path, Query};
use axum::http::HeaderMap;
use haibun::event::TraceParent;
use haibun_monitor_otel::otlp;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest as Export;
use prost::Message;
use serde_json::{Value, json};

#[derive(serde::Deserialize)]
struct Wish {
    /// The receiver.
    to: String,
    #[serde(default)]
    queries: usize,
}

/// Serves until the tests end, and gives its address.
pub fn address() -> &'static str {
    static ADDRESS: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let routes = axum::Router::new().route("/{manner}", axum::routing::get(answer));
        std::thread::spawn(move || runtime.block_on(axum::serve(listener, routes).into_future()));
        address
    });
    &ADDRESS
}

/// The spans are `GET /orders/{id}` > `load` > one `SELECT orders` for each query, of which the last takes longest.
async fn answer(Path(manner): Path<String>, Query(wish): Query<Wish>, headers: HeaderMap) {
    let caller: TraceParent = headers["traceparent"].to_str().unwrap().parse().unwrap();
    let span = |name: &str, parent: &Value, milliseconds: u64| {
        static IDS: AtomicU64 = AtomicU64::new(1);
        let (id, now) = (IDS.fetch_add(1, Ordering::Relaxed), haibun::event::Timestamp::now().0);
        json!({
            "traceId": caller.trace_id.to_string(), "spanId": format!("{id:016x}"), "parentSpanId": parent, "name": name,
            "startTimeUnixNano": now.to_string(), "endTimeUnixNano": (now + milliseconds * 1_000_000).to_string(),
            "attributes": [
                { "key": "queries", "value": { "intValue": wish.queries } },
                { "key": "cached", "value": { "boolValue": false } },
                { "key": "ratio", "value": { "doubleValue": 2.0 } },
                { "key": "db.url", "value": { "stringValue": "postgres://app:gooseberry-9@db/orders" } },
                { "key": "http.request.header.cookie", "value": { "arrayValue": { "values": [{ "stringValue": "id=damson-1234" }] } } },
            ],
        })
    };
    let handler = span("GET /orders/{id}", &caller.span_id.unwrap().to_string().into(), 90);
    let load = span("load", &handler["spanId"], 80);
    let queries: Vec<_> = (1..=wish.queries).map(|n| span("SELECT orders", &load["spanId"], 10 * n as u64)).collect();
    let mut failed = span("audit", &load["spanId"], 1);
    failed["status"] = json!({ "code": 2, "message": "the disk is full" });
    let all = [&queries[..], &[load.clone(), handler.clone()]].concat();
    let send = async move |manner: &str, spans: &[Value]| send(&wish.to, manner, spans).await;
    let later = Duration::from_millis(150);
    match manner.as_str() {
        "silent" => {}
        "twice" => _ = (send("", &all).await, send("", &all).await),
        "garbled" => _ = (send("", &all).await, send("garbled", &[]).await),
        "orphaned" => send("", &[failed, handler]).await,
        "unrelated" => send("", &queries).await,
        "failing-late" => {
            send("", &all).await;
            tokio::spawn(async move { (tokio::time::sleep(later).await, send("", &[failed]).await) });
        }
        "parent-very-late" => {
            send("", &[&queries[..], &[handler]].concat()).await;
            tokio::spawn(async move { (tokio::time::sleep(later * 12).await, send("", &[load]).await) });
        }
        "afterwards" => _ = tokio::spawn(async move { (tokio::time::sleep(later).await, send("", &all).await) }),
        "one-by-one" => {
            for span in all {
                send("", &[span]).await;
            }
        }
        wire => send(wire, &all).await,
    }
}

async fn send(receiver: &str, wire: &str, spans: &[Value]) {
    static CLIENTS: std::sync::LazyLock<[reqwest::Client; 2]> = std::sync::LazyLock::new(|| {
        #[expect(deprecated, reason = "it is the provider that the product uses")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = || reqwest::Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0);
        [client(), client().http2_prior_knowledge()].map(|client| client.build().unwrap())
    });
    let resource = json!({ "attributes": [{ "key": "service.name", "value": { "stringValue": "orders" } }] });
    let json = json!({ "resourceSpans": [{ "resource": resource, "scopeSpans": [{ "spans": spans }] }] }).to_string();
    let protobuf = serde_json::from_str::<Export>(&json).unwrap().encode_to_vec();
    let http = |media_type| CLIENTS[0].post(format!("{receiver}/v1/traces")).header("content-type", media_type);
    let grpc = CLIENTS[1].post(format!("{receiver}/opentelemetry.proto.collector.trace.v1.TraceService/Export"));
    let request = match wire {
        "json" => http("application/json; charset=utf-8").body(json),
        "gzip" => http("application/x-protobuf").header("content-encoding", "gzip").body(otlp::gzip(&protobuf)),
        "grpc" => grpc.header("content-type", "application/grpc").body(otlp::grpc_frame(&protobuf, true)),
        "garbled" => http("application/x-protobuf").body("\n\x7f"),
        _ => http("application/x-protobuf").body(protobuf),
    };
    // A late export may find the run over.
    if let Ok(response) = request.send().await {
        assert_eq!(response.status(), if wire == "garbled" { 400 } else { 200 });
    }
}
