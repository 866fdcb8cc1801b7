//! A service to test, which remembers what it was sent.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{AppendHeaders, IntoResponse, Json, Response};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;

use crate::support::Project;

#[derive(Clone, Debug)]
pub struct Received {
    pub method: Method,
    pub target: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Received {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

type Log = Arc<Mutex<Vec<Received>>>;

pub struct Service {
    pub url: String,
    pub address: SocketAddr,
    log: Log,
    _runtime: Runtime,
}

impl Service {
    pub fn start() -> Self {
        Self::serve("http", |listener| listener)
    }

    pub fn with_tls(config: rustls::ServerConfig) -> Self {
        Self::serve("https", |listener| TlsListener(listener, Arc::new(config).into()))
    }

    fn serve<L: axum::serve::Listener<Addr = SocketAddr>>(scheme: &str, wrap: impl FnOnce(TcpListener) -> L) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let (address, log) = (listener.local_addr().unwrap(), Log::default());
        runtime
            .spawn(axum::serve(wrap(listener), Router::new().fallback(answer).with_state(log.clone())).into_future());
        Self { url: format!("{scheme}://{address}"), address, log, _runtime: runtime }
    }

    /// A narrative whose base URL is this service.
    pub fn narrative(&self, lines: &str) -> Project {
        crate::narrative(&format!("{}\n{lines}", self.as_base()))
    }

    pub fn as_base(&self) -> String {
        format!("use base URL \"{}\"", self.url)
    }

    pub fn received(&self) -> Vec<Received> {
        self.log.lock().unwrap().clone()
    }

    pub fn requests(&self) -> Vec<String> {
        self.received().iter().map(|request| format!("{} {}", request.method, request.target)).collect()
    }
}

/// A port that refuses connections for as long as the socket is kept, and its URL.
pub fn closed_port() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

async fn answer(State(log): State<Log>, method: Method, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let request = Received { method, target: uri.to_string(), headers, body };
    let visits = {
        let mut log = log.lock().unwrap();
        log.push(request.clone());
        log.iter().filter(|earlier| earlier.target == request.target).count()
    };
    let Query(query) = Query::<HashMap<String, String>>::try_from_uri(&uri).unwrap();
    let status = query.get("status").map_or(StatusCode::OK, |status| status.parse().unwrap());
    let headers = ["location", "set-cookie"].into_iter().filter_map(|name| Some((name, query.get(name)?.clone())));
    let body = match uri.path() {
        "/order" => Json(json!({
            "id": 7, "code": "7", "paid": true, "note": null, "total": 12.5, "big": 9007199254740993_u64,
            "key": "0b0e7a52-5c1d-4c59-9a39-2f6d1e8b7c41", "buyer": {"name": "Ada \"A\" L'Ove", "city": "London"},
            "lines": [{"item": "tea", "count": 2}, {"item": "cocoa", "count": 1}], "tags": ["new", 3],
        }))
        .into_response(),
        "/items" => Json(
            json!([{"id": 1, "name": "green tea"}, {"id": "a/b", "name": "black tea"}, {"id": 3, "name": "cocoa"}]),
        )
        .into_response(),
        "/job" => Json(json!({"state": if visits < 3 { "running" } else { &query["then"] }})).into_response(),
        "/token" => Json(json!({"access_token": "issued-5f1c9"})).into_response(),
        "/realm/.well-known/openid-configuration" => Json(json!({"authorization_endpoint": "/in"})).into_response(),
        "/page" => "<input name=\"form\" value=\"f-42\"> Hello".into_response(),
        "/states" => {
            Json(json!({"items": [{"id": 1, "st": "ok", "tags": ["x", "y"]}, {"id": 2, "st": "bad", "tags": []}]}))
                .into_response()
        }
        "/latin" => ([("content-type", "text/plain; charset=iso-8859-1")], &b"caf\xe9"[..]).into_response(),
        "/empty" => ().into_response(),
        "/bytes" => ("x".repeat(query["count"].parse().unwrap()) + "END").into_response(),
        "/loop" => return (StatusCode::FOUND, [("location", "/loop")]).into_response(),
        "/never" => std::future::pending().await,
        "/never-at-first" if visits == 1 => std::future::pending().await,
        _ => echo(&request).into_response(),
    };
    (status, AppendHeaders(headers.collect::<Vec<_>>()), body).into_response()
}

/// Repeats the request under names that give no secret away, with any Basic credentials decoded.
fn echo(request: &Received) -> Json<Value> {
    use base64::Engine;
    let basic = request.header("authorization").and_then(|value| value.strip_prefix("Basic "));
    let basic =
        basic.map(|encoded| base64::engine::general_purpose::STANDARD.decode(encoded).unwrap()).unwrap_or_default();
    let words = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(['"', ':', '=', '&'], " ");
    let headers: Vec<_> = request.headers.values().map(|value| words(value.as_bytes())).collect();
    Json(json!({"saw": [words(request.target.as_bytes()), words(&basic), words(&request.body), headers]}))
}

struct TlsListener(TcpListener, TlsAcceptor);

impl axum::serve::Listener for TlsListener {
    type Io = tokio_rustls::server::TlsStream<tokio::net::TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (stream, peer) = self.0.accept().await.unwrap();
            if let Ok(stream) = self.1.accept(stream).await {
                return (stream, peer);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }
}
